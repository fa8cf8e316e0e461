package quickjs

import (
	"fmt"
	"math"
	"slices"
	"unicode/utf8"
	"unsafe"

	"modernc.org/libc"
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

// integer returns a number if that holds n and no other integer, else a bigint.
func (vm *VM) integer(n int64) value {
	const maxSafe = 1<<53 - 1
	switch {
	case n == int64(int32(n)):
		return tagged(lib.EJS_TAG_INT, uint64(uint32(n)))
	case -maxSafe <= n && n <= maxSafe:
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

// A HostFunc is a Go function that a script can call. It may return nil, a
// bool, int, float64, string, []byte, error, [Node], [Bytecode] or HostFunc, or
// a []any or map[string]any of these. An error as its second result is thrown.
// It must not run code in its VM.
type HostFunc func(Args) (any, error)

func (vm *VM) toJS(v any) value {
	switch v := v.(type) {
	case nil:
		return null
	case bool:
		return boolean(v)
	case int:
		return vm.integer(int64(v))
	case float64:
		return float(v)
	case string:
		return vm.text([]byte(v))
	case []byte:
		return vm.uint8Array(v)
	case error:
		return vm.fromError(v)
	case Node:
		return vm.build(int(v))
	case Bytecode:
		return vm.evaluate(v)
	case HostFunc:
		return vm.hostFunction(v)
	case []any:
		array, items := vm.newArray(len(v))
		for i := range items {
			if items[i] = vm.toJS(v[i]); isException(items[i]) {
				return exception
			}
		}
		return array
	case map[string]any:
		target := lib.XJS_NewObject(vm.tls, vm.realm)
		for name, member := range v {
			if isException(target) || !vm.define(target, []byte(name), vm.toJS(member)) {
				return exception
			}
		}
		return target
	default:
		panic(fmt.Sprintf("quickjs: a script cannot be given a %T", v))
	}
}

func (vm *VM) hostFunction(f HostFunc) value {
	call := func(_ *libc.TLS, _ uintptr, _ value, argc int32, argv uintptr) (result value) {
		// A panic must not unwind through the engine's frames.
		defer func() {
			if p := recover(); p != nil {
				vm.halt(fmt.Errorf("panic in a function that the script called: %v", p))
				result = lib.XJS_Throw(vm.tls, vm.realm, null)
			}
		}()
		args := vm.toArgs(valuesAt(argv, int(argc)))
		if vm.halted != nil {
			return lib.XJS_Throw(vm.tls, vm.realm, null)
		}
		v, err := f(args)
		if err == nil {
			return vm.toJS(v)
		}
		if result = vm.fromError(err); isException(result) {
			return result
		}
		return lib.XJS_Throw(vm.tls, vm.realm, result)
	}
	return lib.XJS_NewCFunction2(vm.tls, vm.realm, vm.callback(call), 0, 0, lib.EJS_CFUNC_generic, 0)
}

// Args are the arguments of a [HostFunc], or the items of an array among them.
// A method returns the zero value if that argument is missing or of another type.
type Args []any

func argument[T any](a Args, i int) T {
	var v T
	if i < len(a) {
		v, _ = a[i].(T)
	}
	return v
}

// Number returns a number.
func (a Args) Number(i int) float64 { return argument[float64](a, i) }

// Int returns a number without its fraction.
func (a Args) Int(i int) int { return int(a.Number(i)) }

// Bool returns a boolean.
func (a Args) Bool(i int) bool { return argument[bool](a, i) }

// Bytes returns a copy of a Uint8Array, or a string in UTF-8.
func (a Args) Bytes(i int) []byte { return argument[[]byte](a, i) }

// String is Bytes as a string.
func (a Args) String(i int) string { return string(a.Bytes(i)) }

// List returns the items of an array that has no holes, and does not hold itself.
func (a Args) List(i int) Args { return argument[Args](a, i) }

// Function returns a function. Passing one keeps it until the VM is closed.
func (a Args) Function(i int) Function { return argument[Function](a, i) }

func (vm *VM) toArgs(values []value) Args {
	args := make(Args, len(values))
	for i, v := range values {
		args[i] = vm.toGo(v)
	}
	return args
}

func (vm *VM) toGo(v value) any {
	switch v.Ftag {
	case lib.EJS_TAG_BOOL:
		return int32(v.Fu.Fuint641) != 0
	case lib.EJS_TAG_INT:
		return float64(int32(v.Fu.Fuint641))
	case lib.EJS_TAG_FLOAT64:
		return math.Float64frombits(v.Fu.Fuint641)
	case lib.EJS_TAG_STRING, lib.EJS_TAG_STRING_ROPE:
		return vm.utf8Of(v)
	case lib.EJS_TAG_OBJECT:
		switch storage := storageOf(v); {
		case classOf(v) == lib.EJS_CLASS_UINT8_ARRAY:
			return append([]byte{}, bytesAt(storage.items, int(storage.count))...)
		case classOf(v) == lib.EJS_CLASS_ARRAY:
			return vm.toArgs(valuesAt(storage.items, int(storage.count)))
		case lib.XJS_IsFunction(vm.tls, vm.realm, v) != 0:
			return Function{pointer(dup(v))}
		}
	}
	return nil
}

// utf8Of is String(v), with U+FFFD for each lone surrogate, as TextEncoder has it.
func (vm *VM) utf8Of(v value) []byte {
	length := vm.tls.Alloc(8)
	defer vm.tls.Free(8)
	characters := lib.XJS_ToCStringLen2(vm.tls, vm.realm, length, v, 0)
	if characters == 0 {
		vm.free(lib.XJS_GetException(vm.tls, vm.realm))
		return []byte{}
	}
	s := slices.Clone(bytesAt(characters, *at[int](length)))
	lib.XJS_FreeCString(vm.tls, vm.realm, characters)
	if !utf8.Valid(s) {
		for i := 0; i+2 < len(s); i++ {
			if s[i] == 0xed && s[i+1] >= 0xa0 {
				copy(s[i:], "\ufffd")
			}
		}
	}
	return s
}
