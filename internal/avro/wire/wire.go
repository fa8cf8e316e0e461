// Package wire owns the reading of Avro's binary encoding, and the limits that
// make bad bytes cheap to refuse.
//
// It imports only the schema package.
package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/hark/hark/internal/avro/schema"
)

const (
	// MaxDepth is how deeply records, arrays and maps may nest.
	MaxDepth = 1000
	// MaxEmpty is how many array items and records that take no bytes (null,
	// or a record of nothing else) one payload may hold beyond its own length.
	// Nothing else bounds what they cost.
	MaxEmpty = 1 << 16
)

const likelyFix = "; it is damaged, or was not written with this schema"

var (
	errShort    = errors.New("the data ends too early" + likelyFix)
	errTrailing = errors.New("bytes are left after the value" + likelyFix)
	errNumber   = errors.New("an integer is too large for its type" + likelyFix)
	errBoolean  = errors.New("a boolean is neither 0 nor 1" + likelyFix)
	errIndex    = errors.New("a union branch or enum symbol is out of range" + likelyFix)
	errCount    = errors.New("it claims more items than its bytes can hold" + likelyFix)
	errText     = errors.New("a string is not UTF-8; the producer should declare such a field as bytes")
	errDeep     = fmt.Errorf("values nest more than %d deep, which is the limit", MaxDepth)
	errEmpty    = fmt.Errorf("it holds more than %d values that take no bytes, which is the limit", MaxEmpty)
)

// A Reader reads one payload. Its first error sticks: from then on it is at the
// end and returns zeros, so that callers need to check only once in each loop.
type Reader struct {
	buf []byte
	pos int
	err error
	// padded holds the copy of a small payload.
	padded []byte

	depth int
	// unclaimed is the bytes that no array or map item has claimed. Counting
	// across the payload stops nested arrays from each claiming all of it.
	unclaimed int
	empty     int
}

// Padding is the spare capacity that makes reading fast. With it, a number or a
// short string is read in whole words, with no branch on its length; a branch
// that the processor guesses wrong costs more than all the rest.
const Padding = 72

// Reset starts reading data. Bytes that the reader returns last until the next Reset.
//
// It copies a small payload, to give it [Padding]. For a large one, the slow last
// bytes do not matter.
func (r *Reader) Reset(data []byte) {
	if r.buf = slices.Clip(data); len(data) <= 16<<10 {
		if size := len(data) + Padding; size > len(r.padded) {
			r.padded = make([]byte, 2*size)
		}
		r.buf = r.padded[:copy(r.padded, data)]
	}
	r.pos, r.err = 0, nil
	r.depth, r.unclaimed, r.empty = 0, len(data), MaxEmpty+len(data)
}

// Finish returns the first error, or one for bytes that were not read.
func (r *Reader) Finish() error {
	if r.pos < len(r.buf) {
		r.Fail(errTrailing)
	}
	return r.err
}

// Offset returns how many bytes have been read.
func (r *Reader) Offset() int { return r.pos }

// Padded returns as much of the payload as has [Padding] after it, for a caller
// that reads on from the offset by itself, and then calls [Reader.Pass].
func (r *Reader) Padded() []byte { return r.buf[:max(min(len(r.buf), cap(r.buf)-Padding), 0)] }

// Pass moves on to an offset within [Reader.Padded].
func (r *Reader) Pass(offset int) { r.pos = offset }

// Failed reports whether there has been an error.
func (r *Reader) Failed() bool { return r.err != nil }

// Fail ends the reading with err, unless it has already failed.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.pos = len(r.buf)
}

// Within adds a step to the front of the error's path. Call it while unwinding.
func (r *Reader) Within(step string) { r.err = Within(step, r.err) }

// A Detour is where a reader was before it turned to other bytes.
type Detour struct {
	buf []byte
	pos int
}

// Detour turns to the bytes of a default, or of a value that was put aside, until [Reader.Return].
func (r *Reader) Detour(data []byte) Detour {
	d := Detour{r.buf, r.pos}
	r.buf, r.pos = data, 0
	r.unclaimed += len(data)
	return d
}

// Return ends a detour.
func (r *Reader) Return(d Detour) {
	r.buf, r.pos = d.buf, d.pos
	if r.err != nil {
		r.pos = len(r.buf)
	}
}

// Integer reads an int or a long, as kind says.
func (r *Reader) Integer(kind schema.Kind) int64 {
	if pos := r.pos; pos+8 <= cap(r.buf) {
		n, size, ok := Varint(binary.LittleEndian.Uint64(r.buf[pos : pos+8]))
		if ok && pos+size <= len(r.buf) && (kind != schema.Int || n == int64(int32(n))) {
			r.pos += size
			return n
		}
	}
	return r.unusualInteger(kind)
}

// Varint reads the integer that starts in the lowest byte of w, if it ends in w
// too, and returns how many bytes it takes.
func Varint(w uint64) (n int64, size int, ok bool) {
	const ones, payload = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	// Adding 1 carries through every byte that says that another follows.
	carry := w | payload
	own := carry ^ (carry + 1)
	w &= own & payload
	w -= w & 0x7f007f007f007f00 >> 1
	w -= w & 0x3fff00003fff0000 >> 2 * 3
	w = w&0x0fffffff | w>>32<<28
	return int64(w>>1 ^ -(w & 1)), int(own & ones * ones >> 56), carry+1 != 0
}

func (r *Reader) unusualInteger(kind schema.Kind) int64 {
	n, size := binary.Varint(r.buf[r.pos:])
	switch {
	case size == 0:
		r.Fail(errShort)
	case size < 0, kind == schema.Int && n != int64(int32(n)):
		r.Fail(errNumber)
	default:
		r.pos += size
		return n
	}
	return 0
}

