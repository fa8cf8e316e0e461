// Package batch owns the bytes of records. It turns one partition's part of a
// fetch response into committed records, a few at a time, so that the caller can
// stop when memory is full.
//
// franz-go decodes a whole response at once, into about 180 bytes for each record,
// and so cannot keep a memory bound. Its wire types and decompressors do the rest.
//
// The package has no goroutine, clock or I/O, and imports nothing from Hark.
package batch

import (
	"math"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A Record is one record of a span. It holds no pointer, which spares the collector.
type Record struct {
	Offset int64
	// Timestamp is in milliseconds since 1970.
	Timestamp int64
	// At is where its [Body] starts in the span's data.
	At uint32
	// LogAppendTime says that the broker set Timestamp.
	LogAppendTime bool
}

// A Body starts with a record's key, value and headers, as the log holds them. Their
// framing has been checked.
type Body []byte

// Key returns the key, which is nil if there is none.
func (b Body) Key() []byte {
	key, _ := b.field(varint(b, 0))
	return key
}

// Parts returns the key, the value and the headers. They share the body's bytes.
func (b Body) Parts() (key, value []byte, headers []kgo.RecordHeader) {
	key, at := b.field(varint(b, 0))
	value, at = b.field(varint(b, at))
	if b[at] == 0 {
		return key, value, nil
	}
	count, at := varint(b, at)
	headers = make([]kgo.RecordHeader, count)
	for i := range headers {
		var name []byte
		name, at = b.field(varint(b, at))
		headers[i].Key = string(name)
		headers[i].Value, at = b.field(varint(b, at))
	}
	return key, value, headers
}

// field returns so many bytes from at on, and where they end. A null field is nil. The
// field has no spare capacity, so that appending to it cannot overwrite its neighbour.
func (b Body) field(length int64, at int) (_ []byte, end int) {
	if length < 0 {
		return nil, at
	}
	end = at + int(length)
	return b[at:end:end], end
}

// framed reports whether [Body.Parts] can read a body that starts at record[at].
func framed(record []byte, at int) bool {
	at = pass(varint(record, at))
	at = pass(varint(record, at))
	count, at := varint(record, at)
	for fields := 2 * min(count, math.MaxInt32); fields > 0 && at <= len(record); fields-- {
		at = pass(varint(record, at))
	}
	return count >= 0 && at <= len(record)
}

// pass returns where a field ends, or some offset past all data if it is too long.
func pass(length int64, at int) int { return at + int(min(max(length, 0), math.MaxInt/2)) }

// varint reads the number at src[at], and returns where it ends: past the end of src
// if there is none. Unlike the library's readers it is inlined, and a record has eight.
func varint(src []byte, at int) (value int64, end int) {
	var zigzag uint64
	for shift := 0; shift < 64 && uint(at) < uint(len(src)); shift += 7 {
		b := src[at]
		at++
		if zigzag |= uint64(b&0x7f) << (shift & 63); b < 0x80 {
			return int64(zigzag>>1 ^ -(zigzag & 1)), at
		}
	}
	return 0, len(src) + 1
}
