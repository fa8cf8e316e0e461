// Package quickjs owns the JavaScript engine's low-level API, and every use of
// unsafe that it takes. What it exports cannot corrupt memory: data crosses as
// plain Go values or as nodes of a tape, and no caller counts references.
//
// It relies on the engine's 64-bit layout of objects, arrays and strings. Its
// tests compare the values that it builds with the engine's own, so they fail
// if an upgrade moves anything.
//
// It may import internal/tape and internal/failure.
package quickjs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"

	"github.com/hark/hark/internal/tape"
)

// A VM is one engine instance. One goroutine at a time may use it. Its work
// comes in turns: Begin, any number of calls, End.
type VM struct {
	// Tape holds the values that a [Node] refers to. End empties it.
	Tape tape.Tape

	tls     *libc.TLS
	runtime uintptr
	realm   uintptr
	heap    heap
	lazy    lazyValues
	// callbacks keeps alive the closures that only the engine points to.
	callbacks []any

	ctx context.Context //nolint:containedctx // the engine's callbacks cannot be passed one
	// halted is why no more code may run. It is never cleared.
	halted error
	// awaited are the promises that calls returned, and rejected are those that
	// were rejected and have no handler so far.
	awaited, rejected []value

	makeError, describeError Function
}

// New starts an engine whose heap may grow to limit bytes. Close must be called:
// the heap is not Go's.
func New(limit int) *VM {
	vm := &VM{tls: libc.NewTLS(), ctx: context.Background()}
	vm.runtime = vm.newRuntime(limit)
	vm.realm = lib.XJS_NewContext(vm.tls, vm.runtime)
	lib.XJS_SetInterruptHandler(vm.tls, vm.runtime, vm.callback(vm.interrupt), 0)
	lib.XJS_SetHostPromiseRejectionTracker(vm.tls, vm.runtime, vm.callback(vm.trackRejection), 0)
	vm.registerLazyClass()
	return vm
}

// Close frees the engine. It runs none of the engine's code, so it is safe
// whatever state a timeout or a panic left behind.
func (vm *VM) Close() {
	vm.freeHeap()
	vm.tls.Close()
	*vm = VM{halted: errors.New("the script engine is closed")}
}

// Halted returns why the VM runs no more code: a turn's context ended while
// code ran, the heap reached its limit, or a [HostFunc] panicked.
func (vm *VM) Halted() error { return vm.halted }

// Bytecode is a compiled script. Any number of VMs may load it.
type Bytecode struct{ data []byte }

// Compile compiles source, an expression whose value is a function. Stack
// traces call it name.
func Compile(name, source string) (Bytecode, error) {
	vm := New(1 << 30)
	defer vm.Close()
	// Otherwise every instance would hold a copy of each function's text.
	lib.XJS_SetStripInfo(vm.tls, vm.runtime, lib.MJS_STRIP_SOURCE)

	text := vm.tls.Alloc(len(source) + len(name) + 2)
	copy(bytesAt(text, len(source)+len(name)+2), source+"\x00"+name+"\x00")
	code := lib.XJS_Eval(vm.tls, vm.realm, text, size(len(source)), text+uintptr(len(source))+1, lib.MJS_EVAL_FLAG_COMPILE_ONLY)
	if isException(code) {
		return Bytecode{}, vm.caught()
	}
	length := vm.tls.Alloc(8)
	data := lib.XJS_WriteObject(vm.tls, vm.realm, length, code, lib.MJS_WRITE_OBJ_BYTECODE)
	if data == 0 {
		return Bytecode{}, vm.caught()
	}
	return Bytecode{slices.Clone(bytesAt(data, *at[int](length)))}, nil
}

// A Function is a script's function. It lives as long as its VM.
type Function struct{ object uintptr }

// Exists reports whether f is a function, and not the zero Function.
func (f Function) Exists() bool { return f.object != 0 }

// Load returns the function that code evaluates to.
func (vm *VM) Load(code Bytecode) (Function, error) {
	v := vm.evaluate(code)
	if isException(v) {
		return Function{}, vm.caught()
	}
	if lib.XJS_IsFunction(vm.tls, vm.realm, v) == 0 {
		vm.free(v)
		return Function{}, errors.New("the compiled script is not a function")
	}
	return Function{pointer(v)}, nil
}

func (vm *VM) evaluate(code Bytecode) value {
	// Not the scratch stack, which would keep a block of this size for ever.
	data := lib.Xjs_malloc(vm.tls, vm.realm, size(len(code.data)))
	if data == 0 {
		return exception
	}
	copy(bytesAt(data, len(code.data)), code.data)
	compiled := lib.XJS_ReadObject(vm.tls, vm.realm, data, size(len(code.data)), lib.MJS_READ_OBJ_BYTECODE)
	lib.Xjs_free(vm.tls, vm.realm, data)
	if isException(compiled) {
		return compiled
	}
	return lib.XJS_EvalFunction(vm.tls, vm.realm, compiled)
}

// Begin starts a turn. If ctx ends while code runs, the VM halts.
func (vm *VM) Begin(ctx context.Context) { vm.ctx = ctx }

// End finishes a turn. It forgets the turn's promises, and builds in full every
// value of the tape that the script has kept.
func (vm *VM) End() {
	vm.ctx = context.Background()
	if vm.halted != nil {
		return
	}
	for _, promise := range vm.awaited {
		vm.free(promise)
	}
	for _, promise := range vm.rejected {
		vm.free(promise)
	}
	vm.awaited, vm.rejected = vm.awaited[:0], vm.rejected[:0]
	vm.releaseTape()
}

