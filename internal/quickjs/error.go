package quickjs

import (
	"time"

	lib "modernc.org/libquickjs"

	"github.com/hark/hark/internal/failure"
)

// A ThrownError is something that a script threw, or rejected a promise with.
type ThrownError struct {
	// Summary is one line for a log, and Message is the error's message alone.
	Summary, Message string
	// Trace is the stack trace.
	Trace string
}

func (e *ThrownError) Error() string { return e.Summary }

// Stack returns the stack trace, for status to show.
func (e *ThrownError) Stack() string { return e.Trace }

// TranslateErrors names the script's functions that carry errors, with their
// [failure.Kind], across the boundary:
//
//	make(message, kind, waitMilliseconds): Error
//	describe(thrown): [summary, message, trace, kind, waitMilliseconds]
//
// Until then, an error crosses as text.
func (vm *VM) TranslateErrors(makeError, describe Function) {
	vm.makeError, vm.describeError = makeError, describe
}

func (vm *VM) fromError(err error) value {
	if !vm.makeError.Exists() {
		return vm.toJS(err.Error())
	}
	kind, wait := failure.Classify(err)
	return vm.invoke(vm.makeError, err.Error(), int(kind), int(wait.Milliseconds()))
}

// caught takes the exception that the engine has pending.
func (vm *VM) caught() error { return vm.toError(lib.XJS_GetException(vm.tls, vm.realm)) }

// toError describes and frees what was thrown.
func (vm *VM) toError(thrown value) error {
	if vm.halted != nil {
		return vm.halted
	}
	defer vm.free(thrown)
	if vm.describeError.Exists() {
		if description := vm.apply(object(vm.describeError.object), dup(thrown)); !isException(description) {
			parts := vm.toArgs([]value{description}).List(0)
			vm.free(description)
			e := &ThrownError{Summary: parts.String(0), Message: parts.String(1), Trace: parts.String(2)}
			if kind := failure.Kind(parts.Int(3)); kind != failure.Attempt {
				return failure.Mark(e, kind, time.Duration(parts.Int(4))*time.Millisecond)
			}
			return e
		}
		vm.free(lib.XJS_GetException(vm.tls, vm.realm))
	}
	e := &ThrownError{Summary: string(vm.utf8Of(thrown))}
	if e.Summary == "" {
		e.Summary = "the script threw something that cannot be described"
	}
	if e.Message = e.Summary; thrown.Ftag == lib.EJS_TAG_OBJECT && classOf(thrown) == lib.EJS_CLASS_ERROR {
		stack := lib.XGetProperty(vm.tls, vm.realm, thrown, lib.EJS_ATOM_stack)
		e.Trace = string(vm.utf8Of(stack))
		vm.free(stack)
	}
	return e
}
