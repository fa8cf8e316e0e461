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
	"github.com/twmb/franz-go/pkg/kbin"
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
	key, _, _ := cut(b)
	return key
}

// Parts returns the key, the value and the headers. They share the body's bytes.
func (b Body) Parts() (key, value []byte, headers []kgo.RecordHeader) {
	key, rest, _ := cut(b)
	value, rest, _ = cut(rest)
	if rest[0] == 0 {
		return key, value, nil
	}
	count, n := kbin.Varint(rest)
	headers, rest = make([]kgo.RecordHeader, count), rest[n:]
	for i := range headers {
		var name []byte
		name, rest, _ = cut(rest)
		headers[i].Key = string(name)
		headers[i].Value, rest, _ = cut(rest)
	}
	return key, value, headers
}

// framed reports whether [Body.Parts] can read body.
func framed(body []byte) bool {
	_, rest, _ := cut(body)
	_, rest, _ = cut(rest)
	count, n := kbin.Varint(rest)
	if n <= 0 || count < 0 {
		return false
	}
	rest, ok := rest[n:], true
	for fields := 2 * int64(count); fields > 0 && ok; fields-- {
		_, rest, ok = cut(rest)
	}
	return ok
}

// cut splits a length-prefixed field off src. A null field is nil. The field has
// no spare capacity, so that appending to it cannot overwrite its neighbour.
func cut(src []byte) (field, rest []byte, ok bool) {
	length, n := short(src)
	if n == 0 {
		length, n = kbin.Varint(src)
	}
	switch {
	case n <= 0 || int(length) > len(src)-n:
		return nil, nil, false
	case length < 0:
		return nil, src[n:], true
	}
	end := n + int(length)
	return src[n:end:end], src[end:], true
}

// short reads a varint of one or two bytes, as nearly all are, or returns a size of
// 0. Unlike the library's readers it is inlined, and a record has ten varints to read.
func short(src []byte) (value int32, size int) {
	if len(src) < 2 || src[0]&src[1] >= 0x80 {
		return 0, 0
	}
	more := int32(src[0] >> 7)
	zigzag := int32(src[0]&0x7f) | int32(src[1])<<7*more
	return zigzag>>1 ^ -(zigzag & 1), 1 + int(more)
}
