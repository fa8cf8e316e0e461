package quickjs

import (
	"fmt"
	"math"
	"unicode/utf8"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
)

// A HostFunc is a Go function that a script can call. It may return nil, a
// bool, int, float64, string, []byte, error, [Node], [Bytecode], [Stringify],
// [Parse] or HostFunc, or a []any or map[string]any of these. An error as its
// second result is thrown. It must not run code in its VM.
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
	case Stringify:
		return vm.newFunction(vm.quickJSON)
	case Parse:
		return vm.newFunction(vm.quickParse)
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
	return vm.newFunction(func(_ *libc.TLS, _ uintptr, _ value, argc int32, argv uintptr) (result value) {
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
	})
}

func (vm *VM) newFunction(call func(tls *libc.TLS, realm uintptr, this value, argc int32, argv uintptr) value) value {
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

// Has reports that an argument is of any of those types.
func (a Args) Has(i int) bool { return i < len(a) && a[i] != nil }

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
	s := []byte{}
	vm.lendText(v, func(text []byte) { s = append(s, text...) })
	if !utf8.Valid(s) {
		for i := 0; i+2 < len(s); i++ {
			if s[i] == 0xed && s[i+1] >= 0xa0 {
				copy(s[i:], "\ufffd")
			}
		}
	}
	return s
}
