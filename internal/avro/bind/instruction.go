package bind

import (
	"reflect"
	"time"
	"unsafe"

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
	// opPass passes a string or bytes, in a sprint through an opSkip.
	opPass
	opNothing
	// opOptional is an opUnion of opNothing and opPointer.
	opOptional
	opSkip

	// These three lead to another instruction, for the same value.
	opUnion
	opPointer
	opBox

	opDecimal
	opBytes
	opRecord
	opCollection
	opDefault
	// opSet is for the rarer types, which it fills through reflect.
	opSet
	opFail
)

// An instruction reads one value into zeroed memory. The offset counts
// from the struct that holds the value or, after opPointer, from its new target.
type instruction struct {
	code code
	kind schema.Kind // the writer's
	// nullable says that the value is a union of two, in which null has that encoded index.
	nullable bool
	null     byte
	offset   uintptr
	// least and its complement bound the numbers that a sprint takes.
	least int64

	next     *instruction  // opPointer, opOptional, opBox, opSkip
	slab     int           // opPointer, opOptional, opCollection
	unit     time.Duration // opTime
	node     *plan.Node
	branches []instruction // opUnion, opOptional
	body     *body         // opRecord, opCollection, opDefault
	// The body of a slice reads so many items, with perItem instructions for each.
	items, perItem int

	fill    func(*machine, *instruction, unsafe.Pointer) // opCollection
	set     func(*machine, reflect.Value)                // opSet
	zero    any                                          // opBox
	skipped *schema.Type                                 // opSkip
	bytes   []byte                                       // opDefault
	err     error                                        // opFail
	typ     reflect.Type                                 // opSet, opCollection
	// name is the step that this value adds to an error's path.
	name string
}

// A body is the fields of a record, the items of an array or the entry of a map. A
// recursive record refers to its body before that is complete.
type body struct{ instructions []instruction }
