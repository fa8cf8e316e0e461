package plan

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/avro/wire"
	"github.com/hark/hark/internal/tape"
)

// This file writes the usual JSON values in whole words, past the end of the
// slice, and then sets its length. That leaves no branch on a value's length for
// the processor to guess wrong. Other values go to package tape's writers.

const wordsSize = 32

// room returns dst and the bytes after it, for wordsSize bytes of text and a few more.
func room(dst []byte) ([]byte, *[wordsSize + 8]byte) {
	dst = slices.Grow(dst, wordsSize+8)
	return dst, (*[wordsSize + 8]byte)(dst[len(dst) : len(dst)+wordsSize+8])
}

// A literal is JSON text that a plan writes again and again.
type literal struct {
	text  string
	words [wordsSize]byte
}

func newLiteral(text string) literal {
	l := literal{text: text}
	copy(l.words[:], text)
	return l
}

func (l *literal) appendTo(dst []byte) []byte {
	if end := len(dst) + wordsSize; end <= cap(dst) && len(l.text) <= wordsSize {
		*(*[wordsSize]byte)(dst[len(dst):end]) = l.words
		return dst[:len(dst)+len(l.text)]
	}
	return append(dst, l.text...)
}

var booleans = [2]literal{newLiteral("false"), newLiteral("true")}

func appendBoolean(dst []byte, b bool) []byte {
	var i int
	if b {
		i = 1
	}
	return booleans[i].appendTo(dst)
}

// notPlain sets the high bit of the first byte of w that is not ASCII or needs an escape.
func notPlain(w uint64) uint64 {
	const each = 0x0101010101010101
	return w | (w - each*' ') | (w ^ each*'"' - each) | (w ^ each*'\\' - each)
}

// appendQuoted may look at the spare capacity of text.
func appendQuoted(dst, text []byte) ([]byte, bool) {
	if len(text) > wordsSize || cap(text) < wordsSize {
		return tape.AppendQuoted(dst, text)
	}
	le, in, mask := binary.LittleEndian, (*[wordsSize]byte)(text[:wordsSize]), wire.Mask(len(text))
	a, b, c, d := le.Uint64(in[:]), le.Uint64(in[8:]), le.Uint64(in[16:]), le.Uint64(in[24:])
	if notPlain(a)&le.Uint64(mask)|notPlain(b)&le.Uint64(mask[8:])|
		notPlain(c)&le.Uint64(mask[16:])|notPlain(d)&le.Uint64(mask[24:]) != 0 {
		return tape.AppendQuoted(dst, text)
	}
	dst, out := room(dst)
	out[0] = '"'
	le.PutUint64(out[1:], a)
	le.PutUint64(out[9:], b)
	le.PutUint64(out[17:], c)
	le.PutUint64(out[25:], d)
	out[1+len(text)] = '"'
	return dst[:len(dst)+len(text)+2], true
}

const zeroDigits = 0x3030303030303030

// digits spreads a number below 10^8 over eight bytes, the first digit lowest.
func digits(n uint64) uint64 {
	n = n/1e4 | n%1e4<<32
	hundreds := n * 10486 >> 20 & 0x0000007f0000007f
	n = (n-100*hundreds)<<16 | hundreds
	tens := n * 103 >> 10 & 0x000f000f000f000f
	return (n-10*tens)<<8 | tens
}

// putDigits writes a number below 10^8 with no leading zeros, and returns its length.
func putDigits(out []byte, n uint64) int {
	w := digits(n)
	zeros := bits.TrailingZeros64(w|1<<56) / 8
	binary.LittleEndian.PutUint64(out, (w|zeroDigits)>>(8*zeros&63))
	return 8 - zeros
}

func appendInteger(dst []byte, n int64) []byte {
	sign := int(n >> 63 & 1)
	size := uint64(max(n, -n))
	if size >= 1e16 {
		return strconv.AppendInt(dst, n, 10)
	}
	dst, out := room(dst)
	out[0] = '-'
	if size < 1e8 {
		return dst[:len(dst)+sign+putDigits(out[sign:], size)]
	}
	end := sign + putDigits(out[sign:], size/1e8)
	binary.LittleEndian.PutUint64(out[end:], digits(size%1e8)|zeroDigits)
	return dst[:len(dst)+end+8]
}

// shortDecimal returns |f| in millionths, if that is f's shortest spelling. Below
// these bounds numbers lie closer than the decimals tried, so one that reads back
// as f is the only one that does.
func shortDecimal(f float64, kind schema.Kind) (millionths int64, ok bool) {
	f = math.Abs(f)
	if kind == schema.Float {
		thousandths := int64(f*1e3 + 0.5)
		return 1e3 * thousandths, f < 8192 && float32(float64(thousandths)/1e3) == float32(f)
	}
	millionths = int64(f*1e6 + 0.5)
	return millionths, f < 1e8 && float64(millionths)/1e6 == f
}

func appendReal(dst []byte, f float64, kind schema.Kind) []byte {
	millionths, short := shortDecimal(f, kind)
	switch {
	case !short && kind == schema.Float:
		return tape.AppendFloat(dst, f, 32)
	case !short:
		return tape.AppendFloat(dst, f, 64)
	}
	dst, out := room(dst)
	out[0] = '-'
	end := int(math.Float64bits(f) >> 63)
	end += putDigits(out[end:], uint64(millionths)/1e6)
	// The first of the eight digits makes way for the point, and the last is a zero.
	fraction := digits(uint64(millionths) % 1e6 * 10)
	binary.LittleEndian.PutUint64(out[end:], (fraction|zeroDigits)&^0xff|'.')
	return dst[:len(dst)+end+(bits.Len64(fraction)+7)/8]
}
