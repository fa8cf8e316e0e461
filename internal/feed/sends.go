package feed

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"
)

type callKey struct{}

// sends tracks what a call has sent, as its record is not finished before the
// broker has acknowledged all of it.
type sends struct {
	used    atomic.Bool
	pending atomic.Int32

	mu    sync.Mutex
	err   error
	ended chan struct{}
}

// Caller returns the feed whose handler was given ctx, or nil.
func Caller(ctx context.Context) *Feed {
	if c, ok := ctx.Value(callKey{}).(*call); ok {
		return c.partition.feed
	}
	return nil
}

// BeginSend makes the call that was given ctx, if any, wait for a send. The
// function that it returns ends the send; an error given to it fails the call.
func BeginSend(ctx context.Context) (end func(error)) {
	c, ok := ctx.Value(callKey{}).(*call)
	if !ok || c.ctx.Err() != nil {
		return func(error) {}
	}
	s, began := &c.sends, time.Now()
	s.used.Store(true)
	s.pending.Add(1)
	return func(err error) {
		if c.ctx.Err() != nil {
			return // it stays pending, to show that the broker used up the call's time
		}
		if time.Since(began) > c.partition.feed.Timeout/2 {
			c.excused.Store(true)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.err = cmp.Or(s.err, err)
		if s.pending.Add(-1) == 0 && s.ended != nil {
			close(s.ended)
			s.ended = nil
		}
	}
}

// await waits for all sends, and returns the outcome of a call whose handler returned err.
func (s *sends) await(ctx context.Context, err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.pending.Load() > 0 && ctx.Err() == nil {
		ended := make(chan struct{})
		s.ended = ended
		s.mu.Unlock()
		select {
		case <-ended:
		case <-ctx.Done():
		}
		s.mu.Lock()
	}
	if err != nil {
		return err
	}
	return cmp.Or(s.err, ctx.Err())
}
