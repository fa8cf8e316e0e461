package bind

import (
	"reflect"
	"unsafe"
)

// Allocating each slice and pointer target would cost more than all the
// decoding. They are cut from blocks that neighbouring records share instead.
// Nothing is handed out twice, so a handler may keep what it is given.
//
// A kept value keeps its blocks alive, and through them its neighbours' blocks.
// To end that chain, all blocks are given up together after a generation of
// records, so a kept value keeps at most one generation.
const (
	generationBytes = 16 << 10 // of Avro
	blockBytes      = 8 << 10
)

// A slab hands out zeroed values of one type.
type slab struct {
	typ  reflect.Type
	size uintptr

	block     unsafe.Pointer
	at, count int
	// Values used in this generation and in the last, which sizes new blocks.
	used, expected int
}

func (s *slab) take(n int) unsafe.Pointer {
	if s.count-s.at < n {
		s.refill(n)
	}
	return s.next(n)
}

// next is take for a block that has room.
func (s *slab) next(n int) unsafe.Pointer {
	p := unsafe.Add(s.block, uintptr(s.at)*s.size)
	s.at += n
	return p
}

func (s *slab) refill(n int) {
	s.used += s.at
	wanted := min(max(s.expected-s.used, s.used/4), blockBytes/int(max(s.size, 1)))
	s.count, s.at = max(n, wanted), 0
	s.block = reflect.MakeSlice(s.typ, s.count, s.count).UnsafePointer()
}

type memory struct {
	slabs []slab
	age   int
}

func newMemory(types []reflect.Type) memory {
	slabs := make([]slab, len(types))
	for i, t := range types {
		slabs[i] = slab{typ: reflect.SliceOf(t), size: t.Size()}
	}
	return memory{slabs: slabs}
}

// spend ages the generation by a record of that size.
func (m *memory) spend(size int) {
	// Defaults make values out of no bytes, so no record is free.
	if m.age += size + 32; m.age < generationBytes {
		return
	}
	m.age = 0
	for i := range m.slabs {
		s := &m.slabs[i]
		*s = slab{typ: s.typ, size: s.size, expected: s.used + s.at}
	}
}
