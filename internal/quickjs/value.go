package quickjs

import (
	"math"
	"unicode/utf8"
	"unsafe"

	lib "modernc.org/libquickjs"
)

// A value is counted by reference. A function that returns one gives its caller
// a reference, or returns exception. Only a halted VM fails to allocate, so the
// paths that handle that need not free anything: Close does.
type value = lib.TJSValue

const valueSize = int(unsafe.Sizeof(value{}))

var (
	undefined = value{Ftag: lib.EJS_TAG_UNDEFINED}
	null      = value{Ftag: lib.EJS_TAG_NULL}
	exception = value{Ftag: lib.EJS_TAG_EXCEPTION}
)

func tagged(tag int64, word uint64) value {
	return value{Fu: lib.TJSValueUnion{Fuint641: word}, Ftag: tag}
}

func object(address uintptr) value { return tagged(lib.EJS_TAG_OBJECT, uint64(address)) }
func float(f float64) value        { return tagged(lib.EJS_TAG_FLOAT64, math.Float64bits(f)) }
func pointer(v value) uintptr      { return uintptr(v.Fu.Fuint641) }
func isException(v value) bool     { return v.Ftag == lib.EJS_TAG_EXCEPTION }
func classOf(v value) uint16       { return at[lib.TJSObject](pointer(v)).Fclass_id }
func references(v value) *int32    { return at[int32](pointer(v) - 4) }

func boolean(b bool) value {
	if b {
		return tagged(lib.EJS_TAG_BOOL, 1)
	}
	return tagged(lib.EJS_TAG_BOOL, 0)
}

func dup(v value) value {
	if v.Ftag < 0 {
		*references(v)++
	}
	return v
}

func (vm *VM) free(v value) {
	switch {
	case v.Ftag >= 0:
	case *references(v) > 1:
		*references(v)--
	default:
		lib.XFreeValue(vm.tls, vm.realm, v)
	}
}

// isSafe reports that a number holds n and no other integer.
func isSafe(n int64) bool { return -1<<53 < n && n < 1<<53 }

// integer returns a number if n is safe, else a bigint.
func (vm *VM) integer(n int64) value {
	switch {
	case n == int64(int32(n)):
		return tagged(lib.EJS_TAG_INT, uint64(uint32(n)))
	case isSafe(n):
		return float(float64(n))
	default:
		return lib.XJS_NewBigInt64(vm.tls, vm.realm, n)
	}
}

// stringHeader precedes the characters of a string.
type stringHeader struct {
	length uint32 // the top bit is set if characters take two bytes
	hash   uint32 // the top two bits say what kind of property key it is, if any
	_      uint32
}

const stringHeaderSize = unsafe.Sizeof(stringHeader{})

func isASCII(s []byte) bool {
	var all byte
	for _, c := range s {
		all |= c
	}
	return all < utf8.RuneSelf
}

// text builds a string. For ASCII, laying it out here takes a third of the time
// of the engine's constructor, which also needs its input copied first.
func (vm *VM) text(s []byte) value {
	block := lib.Xjs_malloc(vm.tls, vm.realm, size(stringHeaderSize)+size(len(s))+1)
	if block == 0 {
		return exception
	}
	characters := bytesAt(block+stringHeaderSize, len(s)+1)
	characters[copy(characters, s)] = 0
	if !isASCII(s) {
		v := lib.XJS_NewStringLen(vm.tls, vm.realm, block+stringHeaderSize, size(len(s)))
		lib.Xjs_free(vm.tls, vm.realm, block)
		return v
	}
	*at[stringHeader](block) = stringHeader{length: uint32(len(s))}
	v := tagged(lib.EJS_TAG_STRING, uint64(block))
	*references(v) = 1
	return v
}

// asciiOf lends a string's characters, if they are all ASCII.
func asciiOf(v value) (s []byte, ok bool) {
	if v.Ftag != lib.EJS_TAG_STRING || at[stringHeader](pointer(v)).length>>31 != 0 {
		return nil, false
	}
	s = bytesAt(pointer(v)+stringHeaderSize, int(at[stringHeader](pointer(v)).length))
	return s, isASCII(s)
}

// lendText calls use with String(v), unless that throws. It is UTF-8, but for
// lone surrogates.
func (vm *VM) lendText(v value, use func([]byte)) {
	if s, ok := asciiOf(v); ok {
		use(s)
		return
	}
	length := vm.tls.Alloc(8)
	defer vm.tls.Free(8)
	characters := lib.XJS_ToCStringLen2(vm.tls, vm.realm, length, v, 0)
	if characters == 0 {
		vm.free(lib.XJS_GetException(vm.tls, vm.realm))
		return
	}
	use(bytesAt(characters, *at[int](length)))
	lib.XJS_FreeCString(vm.tls, vm.realm, characters)
}

// integerAtom marks a property key that is an array index.
const integerAtom = 1 << 31

// nameOf lends the string of a key that is no index. A symbol's is undefined.
func (vm *VM) nameOf(key uint32) value {
	name := *at[uintptr](at[lib.TJSRuntime](vm.runtime).Fatom_array + uintptr(key)*8)
	if at[stringHeader](name).hash>>30 != lib.EJS_ATOM_TYPE_STRING {
		return undefined
	}
	return tagged(lib.EJS_TAG_STRING, uint64(name))
}

// define adds a property as a literal would, whatever its name, and frees v.
func (vm *VM) define(target value, name []byte, v value) bool {
	key := vm.text(name)
	if isException(key) || isException(v) {
		return false
	}
	atom := lib.XJS_ValueToAtom(vm.tls, vm.realm, key)
	vm.free(key)
	defined := atom != 0 && lib.XJS_DefinePropertyValue(vm.tls, vm.realm, target, atom, v, lib.MJS_PROP_C_W_E) > 0
	lib.XJS_FreeAtom(vm.tls, vm.realm, atom)
	return defined
}

// arrayStorage is what an array or typed array keeps in its object.
type arrayStorage struct {
	capacity uint32
	items    uintptr
	count    uint32
}

func storageOf(array value) *arrayStorage {
	return at[arrayStorage](pointer(array) + unsafe.Offsetof(lib.TJSObject{}.Fu))
}

// newArray returns an array of n undefined items, and the items to fill in.
func (vm *VM) newArray(n int) (value, []value) {
	array := lib.XJS_NewArray(vm.tls, vm.realm)
	if n == 0 || isException(array) {
		return array, nil
	}
	block := lib.Xjs_malloc(vm.tls, vm.realm, size(n*valueSize))
	if block == 0 {
		return exception, nil
	}
	items := valuesAt(block, n)
	for i := range items {
		items[i] = undefined
	}
	*storageOf(array) = arrayStorage{capacity: uint32(n), items: block, count: uint32(n)}
	*at[value](at[lib.TJSObject](pointer(array)).Fprop) = vm.integer(int64(n)) // length
	return array, items
}

func (vm *VM) uint8Array(b []byte) value {
	argv := vm.tls.Alloc(3 * valueSize)
	defer vm.tls.Free(3 * valueSize)
	*at[[3]value](argv) = [3]value{vm.integer(int64(len(b))), undefined, undefined}
	array := lib.XJS_NewTypedArray(vm.tls, vm.realm, 1, argv, lib.EJS_TYPED_ARRAY_UINT8)
	if !isException(array) && len(b) > 0 {
		copy(bytesAt(storageOf(array).items, len(b)), b)
	}
	return array
}