// small reads a length, count or index if it is one byte and not negative, as nearly all are.
func (r *Reader) small() (n int64, ok bool) {
	if pos := r.pos; uint(pos) < uint(len(r.buf)) && r.buf[pos]&0x81 == 0 {
		r.pos++
		return int64(r.buf[pos] >> 1), true
	}
	return 0, false
}

// Index reads which of n branches or symbols follows. It returns -1 on failure.
func (r *Reader) Index(n int) int {
	i, ok := r.small()
	if !ok {
		i = r.Integer(schema.Long)
	}
	if r.err != nil || i < 0 || i >= int64(n) {
		r.Fail(errIndex)
		return -1
	}
	return int(i)
}

// Boolean reads a boolean.
func (r *Reader) Boolean() bool {
	if pos := r.pos; uint(pos) < uint(len(r.buf)) && r.buf[pos] <= 1 {
		r.pos++
		return r.buf[pos] == 1
	}
	r.Fixed(1)
	r.Fail(errBoolean)
	return false
}

// Float reads a float.
func (r *Reader) Float() float32 {
	if b := r.Fixed(4); b != nil {
		return math.Float32frombits(binary.LittleEndian.Uint32(b))
	}
	return 0
}

// Double reads a double.
func (r *Reader) Double() float64 {
	if b := r.Fixed(8); b != nil {
		return math.Float64frombits(binary.LittleEndian.Uint64(b))
	}
	return 0
}

// Fixed returns the next n bytes, which point into the payload, or nil on failure.
func (r *Reader) Fixed(n int) []byte {
	rest := r.buf[r.pos:]
	if uint(n) > uint(len(rest)) {
		r.Fail(errShort)
		return nil
	}
	r.pos += n
	return rest[:n]
}

// Bytes reads a length and that many bytes, which point into the payload.
func (r *Reader) Bytes() []byte {
	if rest := r.buf[r.pos:]; len(rest) > 0 && rest[0]&0x81 == 0 {
		if end := int(rest[0]>>1) + 1; end <= len(rest) {
			r.pos += end
			return rest[1:end]
		}
	}
	n := r.Integer(schema.Long)
	if n != int64(int(n)) {
		n = -1
	}
	return r.Fixed(int(n))
}

// Blob reads a value of a fixed, bytes or string type.
func (r *Reader) Blob(t *schema.Type) []byte {
	if t.Kind == schema.Fixed {
		return r.Fixed(t.Size)
	}
	return r.Bytes()
}

// Text is [Reader.Bytes] for bytes that must be UTF-8.
func (r *Reader) Text() []byte {
	if pos := r.pos; pos+Padding <= cap(r.buf) {
		ahead := (*[Padding]byte)(r.buf[pos : pos+Padding])
		size := int(ahead[0] >> 1 & 63)
		text, mask := ahead[1:], Mask(size)
		found := word(text, 0)&word(mask, 0) | word(text, 1)&word(mask, 1) | word(text, 2)&word(mask, 2) |
			word(text, 3)&word(mask, 3) | word(text, 4)&word(mask, 4) | word(text, 5)&word(mask, 5) |
			word(text, 6)&word(mask, 6) | word(text, 7)&word(mask, 7)
		if end := pos + 1 + size; ahead[0]&0x81 == 0 && end <= len(r.buf) {
			if r.pos = end; found != 0 {
				r.CheckText(text[:size])
			}
			return text[:size]
		}
	}
	b := r.Bytes()
	r.CheckText(b)
	return b
}

func word(b []byte, i int) uint64 { return binary.LittleEndian.Uint64(b[8*i:]) }

var masks = [128]byte(append(bytes.Repeat([]byte{0x80}, 64), make([]byte, 64)...))

// Mask returns 64 bytes, of which the first n, at most 63, have their high bit set.
func Mask(n int) []byte { return (*[64]byte)(masks[64-n&63:])[:] }

// CheckText fails the reader unless b is UTF-8.
func (r *Reader) CheckText(b []byte) {
	if !utf8.Valid(b) {
		r.Fail(errText)
	}
}

// Enter starts a value of a record, array or map type, and reports whether to
// go on. If so, [Reader.Leave] must end it.
func (r *Reader) Enter(t *schema.Type) bool {
	r.depth++
	return r.depth <= MaxDepth && t.MinSize > 0 || r.enterUnusual()
}

func (r *Reader) enterUnusual() bool {
	if r.depth > MaxDepth {
		r.Fail(errDeep)
	} else if r.empty--; r.empty < 0 {
		r.Fail(errEmpty)
	}
	return r.err == nil
}

// Leave ends what [Reader.Enter] started.
func (r *Reader) Leave() { r.depth-- }

// Block returns the number of items in the next block of an array or map of
// type t, or 0 after the last. The payload is long enough to hold them, so it
// is safe to allocate that many.
func (r *Reader) Block(t *schema.Type) int {
	count, ok := r.small()
	if !ok {
		count = r.Integer(schema.Long)
	}
	if count == 0 {
		return 0
	}
	if count < 0 {
		count = -count
		r.Integer(schema.Long) // the block's size in bytes, which is only a hint
	}
	size := int64(t.Items.MinSize)
	if t.Kind == schema.Map {
		size++
	}
	switch {
	case count < 0 || count > math.MaxInt32 || count*size > int64(r.unclaimed):
		r.Fail(errCount)
	case size == 0 && count > int64(r.empty):
		r.Fail(errEmpty)
	case size == 0:
		r.empty -= int(count)
	default:
		r.unclaimed -= int(count * size)
	}
	if r.err != nil {
		return 0
	}
	return int(count)
}
