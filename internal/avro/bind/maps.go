package bind

import (
	"reflect"
	"unsafe"

	"github.com/hark/hark/internal/avro/wire"
)

// An entry of a map is read as a record of two fields, and then put in.
type entry[V any] struct {
	Key   string
	Value V
}

// plainMaps fill the usual maps without reflect, by the type of their values.
var plainMaps = map[reflect.Type]func(*machine, *instruction, unsafe.Pointer){
	reflect.TypeFor[string]():  plainMap[string],
	reflect.TypeFor[int64]():   plainMap[int64],
	reflect.TypeFor[int32]():   plainMap[int32],
	reflect.TypeFor[float64](): plainMap[float64],
	anyType:                    plainMap[any],
}

func (c *compiler) mapOf(t target) instruction {
	key, value := t.typ.Key(), t.typ.Elem()
	pair := reflect.StructOf([]reflect.StructField{{Name: "Key", Type: key}, {Name: "Value", Type: value}})
	second := c.compile(target{t.node.Inner, value, t.resolved})
	second.offset += pair.Field(1).Offset

	in := instruction{code: opCollection, node: t.node, typ: t.typ, slab: c.slab(pair), fill: plainMaps[value]}
	in.body = &body{c.inline([]instruction{{code: opString}}, second)}
	if in.fill == nil || key != reflect.TypeFor[string]() {
		in.fill = anyMap
	}
	return in
}

func plainMap[V any](m *machine, in *instruction, p unsafe.Pointer) {
	count, e := m.Block(in.node.Writer), (*entry[V])(m.slabs[in.slab].take(1))
	entries := make(map[string]V, count)
	*(*map[string]V)(p) = entries
	m.entries(in, count, unsafe.Pointer(e), func() {
		entries[e.Key] = e.Value
		*e = entry[V]{}
	})
}

func anyMap(m *machine, in *instruction, p unsafe.Pointer) {
	count, slab := m.Block(in.node.Writer), &m.slabs[in.slab]
	entries, at := reflect.MakeMapWithSize(in.typ, count), slab.take(1)
	*(*unsafe.Pointer)(p) = entries.UnsafePointer()
	e := reflect.NewAt(slab.typ.Elem(), at).Elem()
	key, value := e.Field(0), e.Field(1)
	m.entries(in, count, at, func() {
		entries.SetMapIndex(key, value)
		value.SetZero()
	})
}

// entries reads each entry of a map whose first block has count of them into the
// memory at e, and calls put, which must leave its value zeroed.
func (m *machine) entries(in *instruction, count int, e unsafe.Pointer, put func()) {
	for ; count > 0; count = m.Block(in.node.Writer) {
		for range count {
			if m.run(in.body.instructions, e); m.Failed() {
				m.Within(wire.AnyKey)
				return
			}
			put()
		}
	}
}
