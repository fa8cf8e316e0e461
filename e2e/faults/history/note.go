package history

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// covered returns the offsets that a commit says are finished, as pairs of the first and the one after the last.
func (c commit) covered() ([][2]int64, error) {
	covered := [][2]int64{{0, c.offset}}
	text, isNote := strings.CutPrefix(c.metadata, "hark1:")
	if !isNote {
		return covered, nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(raw) < 8 {
		return nil, errors.New("the note is not base64 with a seal")
	}
	fields := bytes.NewBuffer(raw[:len(raw)-8])
	var ranges uint64
	for range 3 { // the epoch, the partition count, the number of ranges
		if ranges, err = binary.ReadUvarint(fields); err != nil {
			return nil, errors.New("the note has no header")
		}
	}
	var written strings.Builder
	for _, b := range fields.Bytes() {
		fmt.Fprintf(&written, "%08b", b)
	}
	bits, at, edges := written.String(), c.offset, []int64{}
	for range 2 * ranges {
		zeros := strings.IndexByte(bits, '1')
		if zeros < 0 || 2*zeros+1 > len(bits) {
			return nil, errors.New("the note has too few ranges")
		}
		run, err := strconv.ParseInt(bits[zeros:2*zeros+1], 2, 64)
		if err != nil {
			return nil, err
		}
		bits, at = bits[2*zeros+1:], at+run
		if edges = append(edges, at); len(edges) == 2 {
			covered, edges = append(covered, [2]int64(edges)), nil
		}
	}
	return covered, nil
}
