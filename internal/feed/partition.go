package feed

import (
	"context"
	"math"
	"time"

	"github.com/hark/hark/internal/ledger"
	"github.com/hark/hark/internal/schedule"
)

// Origin describes a partition to open.
type Origin struct {
	Topic string
	Index int32
	From  ledger.Checkpoint
	// Until and Shortened are for [status.Range].
	Until     int64
	Shortened bool
	// Committed is the offset that the group has committed, or -1.
	Committed int64
	// Anchor holds all fetching back until a commit has been acknowledged.
	Anchor bool
	// Owned reports whether the partition is sure to be ours still. Once it is
	// not, no run starts, and the partition is about to be closed.
	Owned func(now time.Time) bool
	// OnRoom says that the partition wants records again, and OnDue that it
	// waits for a commit. They run under the feed's lock and must not block.
	OnRoom, OnDue func()
}

// A Partition is one partition of a feed, from its assignment until its revocation.
type Partition struct {
	Origin
	feed   *Feed
	ctx    context.Context // ends when the partition closes
	cancel context.CancelFunc

	ledger   *ledger.Ledger
	queue    *schedule.Queue
	runs     map[*run]struct{}
	held     map[int64]*hold // by the offset of the first task
	lastHeld int64           // the highest offset that has been held

	next          int64 // the first offset that has not been added
	logStart, end int64
	charged       int64 // what it has taken from the memory budget
	trimmed       bool  // it has dropped records, and not been given more since
	starved       bool  // it has refused records, and owes a call of OnRoom

	running     int // tasks in runs
	uncommitted int // tasks finished since the last acknowledged commit
	letters     int // dead letters on their way

	hasTurn bool
	refusal string    // why the next task may not start, until an earlier one moves
	fillBy  time.Time // when a short batch has waited long enough
	filling bool      // a timer is set for that

	drained chan struct{} // set once draining; closed when nothing is in progress
	idle    bool          // drained has been closed
	closed  bool
}

// Open adds a partition to the feed.
func (f *Feed) Open(o Origin) *Partition {
	p := &Partition{
		Origin: o, feed: f,
		ledger: ledger.New(o.From), queue: schedule.NewQueue(f.Order),
		runs: map[*run]struct{}{}, held: map[int64]*hold{},
		next: o.From.Offset, logStart: -1, end: -1,
	}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	f.Memory.enrol(p, true)
	f.locked(func() { f.partitions[p] = struct{}{} })
	return p
}

// changed acts on a partition's new state. Whatever changes it calls this before unlocking.
func (p *Partition) changed() {
	if p.closed {
		return
	}
	p.charge(p.bytes())
	if p.drained != nil {
		if !p.idle && len(p.runs) == 0 && p.letters == 0 {
			p.idle = true
			close(p.drained)
		}
		return
	}
	if p.starved && p.room() > 0 {
		p.starved = false
		p.OnRoom()
	}
	if p.allowance() <= 0 {
		if p.uncommitted > 0 {
			p.OnDue()
		}
		return
	}
	if !p.hasTurn && p.refusal == "" && p.queue.Ready() {
		p.hasTurn = true
		p.feed.turns = append(p.feed.turns, p)
	}
}

// allowance returns how many more tasks may start before the next commit.
func (p *Partition) allowance() int {
	if p.feed.MaxUncommitted == 0 {
		return math.MaxInt
	}
	return p.feed.MaxUncommitted - p.running - p.uncommitted
}

// finish records that tasks are done with: handled, dead-lettered or skipped.
// Nothing else passes a record's offset to the ledger.
func (p *Partition) finish(tasks []*Task) {
	var stretch ledger.Range
	for _, t := range tasks {
		if t.Offset != stretch.To {
			p.ledger.Finish(stretch)
			stretch.From = t.Offset
		}
		stretch.To = t.End
		if len(p.held) > 0 {
			delete(p.held, t.Offset)
		}
		p.queue.Finish(t)
	}
	p.ledger.Finish(stretch)
	p.uncommitted += len(tasks)
	p.refusal = ""
}

// giveBack makes tasks that did not finish wait for their next turn.
func (p *Partition) giveBack(tasks []*Task) {
	for _, t := range tasks {
		p.queue.Return(t)
	}
	p.refusal = ""
}

// Progress is a checkpoint on its way to being committed.
type Progress struct {
	ledger.Checkpoint
	tasks int
}

// Progress returns what a commit should hold now.
func (p *Partition) Progress() (progress Progress) {
	p.feed.locked(func() {
		for r := range p.runs {
			r.harvest()
		}
		p.changed()
		progress = Progress{p.ledger.Checkpoint(), p.uncommitted}
	})
	return progress
}

// Acknowledge records that a commit has succeeded. Commits must not overlap.
func (p *Partition) Acknowledge(progress Progress) {
	p.feed.locked(func() {
		p.Committed, p.Anchor = progress.Offset, false
		p.uncommitted -= progress.tasks
		p.changed()
	})
}

// Placed reports whether the partition is being read from a position that will last.
func (p *Partition) Placed() bool {
	p.feed.mu.Lock()
	defer p.feed.mu.Unlock()
	return !p.Anchor && p.drained == nil
}

// Drain starts no more calls. The channel closes when the calls and dead letters
// in progress have ended.
func (p *Partition) Drain() (drained <-chan struct{}) {
	p.feed.locked(func() {
		if p.drained == nil {
			p.drained = make(chan struct{})
		}
		for r := range p.runs {
			r.cut()
		}
		p.changed()
		drained = p.drained
	})
	return drained
}

// Close cancels the calls in progress, ignores their results, and gives the
// memory back. [Partition.Progress] is final from then on.
func (p *Partition) Close() {
	p.Drain()
	f := p.feed
	f.locked(func() {
		if p.closed {
			return
		}
		p.closed = true
		p.cancel()
		for r := range p.runs {
			r.cancel()
		}
		for _, h := range p.held {
			h.stopTimer()
		}
		f.limit.forget(func(h *hold) bool { return h.partition == p })
		if !p.idle {
			close(p.drained)
		}
		p.runs, p.held, p.queue = nil, nil, schedule.NewQueue(f.Order)
		p.charge(0)
		delete(f.partitions, p)
	})
	f.Memory.enrol(p, false)
}
