package script

import (
	"context"
	"errors"
	"fmt"

	"github.com/hark/hark/internal/quickjs"
)

// memoryLimit is the most that one instance's heap may hold.
const memoryLimit = 256 << 20

var errExportsChanged = errors.New("the script's top level exported other handlers than when it first ran; export the same ones each time")

// An instance is an engine that has run a program's top level. It runs one call
// at a time, on the caller's goroutine.
type instance struct {
	program *Program
	options *Options
	vm      *quickjs.VM
	exports exports
	// runtime is what boot.ts lets Go call.
	runtime struct{ start, settle, forget, refuseKeys quickjs.Function }
	loop
}

func newInstance(ctx context.Context, p *Program, o *Options) (*instance, error) {
	in := &instance{program: p, options: o, vm: quickjs.New(memoryLimit), loop: newLoop()}
	in.begin(ctx)
	if err := in.finish(in.boot()); err != nil {
		in.close()
		return nil, fmt.Errorf("running the top level of %s: %w", p.file, err)
	}
	return in, nil
}

func (in *instance) boot() error {
	code, err := runtimeModule("./boot")
	if err != nil {
		return err
	}
	boot, err := in.vm.Load(code)
	if err != nil {
		return err
	}
	if err := in.vm.Call(boot, in.natives()); err != nil {
		return err
	}
	return in.vm.Call(in.runtime.start, in.program.code)
}

// reusable reports that the last call left nothing half done.
func (in *instance) reusable() bool { return !in.abandoned && in.vm.Halted() == nil }

func (in *instance) close() { in.vm.Close() }
