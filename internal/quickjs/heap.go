package quickjs

import (
	"fmt"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
)

// size is C's size_t.
type size = lib.Tsize_t

// at views the engine's memory, which Go's collector neither moves nor frees.
// Go's memory is never passed the other way.
func at[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

func bytesAt(address uintptr, n int) []byte { return unsafe.Slice(at[byte](address), n) }

func valuesAt(address uintptr, n int) []value { return unsafe.Slice(at[value](address), n) }

// callback turns a Go function into a function pointer for the engine, which,
// being translated to Go, calls it as the closure that it is.
func (vm *VM) callback(f any) uintptr {
	vm.callbacks = append(vm.callbacks, f)
	return (*[2]uintptr)(unsafe.Pointer(&f))[1]
}

// A heap knows every block that an engine holds. The engine carves small objects
// out of blocks of 4 KiB by itself, so this is off the path of most allocations.
type heap struct {
	blocks      map[uintptr]int
	used, limit int
}

func (vm *VM) newRuntime(limit int) uintptr {
	vm.heap = heap{blocks: map[uintptr]int{}, limit: limit}
	const length = int(unsafe.Sizeof(lib.TJSMallocFunctions{}))
	functions := vm.tls.Alloc(length)
	defer vm.tls.Free(length)
	*at[lib.TJSMallocFunctions](functions) = lib.TJSMallocFunctions{
		Fjs_malloc:             vm.callback(func(tls *libc.TLS, state uintptr, n size) uintptr { return vm.resize(tls, state, 0, n) }),
		Fjs_free:               vm.callback(func(tls *libc.TLS, state, block uintptr) { vm.resize(tls, state, block, 0) }),
		Fjs_realloc:            vm.callback(vm.resize),
		Fjs_malloc_usable_size: vm.callback(func(_ *libc.TLS, block uintptr) size { return size(vm.heap.blocks[block]) }),
	}
	return lib.XJS_NewRuntime2(vm.tls, functions, 0)
}

// resize is realloc. Past the limit it halts the VM but, up to a margin, still
// allocates: the engine unwinds more surely from an interrupt than from a
// failed allocation.
func (vm *VM) resize(tls *libc.TLS, state, block uintptr, n size) uintptr {
	h := &vm.heap
	used := h.used - h.blocks[block] + int(min(n, 1<<40))
	if used > h.limit && used > h.used {
		vm.halt(fmt.Errorf("the script needs more than %d MiB of memory; look for a loop that keeps adding to something", h.limit>>20))
		if used > h.limit+h.limit/8 {
			return 0
		}
	}
	var moved uintptr
	if n == 0 {
		libc.Xfree(tls, block)
	} else if moved = libc.Xrealloc(tls, block, n); moved == 0 {
		vm.halt(fmt.Errorf("the system refused a script %d bytes of memory", n))
		return 0
	}
	delete(h.blocks, block)
	if moved != 0 {
		h.blocks[moved] = int(n)
	}
	h.used = used
	at[lib.TJSMallocState](state).Fmalloc_size = size(used) // paces the engine's cycle collector
	return moved
}

func (vm *VM) freeHeap() {
	for block := range vm.heap.blocks {
		libc.Xfree(vm.tls, block)
	}
}
