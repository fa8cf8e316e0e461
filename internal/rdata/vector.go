package rdata

import (
	"bytes"
	"iter"
	"math"
	"slices"
)

// A kind is a vector's type in R.
type kind uint8

const (
	untyped kind = iota // it has had no value, and is logical if it gets none
	boolean
	integer
	long
	double
	character
	instant
	date
	timeOfDay
	list
)

type layout struct {
	code    int
	missing []byte // NA, or NULL in a list
	// attributes holds a class and what goes with it, without the end mark.
	attributes []byte
}

var layouts = func() [list + 1]layout {
	words := func(words ...int) []byte {
		var e encoder
		e.words(words...)
		return e.buf
	}
	object := func(missing uint64, extra symbol, value string, classes ...string) layout {
		var e encoder
		e.attribute(class)
		if e.strings(classes...); value != "" {
			e.attribute(extra)
			e.strings(value)
		}
		return layout{doubleType, native.AppendUint64(nil, missing), e.buf}
	}
	const missingDouble, missingLong = 0x7ff0_0000_0000_07a2, 1 << 63
	return [...]layout{
		untyped:   {code: logicalType, missing: words(math.MinInt32)},
		boolean:   {code: logicalType, missing: words(math.MinInt32)},
		integer:   {code: integerType, missing: words(math.MinInt32)},
		long:      object(missingLong, 0, "", "integer64"),
		double:    {code: doubleType, missing: native.AppendUint64(nil, missingDouble)},
		character: {code: stringType, missing: words(charsType, -1)},
		instant:   object(missingDouble, zone, "UTC", "POSIXct", "POSIXt"),
		date:      object(missingDouble, 0, "", "Date"),
		timeOfDay: object(missingDouble, units, "secs", "difftime"),
		list:      {code: listType, missing: words(nullType)},
	}
}()

// A vector holds its elements as they will be written. Rows are set in rising
// order, and those passed over are missing. It takes the narrowest kind that holds
// every value exactly, which at worst is a list.
type vector struct {
	kind kind
	data []byte
	rows int // in data
	last int // where the last element starts
}

// begin readies the vector for an element of its kind to be appended to data.
func (v *vector) begin(row int) {
	v.pad(row)
	if len(v.data) > cap(v.data)-cap(v.data)/16 { // append would grow a large one in many small steps
		v.data = slices.Grow(v.data, len(v.data))
	}
	v.last, v.rows = len(v.data), row+1
}

func (v *vector) pad(rows int) {
	for missing := layouts[v.kind].missing; v.rows < rows; v.rows++ {
		v.data = append(v.data, missing...)
	}
}

// unset takes back a row, if it was set.
func (v *vector) unset(row int) {
	if v.rows > row {
		v.data, v.rows = v.data[:v.last], row
	}
}

// takes reports whether an element of kind k can be appended as it is. If not, the vector is a list.
func (v *vector) takes(k kind) bool {
	if v.rows == 0 {
		v.kind = k
	} else if v.kind != k && v.kind != list {
		v.convert(list, func(e *encoder, element []byte) { e.vector(v.kind, 1, element, nil) })
	}
	return v.kind == k
}

func (v *vector) set(row int, k kind, element []byte) {
	if !v.takes(k) {
		v.setValue(row, func(e *encoder) { e.vector(k, 1, element, nil) })
		return
	}
	v.begin(row)
	v.data = append(v.data, element...)
}

func (v *vector) setValue(row int, value Value) {
	v.takes(list)
	v.begin(row)
	e := encoder{buf: v.data}
	value(&e)
	v.data = e.buf
}

// setText sets a string or, if R cannot hold one, its bytes.
func (v *vector) setText(row int, text []byte) {
	switch {
	case !Holds(text):
		v.setValue(row, Raw(text))
	case v.takes(character):
		v.begin(row)
		v.data = appendChars(v.data, inUTF8, text)
	default:
		v.set(row, character, appendChars(nil, inUTF8, text))
	}
}

func (v *vector) setWord(row int, k kind, word uint64) {
	if !v.takes(k) {
		v.set(row, k, appendWord(nil, k, word))
		return
	}
	v.begin(row)
	v.data = appendWord(v.data, k, word)
}

func appendWord(dst []byte, k kind, word uint64) []byte {
	if layouts[k].code == doubleType {
		return native.AppendUint64(dst, word)
	}
	return native.AppendUint32(dst, uint32(word))
}

// setWhole sets a number of the kind integer or long, or of a wider one if need be.
func (v *vector) setWhole(row int, k kind, n int64) {
	// The lowest number of each kind is its NA.
	if v.kind == long || n <= math.MinInt32 || n > math.MaxInt32 {
		k = long
	}
	if n == math.MinInt64 || v.kind == double && isExact(n) {
		v.setDouble(row, float64(n))
		return
	}
	if k == long && v.kind == integer {
		v.convert(long, func(e *encoder, element []byte) { e.buf = native.AppendUint64(e.buf, uint64(wholeOf(element))) })
	}
	v.setWord(row, k, uint64(n))
}

func (v *vector) setDouble(row int, f float64) {
	if (v.kind == integer || v.kind == long) && v.allExact() {
		v.convert(double, func(e *encoder, element []byte) {
			e.buf = native.AppendUint64(e.buf, math.Float64bits(float64(wholeOf(element))))
		})
	}
	v.setWord(row, double, math.Float64bits(f))
}

func isExact(n int64) bool { return -1<<53 <= n && n <= 1<<53 || n == math.MinInt64 }

func (v *vector) allExact() bool {
	for element := range v.elements() {
		if !isExact(wholeOf(element)) {
			return false
		}
	}
	return true
}

func wholeOf(element []byte) int64 {
	if len(element) == 4 {
		return int64(int32(native.Uint32(element)))
	}
	return int64(native.Uint64(element))
}

// elements is not for lists.
func (v *vector) elements() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := v.data; len(rest) > 0; {
			size := len(layouts[v.kind].missing)
			if v.kind == character {
				size += max(int(int32(native.Uint32(rest[4:]))), 0)
			}
			if !yield(rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

func (v *vector) convert(to kind, write func(e *encoder, element []byte)) {
	var e encoder
	for element := range v.elements() {
		if bytes.Equal(element, layouts[v.kind].missing) {
			e.buf = append(e.buf, layouts[to].missing...)
		} else {
			write(&e, element)
		}
	}
	v.kind, v.data = to, e.buf
}

func (v *vector) write(e *encoder, rows int, labels *vector) {
	v.pad(rows)
	e.vector(v.kind, rows, v.data, labels)
}

// vector writes some elements, with their names if labels is not nil.
func (e *encoder) vector(k kind, length int, data []byte, labels *vector) {
	l := &layouts[k]
	flags := l.code
	if l.attributes != nil {
		flags |= isObject | hasAttributes
	} else if labels != nil {
		flags |= hasAttributes
	}
	e.words(flags, length)
	e.block(data)
	if labels != nil {
		e.attribute(names)
		labels.write(e, length, nil)
	}
	if flags&hasAttributes != 0 {
		e.buf = append(e.buf, l.attributes...)
		e.words(nullType)
	}
}
