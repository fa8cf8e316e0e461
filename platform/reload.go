package platform

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hark/hark/script"
)

// Reload reads the folder again. Each running script is replaced in place, so its
// listener stays in its group: calls in progress end on the old version, and later
// ones get the new. Listeners that were added, removed or given other keys are
// started, stopped or restarted, and so is one whose script changed to or from
// onBatch. Startup scripts do not run again.
//
// If anything in the folder fails to load, nothing changes. A script whose top
// level fails leaves its own listener as it was.
func (a *App) Reload(ctx context.Context) error {
	a.reloading.Lock()
	defer a.reloading.Unlock()
	next, err := Load(a.folder.Dir, a.folder.options)
	if err != nil {
		return err
	}
	a.formats.forget()
	if !sameTopLevel(a.folder, next) {
		a.options.Logger.Warn("only listeners and scripts are reloaded; restart to apply the other changes to " + ConfigFile)
	}

	a.mu.Lock()
	before := a.declared
	dynamic := slices.Collect(maps.Values(a.dynamic))
	a.mu.Unlock()
	programs := make([]*script.Program, len(dynamic))
	for i, r := range dynamic {
		l := r.ListenerConfig
		if err := next.locate(&l); err != nil {
			return err
		}
		if err := next.compile(&l); err != nil {
			return err
		}
		programs[i] = l.program
	}

	var faults []error
	for i, r := range dynamic {
		faults = append(faults, a.swap(ctx, r, programs[i]))
	}
	return errors.Join(append(faults, a.reconcile(ctx, before, next.Listeners))...)
}

func sameTopLevel(a, b *Folder) bool {
	x, y := a.Config, b.Config
	return x.Kafka.Identity() == y.Kafka.Identity() && x.Memory == y.Memory && x.Grace == y.Grace &&
		x.CommitInterval == y.CommitInterval && len(a.startup) == len(b.startup) && maps.Equal(a.configurations, b.configurations)
}

// swap replaces the script of a listener, if it is running and has one.
func (a *App) swap(ctx context.Context, r *running, program *script.Program) error {
	var s *script.Script
	a.mu.Lock()
	if r != nil && r.started && a.running[r.Name] == r {
		s = r.opened.script
	}
	a.mu.Unlock()
	if s == nil {
		return nil
	}
	return s.Swap(ctx, program)
}

// reconcile brings the folder's own listeners from one list to another. One that
// an operator has stopped stays stopped.
func (a *App) reconcile(ctx context.Context, before, after []ListenerConfig) error {
	leaving := map[string]ListenerConfig{}
	for _, l := range before {
		leaving[l.Name] = l
	}
	var (
		faults             []error
		declared, arriving []ListenerConfig
		handlers           []opened
	)
	for _, l := range after {
		old, existed := leaving[l.Name]
		a.mu.Lock()
		r := a.running[l.Name]
		a.mu.Unlock()

		var err error
		inPlace := existed && (r == nil || sameSettings(old, l))
		if inPlace {
			err = a.swap(ctx, r, l.program)
		}
		if !inPlace || errors.Is(err, script.ErrBatchChanged) {
			// Opened while the old listener still runs, which it goes on doing if this fails.
			var handler opened
			if handler, err = a.open(ctx, l); err == nil {
				declared, arriving, handlers = append(declared, l), append(arriving, l), append(handlers, handler)
				continue
			}
		}
		delete(leaving, l.Name)
		if faults = append(faults, err); err == nil {
			declared = append(declared, l)
		} else if existed {
			declared = append(declared, old)
		}
	}

	// All stops come first, since a topic may be moving from one listener to another.
	a.mu.Lock()
	defer a.mu.Unlock()
	a.declared = declared
	for name := range leaving {
		_, err := a.beginStop(a.running[name])
		faults = append(faults, err)
	}
	for i, l := range arriving {
		faults = append(faults, a.settle([]*running{a.reserve(l)}, handlers[i:], nil))
	}
	return errors.Join(faults...)
}
