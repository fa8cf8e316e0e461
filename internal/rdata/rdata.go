// Package rdata builds R values, data frames above all, and writes them as R's
// serialize does. R then makes each with one call to unserialize, and runs no R
// code for a record. The format is in "R Internals", under "Serialization Formats".
//
// It imports tape, and Avro's schema and logical packages.
package rdata

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"unicode/utf8"
)

// native is the order of the "B" format. R runs on the same machine.
var native = binary.NativeEndian

// R's type codes, and the flags that share a word with them.
const (
	symbolType    = 1
	pairType      = 2
	charsType     = 9
	logicalType   = 10
	integerType   = 13
	doubleType    = 14
	stringType    = 16
	listType      = 19
	rawType       = 24
	nullType      = 254
	referenceType = 255

	isObject      = 1 << 8
	hasAttributes = 1 << 9
	hasTag        = 1 << 10
	inBytes       = 1 << 13
	inUTF8        = 1 << 15
)

// A symbol names an attribute. Each stream starts with all of them, so that a
// value can refer to one by its number wherever that value ends up.
type symbol int

const (
	class symbol = iota
	names
	rowNames
	zone
	units
)

var symbols = [...]string{class: "class", names: "names", rowNames: "row.names", zone: "tzone", units: "units"}

// A Value is an R value, ready to be written.
type Value func(*encoder)

// Write writes a stream that holds a list, whose last element is v.
func Write(out io.Writer, v Value) error {
	const version, writtenBy, readableBy = 2, 4 << 16, 2<<16 | 3<<8
	e := &encoder{out: out, buf: []byte("B\n")}
	e.words(version, writtenBy, readableBy, listType, len(symbols)+1)
	for _, name := range symbols {
		e.words(symbolType)
		e.buf = appendChars(e.buf, inUTF8, name)
	}
	v(e)
	e.flush()
	return e.err
}

// An encoder without an out keeps everything in buf.
type encoder struct {
	buf []byte
	out io.Writer
	err error
}

func (e *encoder) flush() {
	if e.err == nil {
		_, e.err = e.out.Write(e.buf)
	}
	e.buf = e.buf[:0]
}

// block spares a whole column from being copied.
func (e *encoder) block(b []byte) {
	if e.out == nil {
		e.buf = append(e.buf, b...)
		return
	}
	if e.flush(); e.err == nil {
		_, e.err = e.out.Write(b)
	}
}

func (e *encoder) words(words ...int) {
	for _, word := range words {
		e.buf = native.AppendUint32(e.buf, uint32(word))
	}
}

// attribute is followed by the attribute's value. The last is followed by nullType.
func (e *encoder) attribute(name symbol) { e.words(pairType|hasTag, int(name+1)<<8|referenceType) }

func (e *encoder) strings(texts ...string) {
	e.words(stringType, len(texts))
	for _, text := range texts {
		e.buf = appendChars(e.buf, inUTF8, text)
	}
}

func appendChars[Text string | []byte](dst []byte, encoding int, text Text) []byte {
	dst = native.AppendUint32(dst, uint32(charsType|encoding))
	return append(native.AppendUint32(dst, uint32(len(text))), text...)
}

// Holds reports whether an R string can hold some bytes, which it can unless one is NUL.
func Holds(text []byte) bool { return bytes.IndexByte(text, 0) < 0 }

// spelled is for names and messages, which must be strings.
func spelled(text []byte) []byte {
	if !Holds(text) {
		text = bytes.ReplaceAll(text, []byte{0}, []byte(`\u0000`))
	}
	if !utf8.Valid(text) {
		text = bytes.ToValidUTF8(text, []byte("\ufffd"))
	}
	return text
}

// Null is NULL.
func Null(e *encoder) { e.words(nullType) }

// Text is a message.
func Text(text string) Value { return func(e *encoder) { e.strings(string(spelled([]byte(text)))) } }

// Number is a double.
func Number(n float64) Value {
	return func(e *encoder) {
		e.words(doubleType, 1)
		e.buf = native.AppendUint64(e.buf, math.Float64bits(n))
	}
}

// Raw is a raw vector.
func Raw(b []byte) Value {
	return func(e *encoder) {
		e.words(rawType, len(b))
		e.block(b)
	}
}

// Strings is a character vector of texts that R [Holds]. A nil one is NA, and one
// that is not UTF-8 has the encoding "bytes".
func Strings(texts [][]byte) Value {
	return func(e *encoder) {
		e.words(stringType, len(texts))
		for _, text := range texts {
			switch {
			case text == nil:
				e.buf = append(e.buf, layouts[character].missing...)
			case utf8.Valid(text):
				e.buf = appendChars(e.buf, inUTF8, text)
			default:
				e.buf = appendChars(e.buf, inBytes, text)
			}
		}
	}
}

// A Member is an element of a [List].
type Member struct {
	Name  string
	Value Value
}

// List is a named list.
func List(members ...Member) Value {
	return func(e *encoder) {
		e.words(listType|hasAttributes, len(members))
		labels := make([]string, len(members))
		for i, m := range members {
			m.Value(e)
			labels[i] = m.Name
		}
		e.attribute(names)
		e.strings(labels...)
		e.words(nullType)
	}
}
