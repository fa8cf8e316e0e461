package bind

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/hark/hark/internal/avro/plan"
	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/avro/wire"
)

// A Program decodes one writer's data into values of T. It is safe for concurrent use.
type Program[T any] struct{ workspaces sync.Pool }

// workspace holds the T under construction, which would otherwise escape to the heap.
type workspace[T any] struct {
	value T
	machine
}

// Compile returns the program for a writer's type. A struct with a method
// AvroSchema() string is read through that schema, and any other by its fields' names.
func Compile[T any](writer *schema.Type) *Program[T] {
	newMachine := compile(target{node: plan.Resolve(writer, writer), typ: reflect.TypeFor[T]()})
	p := new(Program[T])
	p.workspaces.New = func() any { return &workspace[T]{machine: newMachine()} }
	return p
}

// Decode reads data, which must be exactly one value. The result does not point into
// data. After an error, value is as it was.
func (p *Program[T]) Decode(data []byte, value *T) (err error) {
	w := p.workspaces.Get().(*workspace[T])
	if err = w.decode(data, unsafe.Pointer(&w.value)); err == nil {
		*value = w.value
	}
	w.value = *new(T)
	p.workspaces.Put(w)
	return err
}

// A machine runs the instructions for one type, on one payload at a time.
type machine struct {
	wire.Reader
	memory
	chars chars
	// careful makes it check each string as it reads it, and so take no sprints.
	careful bool

	root []instruction
	typ  reflect.Type

	scratch []byte
	junk    int64
}

// decode reads a whole payload into the zeroed memory at p.
func (m *machine) decode(data []byte, p unsafe.Pointer) error {
	m.Reset(data)
	m.run(m.root, p)
	if !m.chars.verify() {
		// Read it again, to say which field is not text.
		m.Reset(data)
		m.careful = true
		m.fresh(m.root, m.typ)
		m.careful = false
		m.chars.verify()
	}
	m.spend(len(data))
	return m.Finish()
}

// run executes instructions on the zeroed memory at base, and returns how many succeeded.
func (m *machine) run(instructions []instruction, base unsafe.Pointer) int {
	for i := 0; i < len(instructions); i++ {
		if instructions[i].code < opUnion {
			if i = m.sprint(instructions, i, base); i == len(instructions) {
				break
			}
		}
		if m.step(&instructions[i], base); m.Failed() {
			m.Within(instructions[i].name)
			return i
		}
	}
	return len(instructions)
}

// fresh runs instructions on a new value of the type that they were compiled for.
func (m *machine) fresh(instructions []instruction, t reflect.Type) reflect.Value {
	v := reflect.New(t)
	m.run(instructions, v.UnsafePointer())
	return v.Elem()
}
