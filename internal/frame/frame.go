// Package frame recognises the prefix that a schema registry's serializers put
// before a payload: a zero byte, and the schema's id in four more.
//
// It imports nothing from Hark.
package frame

import (
	"bytes"
	"encoding/binary"
)

// Size is the length of the prefix.
const Size = 5

// Is reports whether a payload starts with the prefix.
func Is(payload []byte) bool { return len(payload) >= Size && payload[0] == 0 }

// JSON drops what may come before JSON text: the prefix, which no JSON starts
// like, or the byte order mark that .NET's writers add. The id is 0 without a prefix.
func JSON(payload []byte) (text []byte, id int) {
	if Is(payload) {
		return payload[Size:], int(binary.BigEndian.Uint32(payload[1:]))
	}
	return bytes.TrimPrefix(payload, []byte("\ufeff")), 0
}
