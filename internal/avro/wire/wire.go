// Package wire owns the reading of Avro's binary encoding, and the limits that
// make bad bytes cheap to refuse.
//
// It imports only the schema package.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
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

	depth int
	// unclaimed is the bytes that no array or map item has claimed. Counting
	// across the payload stops nested arrays from each claiming all of it.
	unclaimed int
	empty     int
}

// Reset starts reading data.
func (r *Reader) Reset(data []byte) {
	*r = Reader{buf: data, unclaimed: len(data), empty: MaxEmpty + len(data)}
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

// Long reads a long.
func (r *Reader) Long() int64 {
	rest := r.buf[r.pos:]
	if len(rest) > 0 && rest[0] < 0x80 {
		r.pos++
		return zigzag(uint64(rest[0]))
	}
	if len(rest) >= 8 {
		// Gather the seven-bit groups of up to eight bytes without a branch for each.
		w := binary.LittleEndian.Uint64(rest)
		if last := ^w & highBits; last != 0 {
			r.pos += bits.TrailingZeros64(last)/8 + 1
			w &= (last ^ (last - 1)) &^ highBits
			w = w&0x007f007f007f007f | w&0x7f007f007f007f00>>1
			w = w&0x00003fff00003fff | w&0x3fff00003fff0000>>2
			return zigzag(w&0x000000000fffffff | w&0x0fffffff00000000>>4)
		}
	}
	u, n := binary.Uvarint(rest)
	switch {
	case n == 0:
		r.Fail(errShort)
	case n < 0:
		r.Fail(errNumber)
	default:
		r.pos += n
	}
	return zigzag(u)
}

const highBits = 0x8080808080808080

func zigzag(u uint64) int64 { return int64(u>>1) ^ -int64(u&1) }

// Int reads an int.
func (r *Reader) Int() int32 {
	n := r.Long()
	if n != int64(int32(n)) {
		r.Fail(errNumber)
	}
	return int32(n)
}

// Integer reads an int or a long, as kind says.
func (r *Reader) Integer(kind schema.Kind) int64 {
	n := r.Long()
	if n != int64(int32(n)) && kind == schema.Int {
		r.Fail(errNumber)
	}
	return n
}

// Index reads which of n branches or symbols follows. It returns -1 on failure.
func (r *Reader) Index(n int) int {
	if pos := r.pos; uint(pos) < uint(len(r.buf)) {
		if b := r.buf[pos]; b&0x81 == 0 && int(b>>1) < n {
			r.pos++
			return int(b >> 1)
		}
	}
	i := r.Long()
	if r.err != nil || i < 0 || i >= int64(n) {
		r.Fail(errIndex)
		return -1
	}
	return int(i)
}

// Boolean reads a boolean.
func (r *Reader) Boolean() bool {
	b := r.Fixed(1)
	if b != nil && b[0] > 1 {
		r.Fail(errBoolean)
	}
	return b != nil && b[0] == 1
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
	n := r.Long()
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
	b := r.Bytes()
	r.CheckText(b)
	return b
}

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
	count := r.Long()
	if count == 0 {
		return 0
	}
	if count < 0 {
		count = -count
		r.Long() // the block's size in bytes, which is only a hint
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
