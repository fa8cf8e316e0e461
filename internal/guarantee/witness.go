package guarantee

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// A place is where a record is stored.
type place struct {
	topic     string
	partition int32
	offset    int64
}

func (p place) String() string { return fmt.Sprintf("%s/%d@%d", p.topic, p.partition, p.offset) }

// A call is one record given to a handler. A batch is several that began together.
type call struct {
	place
	key     string
	size    int // of the value
	attempt int // 0 where the handler is not told
	batch   int // how many records came in this invocation
	by      *process
	// send sends a record through Hark, as this kind of handler does.
	send func(ctx context.Context, topic string) error
	at   time.Time
	// began and ended are readings of the witness's clock. ended is 0 while it runs.
	began, ended int
	err          error
}

func (c call) succeeded() bool { return c.ended != 0 && c.err == nil }
func (c call) failed() bool    { return c.err != nil }
func (c call) running() bool   { return c.ended == 0 }
func (c call) alone() bool     { return c.batch == 1 }

// A commit is one partition of a commit request, as seen on the wire.
type commit struct {
	place
	note string
	sent int // a reading of the witness's clock
}

// A witness keeps every call and commit of one case in one order of events.
type witness struct {
	mu      sync.Mutex
	clock   int
	calls   []call
	commits []commit
	active  int
	peak    int // the most invocations at once
}

// invoke is the body of every handler: it does to each record what b says, and
// stops at the first error.
func (w *witness) invoke(ctx context.Context, b behaviour, records []call) (err error) {
	w.mu.Lock()
	w.clock++
	w.active++
	w.peak = max(w.peak, w.active)
	for i := range records {
		records[i].began, records[i].at, records[i].batch = w.clock, time.Now(), len(records)
	}
	first := len(w.calls)
	w.calls = append(w.calls, records...)
	w.mu.Unlock()

	outcome := errors.New("panicked")
	defer func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.clock++
		w.active--
		for i := range records {
			w.calls[first+i].ended, w.calls[first+i].err = w.clock, outcome
		}
	}()
	for _, c := range records {
		if err = b(ctx, c); err != nil {
			break
		}
	}
	outcome = errors.Join(err, ctx.Err()) // a late success is no success
	return err
}

func (w *witness) sawCommit(at place, note string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.clock++
	w.commits = append(w.commits, commit{place: at, note: note, sent: w.clock})
}

// find returns the calls that pass every filter, in the order that they began.
func (w *witness) find(filters ...func(call) bool) []call {
	w.mu.Lock()
	defer w.mu.Unlock()
	var found []call
	for _, c := range w.calls {
		if !slices.ContainsFunc(filters, func(passes func(call) bool) bool { return !passes(c) }) {
			found = append(found, c)
		}
	}
	return found
}

func (w *witness) sentCommits() []commit {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.commits)
}

func (w *witness) mostAtOnce() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.peak
}

// at picks the calls for these offsets of partition 0.
func at(offsets ...int64) func(call) bool {
	return func(c call) bool { return c.partition == 0 && slices.Contains(offsets, c.offset) }
}

func in(partition int32) func(call) bool {
	return func(c call) bool { return c.partition == partition }
}

func on(topic string) func(call) bool { return func(c call) bool { return c.topic == topic } }
func by(p *process) func(call) bool   { return func(c call) bool { return c.by == p } }

func offsetsOf(calls []call) []int64 {
	offsets := make([]int64, len(calls))
	for i, c := range calls {
		offsets[i] = c.offset
	}
	return offsets
}
