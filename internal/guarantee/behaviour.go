package guarantee

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hark/hark"
)

// cause is the text of every failure that a case asks for.
const cause = "the case asked for a failure"

// A behaviour is what a case has its handler do with a record, whatever the
// handler's kind: the kind carries the call to it, and the outcome back.
type behaviour func(context.Context, call) error

func succeed(context.Context, call) error { return nil }
func fail(context.Context, call) error    { return errors.New(cause) }
func reject(context.Context, call) error  { return hark.Permanent(&outcomeError{name: "permanent"}) }

func unavailable(wait time.Duration) behaviour {
	return func(context.Context, call) error {
		return hark.Unavailable(&outcomeError{name: "unavailable", wait: wait}, wait)
	}
}

// An outcomeError repeats, for handlers that are not Go, what hark's wrappers say.
type outcomeError struct {
	name string
	wait time.Duration
}

func (*outcomeError) Error() string { return cause }

func send(topic string) behaviour {
	return func(ctx context.Context, c call) error { return c.send(ctx, topic) }
}

// hang returns only when the call is cancelled.
func hang(ctx context.Context, _ call) error {
	<-ctx.Done()
	return ctx.Err()
}

// when does b to the records that match, and succeeds with the rest.
func when(match func(call) bool, b behaviour) behaviour {
	return func(ctx context.Context, c call) error {
		if match(c) {
			return b(ctx, c)
		}
		return nil
	}
}

// firstTimes does b to each record n times, and then succeeds with it.
func firstTimes(n int, b behaviour) behaviour {
	var mu sync.Mutex
	seen := map[place]int{}
	return when(func(c call) bool {
		mu.Lock()
		defer mu.Unlock()
		seen[c.place]++
		return seen[c.place] <= n
	}, b)
}

// A latch opens once. It opens by itself when the case ends.
type latch struct {
	opened <-chan struct{}
	open   func()
}

func (s *scene) latch() latch {
	ctx, open := context.WithCancel(s.t.Context())
	return latch{opened: ctx.Done(), open: open}
}

// wait is a behaviour that succeeds when the latch opens, unless it is cancelled.
func (l latch) wait(ctx context.Context, _ call) error {
	select {
	case <-l.opened:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// until does b until the latch opens, and succeeds afterwards.
func (l latch) until(b behaviour) behaviour {
	return when(func(call) bool { return !l.isOpen() }, b)
}

func (l latch) isOpen() bool {
	select {
	case <-l.opened:
		return true
	default:
		return false
	}
}

// either does each behaviour in turn, until one fails.
func either(all ...behaviour) behaviour {
	return func(ctx context.Context, c call) error {
		for _, b := range all {
			if err := b(ctx, c); err != nil {
				return err
			}
		}
		return nil
	}
}
