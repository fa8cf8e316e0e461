package hark

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hark/hark/status"
)

var errListenerStopped = errors.New("the listener is stopping")

// ReplayOptions says which dead letters [Runtime.Replay] runs. The zero value is all of them.
type ReplayOptions struct {
	// From and Until bound when a record was dead-lettered. Until is exclusive.
	From, Until time.Time
	// Error is text that the letter's error must contain.
	Error string
	// Rate is the most calls a second. The listener's own rate applies too.
	Rate float64
	// DryRun only reports what matches: it calls nothing and writes nothing.
	DryRun bool
	// Progress, if set, is called after each record, and before each wait.
	Progress func(status.Replay)
}

func (o *ReplayOptions) check() error {
	switch {
	case math.IsNaN(o.Rate) || o.Rate < 0:
		return errors.New("a replay's rate must be a positive number")
	case !o.Until.IsZero() && !o.From.Before(o.Until):
		return fmt.Errorf("no letter can match: from (%s) is not before until (%s)", o.From.Format(time.RFC3339), o.Until.Format(time.RFC3339))
	}
	return nil
}

// Replay gives a listener's dead letters to its handler again, up to the end of the
// topic as it is now. Each has its original coordinates, and [Record.Replayed] set.
//
// Letters run one at a time, within the listener's concurrency and never beside a
// live record that they are ordered with, even during a pause. One that fails again
// is dead-lettered again. Progress is kept in the group "GROUP.replay", so the next
// replay runs only what this one left, because of a filter or because ctx ended.
func (rt *Runtime) Replay(ctx context.Context, name string, options ReplayOptions) (status.Replay, error) {
	if err := options.check(); err != nil {
		return status.Replay{}, err
	}
	l, err := rt.find(name)
	if err != nil {
		return status.Replay{}, err
	}
	if l.DeadLetter == "" {
		return status.Replay{}, fmt.Errorf("listener %q has no dead-letter topic, so there is nothing to replay", name)
	}
	r := &replaying{ReplayOptions: options, rt: rt, l: l}
	release, err := rt.claimReplay(ctx, l, func() { r.reportWait("an interrupted replay is ending its last call") })
	if err != nil {
		return status.Replay{}, err
	}
	defer release()

	// As in a drain, an interruption starts no call, and lets the one in progress end.
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	working, abandon := context.WithCancel(rt.patience)
	defer abandon()
	go func() {
		select {
		case <-l.stopped:
			interrupt(errListenerStopped)
			_ = sleep(working, rt.config.Grace/2)
			abandon()
		case <-working.Done():
		}
	}()

	r.working = working
	if err = r.run(ctx); err != nil && ctx.Err() != nil {
		err = fmt.Errorf("the replay was interrupted, and the next goes on from here: %w", context.Cause(ctx))
	}
	if !options.DryRun {
		l.feed.Logger.Info("a replay has ended", "replayed", r.status.Replayed, "failed", r.status.Failed, "left", r.status.Left, "complete", err == nil)
	}
	return r.status, err
}

// A replayClaim keeps a second replay from running the same letters.
type replayClaim struct {
	interrupted <-chan struct{}
	ended       chan struct{}
}

// claimReplay waits for an earlier replay that is only winding down, and says so first.
func (rt *Runtime) claimReplay(ctx context.Context, l *listening, sayWaiting func()) (release func(), err error) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	for {
		i := slices.IndexFunc(rt.listeners, func(other *listening) bool {
			return other.replay != nil && other.Group == l.Group && other.DeadLetter == l.DeadLetter
		})
		if i < 0 {
			break
		}
		earlier := rt.listeners[i].replay
		if !isClosed(earlier.interrupted) || ctx.Err() != nil {
			return nil, fmt.Errorf("listener %q is replaying %s already; wait for that, or interrupt it", rt.listeners[i].Name, l.DeadLetter)
		}
		rt.mu.Unlock()
		sayWaiting()
		select {
		case <-earlier.ended:
		case <-ctx.Done():
		}
		rt.mu.Lock()
	}
	if l.Disabled || l.stopping() || !rt.gateOpen() {
		return nil, fmt.Errorf("listener %q is not running", l.Name)
	}
	l.replay = &replayClaim{interrupted: ctx.Done(), ended: make(chan struct{})}
	return func() {
		rt.mu.Lock()
		defer rt.mu.Unlock()
		close(l.replay.ended)
		l.replay = nil
	}, nil
}

// awaitReplay waits for the replay of a stopping listener, if there is one.
func (rt *Runtime) awaitReplay(l *listening) {
	rt.mu.Lock()
	claim := l.replay
	rt.mu.Unlock()
	if claim != nil {
		<-claim.ended
	}
}
