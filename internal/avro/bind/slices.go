package bind

import (
	"reflect"
	"unsafe"

	"github.com/hark/hark/internal/avro/wire"
)

// unrolled is about how many instructions the body of a slice has. It repeats those
// of one item, so that one sprint takes many.
const unrolled = 32

func (c *compiler) sliceOf(t target) instruction {
	typ := t.typ.Elem()
	item := c.inline(nil, c.compile(target{t.node.Inner, typ, t.resolved}))
	if len(item) == 0 {
		item = []instruction{{code: opNothing}}
	}
	in := instruction{code: opCollection, fill: (*machine).slice, node: t.node, typ: t.typ, slab: c.slab(typ), body: &body{}}
	in.perItem, in.items = len(item), max(unrolled/len(item), 1)
	for i := range uintptr(in.items) {
		for _, part := range item {
			part.offset += i * typ.Size()
			in.body.instructions = append(in.body.instructions, part)
		}
	}
	return in
}

type sliceHeader struct {
	data             unsafe.Pointer
	length, capacity int
}

// noItems is what empty slices point to: nil stands for null.
var noItems struct{}

func (m *machine) slice(in *instruction, p unsafe.Pointer) {
	array, s, slab := in.node.Writer, (*sliceHeader)(p), &m.slabs[in.slab]
	s.data = unsafe.Pointer(&noItems)
	for count := m.Block(array); count > 0; count = m.Block(array) {
		if s.capacity == 0 {
			s.data, s.capacity = slab.take(count), count
		} else {
			reflect.NewAt(in.typ, p).Elem().Grow(count)
		}
		for ; count > 0; count -= in.items {
			items := min(count, in.items)
			done := m.run(in.body.instructions[:items*in.perItem], unsafe.Add(s.data, uintptr(s.length)*slab.size))
			if m.Failed() {
				m.Within(wire.Item(s.length + done/in.perItem))
				return
			}
			s.length += items
		}
	}
}
