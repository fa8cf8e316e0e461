// Package plan owns schema resolution: it turns a writer's and a reader's schema
// into one plan for reading, and runs that plan into JSON text or a tape.
// Package bind runs the same plan into Go values.
//
// It may import schema, wire, logical and internal/tape.
package plan

import (
	"github.com/hark/hark/internal/avro/logical"
	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/avro/wire"
	"github.com/hark/hark/internal/tape"
)

// Op says what a node does.
type Op uint8

// The operations. Those up to Text read one value that has no parts.
const (
	Null Op = iota
	Boolean
	Integer
	// Real reads any number as the reader's float or double.
	Real
	String
	Bytes
	Enum
	// Text reads a logical type that is not stored as its text.
	Text
	Array
	Map
	Record
	// Union reads the writer's choice of Branches.
	Union
	// Named is Inner, as a branch of the reader's union that must be named.
	Named
	// NamedIfNotFinite is the same for a Real that needs its name only in JSON,
	// and only when it is written as a string.
	NamedIfNotFinite
	// Mismatch fails with Err. Schemas that differ fail only on data that
	// reaches the difference, such as a union's branch that the reader lacks.
	Mismatch
)

// A Node reads one value. Nodes never change, and form cycles when a schema is recursive.
type Node struct {
	Op Op
	// Writer is the type of the bytes, and Reader is the type of the result. Where
	// the reader has a union, Reader is the branch that takes this value.
	Writer, Reader *schema.Type

	Inner    *Node
	Branches []*Node
	// Fields are in the writer's order, and then come those that it lacks.
	Fields []Field
	// Symbols has the reader's symbol for each of the writer's, or "".
	Symbols []string
	Err     error

	// What JSON and tapes need beyond that.
	steps  []step
	asides int
	names  *tape.Fields
	quoted []literal // Symbols as JSON, or for a named branch `{"name":`
}

// A Field is one field of either schema, or of both.
type Field struct {
	// Name is the reader's, unless the field is dropped.
	Name string
	// Node is nil when the reader drops the field, which is of type Dropped.
	Node    *Node
	Dropped *schema.Type
	// Default holds the bytes to read when the writer lacks the field.
	Default   []byte
	IsDefault bool
}

// ReadReal reads the value of a Real node.
func (n *Node) ReadReal(r *wire.Reader) float64 {
	switch n.Writer.Kind {
	case schema.Double:
		return r.Double()
	case schema.Float:
		return float64(r.Float())
	default:
		if n.Reader.Kind == schema.Float {
			return float64(float32(r.Integer(n.Writer.Kind)))
		}
		return float64(r.Integer(n.Writer.Kind))
	}
}

// ReadSymbol reads the value of an Enum node as an index into Symbols, or -1 on failure.
func (n *Node) ReadSymbol(r *wire.Reader) int {
	i := r.Index(len(n.Symbols))
	if i >= 0 && n.Symbols[i] == "" {
		r.Fail(n.Err)
		return -1
	}
	return i
}

// AppendText reads the value of a Text node and appends its text, which JSON
// needs no escapes for.
func (n *Node) AppendText(dst []byte, r *wire.Reader) []byte {
	var err error
	if kind := n.Writer.Kind; kind == schema.Int || kind == schema.Long {
		dst, err = logical.AppendTime(dst, n.Reader.Logical, r.Integer(kind))
	} else if b := r.Blob(n.Writer); !r.Failed() {
		dst, err = logical.AppendBlob(dst, n.Reader, b)
	}
	if err != nil {
		r.Fail(err)
	}
	return dst
}
