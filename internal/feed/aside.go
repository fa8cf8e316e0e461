package feed

import (
	"context"
	"time"

	"github.com/hark/hark/internal/schedule"
)

// An aside is one call for a record that is not from the feed's partitions, but
// came from one once: a dead letter. Its methods take a nil aside for none.
type aside struct {
	topic string
	index int32
	// due is set once live records have had a turn, so that a row of asides does not starve them.
	due     bool
	started bool
	start   chan struct{}
}

// Aside runs a call as if it were for a record of a partition: with the timeout, in
// one of the feed's slots and, if records are ordered, while no other call for that
// partition is in progress. A pause does not hold it back. Only one may be asked for
// at a time.
//
// It returns the call's verdict, or else why there is none: ending waiting gives up
// the wait for its turn, and ending calling abandons the call.
func (f *Feed) Aside(waiting, calling context.Context, topic string, index int32, handle func(context.Context) error) (verdict, err error) {
	a := &aside{topic: topic, index: index, start: make(chan struct{})}
	f.locked(func() { f.aside = a })
	select {
	case <-a.start:
	case <-waiting.Done():
	}
	if err := waiting.Err(); err != nil {
		f.locked(f.endAside)
		return nil, err
	}

	c := &call{run: &run{partition: &Partition{feed: f}}, all: make([]*Task, 1)}
	c.ctx, c.cancel = context.WithDeadline(context.WithValue(calling, callKey{}, c), time.Now().Add(f.Timeout))
	defer c.cancel()
	lone := Feed{Timeout: f.Timeout, Call: func(ctx context.Context, _ *Partition, _ []*Task) error { return handle(ctx) }}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer f.locked(f.endAside)
		lone.execute(c)
	}()
	select {
	case <-ended:
		verdict = c.err
	case <-calling.Done():
	}
	if err := calling.Err(); err != nil {
		return nil, err
	}
	return verdict, nil
}

// tendAside starts the aside if it can.
func (f *Feed) tendAside() {
	a := f.aside
	a.due = a.due || !f.starting
	if a.awaitsSlot(f) && f.workers < f.Concurrency {
		a.started = true
		f.workers++
		f.calls++
		close(a.start)
	}
}

func (f *Feed) endAside() {
	if f.aside.started {
		f.workers--
		f.calls--
	}
	a := f.aside
	f.aside = nil
	for p := range f.partitions {
		if a.blocks(p) {
			p.changed() // it may have lost its turn
		}
	}
}

// blocks reports whether a partition must start no run.
func (a *aside) blocks(p *Partition) bool {
	return a != nil && a.due && p.Index == a.index && p.Topic == a.topic && p.feed.Order != schedule.Unordered
}

// awaitsSlot reports whether only the lack of a slot keeps the aside from starting.
func (a *aside) awaitsSlot(f *Feed) bool {
	if a == nil || !a.due || a.started {
		return false
	}
	for p := range f.partitions {
		if len(p.runs) > 0 && a.blocks(p) {
			return false
		}
	}
	return true
}
