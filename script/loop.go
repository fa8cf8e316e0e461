package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hark/hark/internal/failure"
)

// A loop is what an instance's call is waiting for. Only the goroutine that runs
// the call touches it; other goroutines hand their results to its inbox.
type loop struct {
	ctx context.Context //nolint:containedctx // the engine cannot pass one to a native function
	// operations counts the sends and fetches in flight.
	operations int
	fetches    map[int]context.CancelFunc
	timers     timers
	inbox      *inbox
	// outage is the first that a send of this call met, caught or not.
	outage error
	// abandoned says that a call ended with work undone. A promise in a module's
	// variable may depend on that work, so the instance must not be used again.
	abandoned bool
}

func newLoop() loop {
	return loop{
		fetches: map[int]context.CancelFunc{},
		timers:  timers{byID: map[int]*timer{}},
		inbox:   &inbox{arrived: make(chan struct{}, 1)},
	}
}

// An event ends the operation or timer with that id.
type event struct {
	id    int
	value any
	err   error
}

// An inbox never blocks a sender, which may be the producer's only goroutine.
type inbox struct {
	mu      sync.Mutex
	events  []event
	arrived chan struct{}
}

func (b *inbox) put(e event) {
	b.mu.Lock()
	b.events = append(b.events, e)
	b.mu.Unlock()
	select {
	case b.arrived <- struct{}{}:
	default:
	}
}

func (b *inbox) take() (e event, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.events) == 0 {
		return e, false
	}
	e, b.events[0] = b.events[0], event{}
	b.events = b.events[1:]
	return e, true
}

// startOperation returns the function that ends it, for any goroutine to call once.
func (l *loop) startOperation(id int) func(any, error) {
	l.operations++
	inbox := l.inbox
	return func(value any, err error) { inbox.put(event{id, value, err}) }
}

func (l *loop) noteSendFailure(err error) {
	if err == nil || l.outage != nil {
		return
	}
	if kind, _ := failure.Classify(err); kind == failure.Unavailable {
		l.outage = err
	}
}

func (in *instance) begin(ctx context.Context) {
	in.ctx, in.outage = ctx, nil
	in.vm.Begin(ctx)
}

var errNeverSettles = errors.New("the script returned a promise that can never settle: no timer, fetch or send is left to resolve it")

// finish runs the loop until all that the call started has settled, and returns
// its first failure, which may be the one passed in.
//
// A call that has failed still waits for its sends and fetches, so that they
// cannot overtake its retry. It does not wait for timers, which it may have
// meant to clear.
func (in *instance) finish(err error) error {
	for {
		err = cmp.Or(err, in.vm.RunJobs())
		if in.vm.Halted() != nil {
			break
		}
		if in.operations == 0 {
			if err == nil && (in.timers.holding == 0 || !in.vm.Waiting()) {
				// No sooner: the handler may have yet to await the promise.
				err = in.vm.Unhandled()
			}
			if err != nil || in.timers.holding == 0 {
				break
			}
		}
		e, ok := in.next()
		if !ok {
			err = cmp.Or(err, fmt.Errorf("the script was still waiting for %s: %w", in.awaited(), context.Cause(in.ctx)))
			break
		}
		err = cmp.Or(err, in.vm.Call(in.runtime.settle, e.id, e.err, e.value))
	}
	if err == nil && in.vm.Waiting() {
		err = errNeverSettles
	}
	in.end()
	return err
}

func (in *instance) end() {
	if in.operations > 0 || in.timers.holding > 0 || in.vm.Waiting() {
		in.abandoned = true
		for _, cancel := range in.fetches {
			cancel()
		}
	} else if len(in.timers.byID) > 0 {
		in.timers = timers{byID: map[int]*timer{}}
		in.abandoned = in.vm.Call(in.runtime.forget) != nil
	}
	in.vm.End()
	in.ctx = nil
}

func (l *loop) awaited() string {
	switch {
	case len(l.fetches) > 0:
		return "a fetch"
	case l.operations > 0:
		return "a send"
	default:
		return "a timer"
	}
}

// next waits for an event. It is not ok once the context has ended, so a script
// never sees, and cannot swallow, the errors that cancellation causes.
func (l *loop) next() (event, bool) {
	for {
		e, arrived := l.inbox.take()
		if l.ctx.Err() != nil {
			return event{}, false
		}
		if arrived {
			l.operations--
			if l.fetches[e.id] == nil {
				l.noteSendFailure(e.err)
			}
			delete(l.fetches, e.id)
			return e, true
		}
		var alarm <-chan time.Time
		if len(l.timers.queue) > 0 {
			first := l.timers.queue[0]
			wait := time.Until(first.due)
			if wait <= 0 {
				l.timers.clear(first.id)
				return event{id: first.id}, true
			}
			alarm = time.After(wait)
		}
		select {
		case <-l.inbox.arrived:
		case <-alarm:
		case <-l.ctx.Done():
		}
	}
}