// Call calls f with arguments of the types that a [HostFunc] may return. A
// promise that f returns is watched until End: see [VM.RunJobs] and [VM.Waiting].
func (vm *VM) Call(f Function, args ...any) error {
	if vm.halted != nil {
		return vm.halted
	}
	return vm.watch(vm.invoke(f, args...))
}

// CallNode is Call with one argument, for the path that every record takes.
func (vm *VM) CallNode(f Function, arg Node) error {
	if vm.halted != nil {
		return vm.halted
	}
	return vm.watch(vm.apply(object(f.object), vm.build(int(arg))))
}

func (vm *VM) invoke(f Function, args ...any) value {
	values := make([]value, len(args))
	for i, arg := range args {
		values[i] = vm.toJS(arg)
	}
	return vm.apply(object(f.object), values...)
}

// apply calls f and frees the arguments.
func (vm *VM) apply(f value, args ...value) value {
	result := exception
	if !slices.ContainsFunc(args, isException) {
		argv := vm.tls.Alloc(valueSize * (len(args) + 1))
		copy(valuesAt(argv, len(args)), args)
		result = lib.XJS_Call(vm.tls, vm.realm, f, undefined, int32(len(args)), argv)
		vm.tls.Free(valueSize * (len(args) + 1))
	}
	for _, arg := range args {
		vm.free(arg)
	}
	return result
}

func (vm *VM) watch(result value) error {
	if result.Ftag == lib.EJS_TAG_OBJECT && classOf(result) != lib.EJS_CLASS_PROMISE {
		result = vm.promiseOf(result) // a library's own kind of promise may yet fail
	}
	switch {
	case isException(result):
		return vm.caught()
	case result.Ftag == lib.EJS_TAG_OBJECT:
		vm.awaited = append(vm.awaited, result)
	default:
		vm.free(result)
	}
	return vm.halted
}

func (vm *VM) promiseOf(v value) value {
	resolvers := vm.tls.Alloc(2 * valueSize)
	defer vm.tls.Free(2 * valueSize)
	promise := lib.XJS_NewPromiseCapability(vm.tls, vm.realm, resolvers)
	if isException(promise) {
		return promise
	}
	pair := valuesAt(resolvers, 2)
	vm.free(vm.apply(pair[0], v))
	vm.free(pair[0])
	vm.free(pair[1])
	return promise
}

// RunJobs runs promise reactions until none is left. It returns the failure of
// a job, or of a promise that a call returned, once.
func (vm *VM) RunJobs() error {
	var first error
	for vm.halted == nil && lib.XJS_IsJobPending(vm.tls, vm.runtime) != 0 {
		if lib.XJS_ExecutePendingJob(vm.tls, vm.runtime, 0) < 0 {
			if err := vm.caught(); first == nil {
				first = err
			}
		}
	}
	if vm.halted != nil {
		return vm.halted
	}
	pending := vm.awaited[:0]
	for _, promise := range vm.awaited {
		state := lib.XJS_PromiseState(vm.tls, vm.realm, promise)
		if state == lib.EJS_PROMISE_PENDING {
			pending = append(pending, promise)
			continue
		}
		if state == lib.EJS_PROMISE_REJECTED && first == nil {
			first = vm.toError(lib.XJS_PromiseResult(vm.tls, vm.realm, promise))
		}
		vm.free(promise)
	}
	vm.awaited = pending
	return first
}

// Waiting reports whether, at the last RunJobs, a promise that a call returned
// had yet to settle.
func (vm *VM) Waiting() bool { return len(vm.awaited) > 0 }

// Unhandled returns the turn's first rejection that nothing has handled.
func (vm *VM) Unhandled() error {
	if vm.halted != nil || len(vm.rejected) == 0 {
		return vm.halted
	}
	return vm.toError(lib.XJS_PromiseResult(vm.tls, vm.realm, vm.rejected[0]))
}

func (vm *VM) trackRejection(_ *libc.TLS, _ uintptr, promise, _ value, handled int32, _ uintptr) {
	if handled == 0 {
		vm.rejected = append(vm.rejected, dup(promise))
		return
	}
	// From the end, where a promise that is handled at once lies.
	for i, p := range slices.Backward(vm.rejected) {
		if pointer(p) == pointer(promise) {
			vm.rejected = slices.Delete(vm.rejected, i, i+1)
			vm.free(p)
			return
		}
	}
}

// Poll halts the VM if the turn's context has ended. The engine polls every few
// thousand steps, so a turn needs no timer and no second goroutine. A [HostFunc]
// that has waited may poll too.
func (vm *VM) Poll() {
	if vm.halted != nil || vm.ctx.Err() != nil {
		vm.halt(fmt.Errorf("the script was still running: %w", context.Cause(vm.ctx)))
	}
}

func (vm *VM) interrupt(*libc.TLS, uintptr, uintptr) int32 {
	if vm.Poll(); vm.halted != nil {
		return 1
	}
	return 0
}

// halt makes the engine poll at every step from now on. One interrupt is not
// enough: an async function turns it into a rejection, and its caller goes on.
func (vm *VM) halt(reason error) {
	if vm.halted == nil {
		vm.halted = reason
	}
	if vm.realm != 0 {
		at[lib.TJSContext](vm.realm).Finterrupt_counter = 0
	}
}
