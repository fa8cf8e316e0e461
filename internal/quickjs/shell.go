package quickjs

import (
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
)

// A shell is an object with no properties, whose class answers for it from the
// tape. It does so only for reads. Before anything changes it, it becomes a
// plain object, in place, so from then on the engine's own rules apply.
const shellClass = lib.EJS_CLASS_INIT_COUNT

const (
	// maxSearches bounds a shell's linear searches of the tape. An object that
	// is read more often is worth a hash table.
	maxSearches = 32
	// isExotic is the flag of an object whose class answers for it.
	isExotic = 1 << 3
)

func (vm *VM) registerLazyClass() {
	type class struct {
		definition lib.TJSClassDef
		traps      lib.TJSClassExoticMethods
		name       [len("Object") + 1]byte
	}
	address := lib.Xjs_mallocz(vm.tls, vm.realm, size(unsafe.Sizeof(class{})))
	c := at[class](address)
	copy(c.name[:], "Object")
	c.definition.Fclass_name = address + unsafe.Offsetof(c.name)
	c.definition.Fexotic = address + unsafe.Offsetof(c.traps)
	c.traps = lib.TJSClassExoticMethods{
		Fget_property:           vm.callback(vm.get),
		Fget_own_property:       vm.callback(vm.getOwn),
		Fget_own_property_names: vm.callback(vm.ownKeys),
		Fset_property: vm.callback(func(tls *libc.TLS, realm uintptr, shell value, key uint32, v, receiver value, flags int32) int32 {
			return vm.change(shell, func() int32 { return lib.XJS_SetPropertyInternal(tls, realm, shell, key, dup(v), receiver, flags) })
		}),
		Fdefine_own_property: vm.callback(func(tls *libc.TLS, realm uintptr, shell value, key uint32, v, getter, setter value, flags int32) int32 {
			return vm.change(shell, func() int32 { return lib.XJS_DefineProperty(tls, realm, shell, key, v, getter, setter, flags) })
		}),
		Fdelete_property: vm.callback(func(tls *libc.TLS, realm uintptr, shell value, key uint32) int32 {
			return vm.change(shell, func() int32 { return lib.XJS_DeleteProperty(tls, realm, shell, key, 0) })
		}),
		Fset_prototype: vm.callback(func(tls *libc.TLS, realm uintptr, shell, prototype value) int32 {
			return vm.change(shell, func() int32 { return lib.XJS_SetPrototype(tls, realm, shell, prototype) })
		}),
		Fprevent_extensions: vm.callback(func(tls *libc.TLS, realm uintptr, shell value) int32 {
			return vm.change(shell, func() int32 { return lib.XJS_PreventExtensions(tls, realm, shell) })
		}),
	}
	lib.XJS_NewClass(vm.tls, vm.runtime, shellClass, address)

	vm.lazy.objectPrototype = lib.XJS_GetClassProto(vm.tls, vm.realm, lib.EJS_CLASS_OBJECT)
	vm.lazy.bigInt = lib.XGetProperty(vm.tls, vm.realm, lib.XJS_GetGlobalObject(vm.tls, vm.realm), lib.EJS_ATOM_BigInt)
}

// newShell returns the shell of vm.lazy.built[place].
func (vm *VM) newShell(place int) value {
	var shell value
	if last := len(vm.lazy.spare) - 1; last >= 0 {
		shell, vm.lazy.spare = object(vm.lazy.spare[last]), vm.lazy.spare[:last]
	} else if shell = lib.XJS_NewObjectProtoClass(vm.tls, vm.realm, vm.lazy.objectPrototype, shellClass); isException(shell) {
		return shell
	}
	at[lib.TJSObject](pointer(shell)).Fu.Fopaque = uintptr(place)
	return shell
}

// stateOf is valid only until something more is built.
func (vm *VM) stateOf(shell value) *built {
	return &vm.lazy.built[at[lib.TJSObject](pointer(shell)).Fu.Fopaque]
}

// isPristine reports that a shell has not been marked in the two ways that
// bypass its class: as the key of a weak collection, or with a private field.
func isPristine(shell value) bool {
	return at[lib.TJSObject](pointer(shell)).Fweakref_count == 0 && shapeOf(shell).Fprop_count == 0
}

// search looks for key on the tape, and returns its node or -1. It is not ok if
// a plain object has to be asked instead.
func (vm *VM) search(shell value, key uint32) (node int, ok bool) {
	state := vm.stateOf(shell)
	if state.reads++; state.reads > maxSearches || state.twin != 0 || key&integerAtom != 0 {
		return -1, false
	}
	text := vm.nameOf(key)
	if text.Ftag != lib.EJS_TAG_STRING {
		return -1, true
	}
	name, ok := asciiOf(text)
	if !ok {
		return -1, false // the engine has it in Latin-1 or UTF-16, the tape in UTF-8
	}
	return vm.find(int(state.node), name), true
}

func (vm *VM) get(tls *libc.TLS, realm uintptr, shell value, key uint32, receiver value) value {
	switch node, ok := vm.search(shell, key); {
	case node >= 0:
		return vm.build(node)
	case ok:
		return lib.XJS_GetPropertyInternal(tls, realm, vm.lazy.objectPrototype, key, receiver, 0)
	case vm.becomePlain(shell):
		return lib.XJS_GetPropertyInternal(tls, realm, shell, key, receiver, 0)
	default:
		return exception
	}
}

// getOwn and ownKeys ask a twin, and must not make the shell plain: the engine
// calls them between counting an object's properties and copying them.
func (vm *VM) getOwn(tls *libc.TLS, realm, descriptor uintptr, shell value, key uint32) int32 {
	switch node, ok := vm.search(shell, key); {
	case ok && node < 0:
		return 0
	case ok && descriptor == 0:
		return 1
	}
	twin := vm.twinOf(shell)
	if isException(twin) {
		return -1
	}
	return lib.XJS_GetOwnProperty(tls, realm, descriptor, twin, key)
}

func (vm *VM) ownKeys(tls *libc.TLS, realm, keys, count uintptr, shell value) int32 {
	twin := vm.twinOf(shell)
	if isException(twin) {
		return -1
	}
	return lib.XJS_GetOwnPropertyNames(tls, realm, keys, count, twin, lib.MJS_GPN_STRING_MASK)
}

// twinOf lends the shell's twin.
func (vm *VM) twinOf(shell value) value {
	if twin := vm.stateOf(shell).twin; twin != 0 {
		return object(twin)
	}
	twin := lib.XJS_NewObject(vm.tls, vm.realm)
	if isException(twin) || !vm.fill(twin, int(vm.stateOf(shell).node)) {
		return exception
	}
	vm.stateOf(shell).twin = pointer(twin)
	return twin
}

func (vm *VM) change(shell value, change func() int32) int32 {
	if !vm.becomePlain(shell) {
		return -1
	}
	return change()
}

func (vm *VM) becomePlain(shell value) bool {
	state, o := *vm.stateOf(shell), at[lib.TJSObject](pointer(shell))
	o.Fclass_id, o.Fu.Fopaque = lib.EJS_CLASS_OBJECT, 0
	o.F__ccgo16 &^= isExotic
	if state.twin == 0 || !isPristine(shell) {
		return vm.fill(shell, int(state.node))
	}
	twin := at[lib.TJSObject](state.twin)
	o.Fshape, twin.Fshape = twin.Fshape, o.Fshape
	o.Fprop, twin.Fprop = twin.Fprop, o.Fprop
	return true
}
