// Package tape owns the flat form of a decoded value. A decoder validates a
// payload once and notes where its parts lie; a script then builds only the
// parts that it reads. Filling a used tape allocates nothing.
//
// It imports nothing from Hark.
package tape

import (
	"iter"
	"math"
)

// Kind says what a node holds.
type Kind uint8

// The kinds of node. Those from Array on are followed by their contents.
const (
	Null Kind = iota
	False
	True
	Int
	Float
	// BigInt is the decimal text of an integer that may not fit in 64 bits.
	BigInt
	// Number is JSON's text of any other number, parsed only if it is read.
	Number
	// String is UTF-8, but for lone surrogates, which JSON escapes can spell.
	String
	Bytes
	// Array is followed by its items.
	Array
	// Object is followed by a String and a value for each member. Of two equal
	// keys, the first gives the place and the last gives the value.
	Object
	// Record is followed by one value for each of its [Fields].
	Record
)

// Fields names a record's values, in the order in which they are appended.
// No name is repeated.
type Fields struct {
	Names []string
}

// A node holds no pointer, so the collector never scans a tape.
type node struct {
	kind Kind
	size uint32 // bytes of text, items, members, or for a Record an index into fields
	word uint64 // the number, the start of the text, or the index after the contents
}

// A Tape holds values one after another, each as a run of nodes that is known
// by the index of the first. The zero Tape is empty. After a decoder has
// failed, the nodes that it appended must not be read.
type Tape struct {
	nodes  []node
	text   []byte
	source int
	fields []*Fields
}

// keptBytes bounds what Reset keeps, so that one huge value is not paid for for ever.
const keptBytes = 1 << 20

// Reset empties the tape.
func (t *Tape) Reset() {
	if cap(t.text)+16*cap(t.nodes) > keptBytes && 4*(len(t.text)+16*len(t.nodes)) < cap(t.text)+16*cap(t.nodes) {
		*t = Tape{}
	}
	t.nodes, t.text, t.fields = t.nodes[:0], t.text[:0], t.fields[:0]
}

// Len returns the index that the next node will have.
func (t *Tape) Len() int { return len(t.nodes) }

// Source copies a payload in, for [Tape.AddSpan] to point into. One copy of the
// whole costs less than one for each string.
func (t *Tape) Source(payload []byte) {
	t.source = len(t.text)
	t.text = append(t.text, payload...)
}

// AddNull appends null.
func (t *Tape) AddNull() { t.nodes = append(t.nodes, node{kind: Null}) }

// AddBool appends true or false.
func (t *Tape) AddBool(b bool) {
	kind := False
	if b {
		kind = True
	}
	t.nodes = append(t.nodes, node{kind: kind})
}

// AddInt appends an integer.
func (t *Tape) AddInt(n int64) { t.nodes = append(t.nodes, node{kind: Int, word: uint64(n)}) }

// AddFloat appends a floating-point number, which need not be finite.
func (t *Tape) AddFloat(f float64) {
	t.nodes = append(t.nodes, node{kind: Float, word: math.Float64bits(f)})
}

// AddSpan appends a String, Bytes, BigInt or Number that is payload[start:end]
// of the last [Tape.Source]. The caller has validated it.
func (t *Tape) AddSpan(kind Kind, start, end int) {
	t.nodes = append(t.nodes, node{kind: kind, size: uint32(end - start), word: uint64(t.source + start)})
}

// AddBytes is AddSpan for bytes from elsewhere, which it copies.
func (t *Tape) AddBytes(kind Kind, b []byte) {
	t.nodes = append(t.nodes, node{kind: kind, size: uint32(len(b)), word: uint64(len(t.text))})
	t.text = append(t.text, b...)
}

// AddString appends a copy of s as a String.
func (t *Tape) AddString(s string) {
	t.nodes = append(t.nodes, node{kind: String, size: uint32(len(s)), word: uint64(len(t.text))})
	t.text = append(t.text, s...)
}

// Open starts an Array or an Object and returns its index, for [Tape.Close].
func (t *Tape) Open(kind Kind) int {
	t.nodes = append(t.nodes, node{kind: kind})
	return len(t.nodes) - 1
}

// Close ends the Array or Object at i, which has that many items or members.
func (t *Tape) Close(i, count int) {
	t.nodes[i].size, t.nodes[i].word = uint32(count), uint64(len(t.nodes))
}

// OpenRecord starts a Record and returns its index, for [Tape.CloseRecord].
func (t *Tape) OpenRecord(fields *Fields) int {
	t.nodes = append(t.nodes, node{kind: Record, size: uint32(len(t.fields))})
	t.fields = append(t.fields, fields)
	return len(t.nodes) - 1
}

// CloseRecord ends the Record at i.
func (t *Tape) CloseRecord(i int) { t.nodes[i].word = uint64(len(t.nodes)) }

// Kind returns the kind of the node at i.
func (t *Tape) Kind(i int) Kind { return t.nodes[i].kind }

// Int returns the Int at i.
func (t *Tape) Int(i int) int64 { return int64(t.nodes[i].word) }

// Float returns the Float at i.
func (t *Tape) Float(i int) float64 { return math.Float64frombits(t.nodes[i].word) }

// Text returns the String, Bytes, BigInt or Number at i, valid until Reset.
func (t *Tape) Text(i int) []byte {
	n := t.nodes[i]
	return t.text[n.word : n.word+uint64(n.size)]
}

// Count returns the number of items in the Array, or members in the Object, at i.
func (t *Tape) Count(i int) int { return int(t.nodes[i].size) }

// Fields returns the names in the Record at i.
func (t *Tape) Fields(i int) *Fields { return t.fields[t.nodes[i].size] }

// Members yields the name and the index of each value in the Object or Record at i.
// A name is valid only until the next.
func (t *Tape) Members(i int) iter.Seq2[[]byte, int] {
	return func(yield func([]byte, int) bool) {
		name := make([]byte, 0, 32)
		for n, at, end := 0, i+1, t.Next(i); at < end; n, at = n+1, t.Next(at) {
			if t.Kind(i) == Record {
				name = append(name[:0], t.Fields(i).Names[n]...)
			} else {
				name, at = t.Text(at), at+1
			}
			if !yield(name, at) {
				return
			}
		}
	}
}

// Next returns the index after the value at i and all that it contains.
func (t *Tape) Next(i int) int {
	if n := &t.nodes[i]; n.kind >= Array {
		return int(n.word)
	}
	return i + 1
}
