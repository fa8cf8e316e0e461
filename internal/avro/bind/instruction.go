package bind

import (
	"reflect"
	"time"

	"github.com/hark/hark/internal/avro/plan"
	"github.com/hark/hark/internal/avro/schema"
)

type code uint8

const (
	// A sprint can execute these, and relies on their order.
	opString code = iota
	opInt64
	opInt32
	opTime
	opFloat64
	opFloat32
	opBool
	opEnum
	opNothing
	// opOptional is an opUnion of opNothing and opPointer.
	opOptional

	// These two lead to another instruction, for the same value.
	opUnion
	opPointer

	opDecimal
	opBytes
	opSkip
	opRecord
	opSlice
	opMap
	opStringMap
	opDefault
	// opSet is for the rarer types, which it fills through reflect.
	opSet
	opFail
)

// An instruction reads one value into zeroed memory of type typ. The offset counts
// from the struct that holds the value or, after opPointer, from its new target.
type instruction struct {
	code   code
	kind   schema.Kind // the writer's
	null   byte        // opOptional: the encoded index of null
	offset uintptr
	// least and its complement bound the numbers that a sprint takes.
	least int64

	next     *instruction  // opPointer, opOptional
	branches []instruction // opUnion, opOptional
	body     *body         // opRecord, opSlice, opMap, opDefault
	slab     int           // opPointer, opOptional, opSlice, opMap
	unit     time.Duration // opTime
	node     *plan.Node
	skipped  *schema.Type
	bytes    []byte
	set      func(*machine, reflect.Value)
	typ      reflect.Type
	err      error
	// name is the step that this value adds to an error's path.
	name string
}

// A body is the fields of a record, or the one item of an array or a map. A
// recursive record refers to its body before that is complete.
type body struct{ instructions []instruction }
