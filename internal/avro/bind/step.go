package bind

import (
	"reflect"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/hark/hark/internal/avro/logical"
	"github.com/hark/hark/internal/avro/plan"
	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/avro/wire"
)

// A Program decodes one writer's data into values of T. It is safe for concurrent use.
type Program[T any] struct {
	root []instruction
	pool sync.Pool
}

type machine struct {
	wire.Reader
	memory
	scratch []byte
}

// workspace holds the T under construction, which would otherwise escape to the heap.
type workspace[T any] struct {
	machine
	value T
}

// Compile returns the program for a writer's type. A struct with a method
// AvroSchema() string is read through that schema, and any other by its fields' names.
func Compile[T any](writer *schema.Type) *Program[T] {
	root, slabs := compile(target{node: plan.Resolve(writer, writer), typ: reflect.TypeFor[T]()})
	p := &Program[T]{root: root}
	p.pool.New = func() any { return &workspace[T]{machine: machine{memory: newMemory(slabs)}} }
	return p
}

// Decode reads data, which must be exactly one value. The result does not point into
// data. After an error, value is as it was.
func (p *Program[T]) Decode(data []byte, value *T) (err error) {
	w := p.pool.Get().(*workspace[T])
	// Strings point into this one copy, which is cheaper than a copy for each.
	w.Reset(w.keep(data))
	w.run(p.root, unsafe.Pointer(&w.value))
	if err = w.Finish(); err == nil {
		*value = w.value
	}
	w.value = *new(T)
	w.spend(len(data))
	p.pool.Put(w)
	return err
}

// run executes instructions on the zeroed memory at base.
func (m *machine) run(instructions []instruction, base unsafe.Pointer) {
	for i := range instructions {
		in, p := &instructions[i], base
	again:
		p = unsafe.Add(p, in.offset)
		switch in.code {
		case opUnion:
			if branch := m.Index(len(in.branches)); branch >= 0 {
				in = &in.branches[branch]
				goto again
			}
		case opOptional:
			if m.TakeByte(in.null) {
				continue
			}
			if !m.TakeByte(in.null ^ 2) {
				in = in.next
				goto again
			}
			in = in.some
			fallthrough
		case opPointer:
			target := m.slabs[in.slab].take(1)
			*(*unsafe.Pointer)(p) = target
			in, p = in.next, target
			goto again
		case opString:
			*(*string)(p) = asString(m.Text())
		case opInt64:
			*(*int64)(p) = m.Integer(in.kind)
		case opInt32:
			*(*int32)(p) = int32(m.Integer(schema.Int))
		case opFloat64:
			*(*float64)(p) = m.Double()
		case opFloat32:
			*(*float32)(p) = m.Float()
		case opBool:
			*(*bool)(p) = m.Boolean()
		case opEnum:
			if symbol := in.node.ReadSymbol(&m.Reader); symbol >= 0 {
				*(*string)(p) = in.node.Symbols[symbol]
			}
		case opTime:
			*(*time.Time)(p) = logical.Time(m.Integer(in.kind), in.unit)
		case opDecimal:
			var err error
			if *(*logical.Decimal)(p), err = logical.DecimalOf(in.node.Reader, m.Blob(in.node.Writer)); err != nil {
				m.Fail(err)
			}
		case opBytes:
			*(*[]byte)(p) = slices.Clip(m.keep(m.Blob(in.node.Writer)))
		case opNothing:
		case opSkip:
			m.Skip(in.skipped)
		case opRecord:
			if m.Enter(in.node.Writer) {
				m.run(in.body.instructions, p)
				m.Leave()
			}
		case opSlice:
			m.slice(in, p)
		case opMap:
			m.anyMap(in, p)
		case opStringMap:
			*(*map[string]string)(p) = m.stringMap(in.node.Writer)
		case opDefault:
			detour := m.Detour(in.bytes)
			m.run(in.body.instructions, p)
			m.Return(detour)
		case opSet:
			in.set(m, reflect.NewAt(in.typ, p).Elem())
		case opFail:
			m.Fail(in.err)
		}
		if m.Failed() {
			m.Within(instructions[i].name)
			return
		}
	}
}

// fresh runs instructions on a new value of the type that they were compiled for.
func (m *machine) fresh(instructions []instruction, t reflect.Type) reflect.Value {
	v := reflect.New(t)
	m.run(instructions, v.UnsafePointer())
	return v.Elem()
}

type sliceHeader struct {
	data             unsafe.Pointer
	length, capacity int
}

// noItems is what empty slices point to: nil stands for null.
var noItems struct{}

func (m *machine) slice(in *instruction, p unsafe.Pointer) {
	array, s, items := in.node.Writer, (*sliceHeader)(p), &m.slabs[in.slab]
	if !m.Enter(array) {
		return
	}
	s.data = unsafe.Pointer(&noItems)
	for count := m.Block(array); count > 0; count = m.Block(array) {
		if s.capacity == 0 {
			s.data, s.capacity = items.take(count), count
		} else {
			reflect.NewAt(in.typ, p).Elem().Grow(count)
		}
		for end := s.length + count; s.length < end; s.length++ {
			if m.run(in.body.instructions, unsafe.Add(s.data, uintptr(s.length)*items.size)); m.Failed() {
				m.Within(wire.Item(s.length))
				return
			}
		}
	}
	m.Leave()
}

func (m *machine) stringMap(t *schema.Type) map[string]string {
	if !m.Enter(t) {
		return nil
	}
	count := m.Block(t)
	entries := make(map[string]string, count)
	for ; count > 0; count = m.Block(t) {
		for range count {
			key := asString(m.Text())
			if entries[key] = asString(m.Text()); m.Failed() {
				m.Within(wire.AnyKey)
				return nil
			}
		}
	}
	m.Leave()
	return entries
}

func (m *machine) anyMap(in *instruction, p unsafe.Pointer) {
	t := in.node.Writer
	if !m.Enter(t) {
		return
	}
	count := m.Block(t)
	entries := reflect.MakeMapWithSize(in.typ, count)
	*(*unsafe.Pointer)(p) = entries.UnsafePointer()
	if count > 0 {
		at := m.slabs[in.slab].take(1)
		key, value := reflect.New(in.typ.Key()).Elem(), reflect.NewAt(in.typ.Elem(), at).Elem()
		for ; count > 0; count = m.Block(t) {
			for range count {
				key.SetString(asString(m.Text()))
				if m.run(in.body.instructions, at); m.Failed() {
					m.Within(wire.AnyKey)
					return
				}
				entries.SetMapIndex(key, value)
				value.SetZero()
			}
		}
	}
	m.Leave()
}
