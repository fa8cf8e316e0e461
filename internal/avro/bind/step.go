package bind

import (
	"reflect"
	"time"
	"unsafe"

	"github.com/hark/hark/internal/avro/logical"
	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/avro/wire"
)

// step executes any one instruction, on any bytes.
func (m *machine) step(in *instruction, p unsafe.Pointer) {
again:
	p = unsafe.Add(p, in.offset)
	switch in.code {
	case opUnion, opOptional:
		if branch := m.Index(len(in.branches)); branch >= 0 {
			in = &in.branches[branch]
			goto again
		}
	case opPointer:
		target := m.slabs[in.slab].take(1)
		*(*unsafe.Pointer)(p) = target
		in, p = in.next, target
		goto again
	case opString:
		*(*string)(p) = m.string()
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
		*(*[]byte)(p) = m.chars.bytes(m.Blob(in.node.Writer))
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
}

func (m *machine) string() string {
	b := m.Bytes()
	if m.careful {
		m.CheckText(b)
	}
	return m.chars.string(b)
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

// An entry of a map of strings is read as a record of two fields.
type entry struct{ key, value string }

var readEntry = []instruction{{code: opString}, {code: opString, offset: unsafe.Offsetof(entry{}.value)}}

func (m *machine) stringMap(t *schema.Type) map[string]string {
	if !m.Enter(t) {
		return nil
	}
	count := m.Block(t)
	entries := make(map[string]string, count)
	for ; count > 0; count = m.Block(t) {
		for range count {
			if m.run(readEntry, unsafe.Pointer(&m.entry)); m.Failed() {
				m.Within(wire.AnyKey)
				return nil
			}
			entries[m.entry.key] = m.entry.value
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
				key.SetString(m.string())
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
