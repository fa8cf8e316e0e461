package feed

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hark/hark/internal/ledger"
)

// A run is tasks of one partition that one goroutine works through without the
// lock. Its cursor lets others see how far it is, and take the rest away.
type run struct {
	partition *Partition
	tasks     []*Task // shortened by cut
	harvested int     // tasks[:harvested] are finished
	// cursor counts the tasks that have been started, and so says that all but
	// the last of those have succeeded. It is -1 once the run is cut. A batch
	// starts all its tasks at once, and so is cut from the start.
	cursor atomic.Int32
	cancel context.CancelFunc
}

// take starts a run of at most n tasks from the partition whose turn it is, or
// returns nil. It may reuse the memory of spare.
func (f *Feed) take(n int, spare []*Task, now time.Time) *run {
	for len(f.turns) > 0 {
		p := f.turns[0]
		f.turns[0] = nil
		f.turns, p.hasTurn = f.turns[1:], false
		if p.drained != nil || !p.Owned(now) || f.aside.blocks(p) || p.awaitsBatch(n, now) {
			continue
		}
		tasks := p.queue.Take(spare[:0], max(min(n, p.allowance()), 0), p.admit)
		p.running += len(tasks)
		p.changed()
		if len(tasks) == 0 {
			continue
		}
		r := &run{partition: p, tasks: tasks}
		r.cursor.Store(1)
		if f.BatchSize > 0 {
			r.cursor.Store(-1)
			slices.SortFunc(tasks, func(a, b *Task) int { return cmp.Compare(a.Offset, b.Offset) })
		}
		p.runs[r] = struct{}{}
		return r
	}
	return nil
}

// admit decides whether a task may start. One that fails takes more memory than it
// did waiting, so in an outage only so many are tried.
func (p *Partition) admit(t *Task) bool {
	switch {
	case len(p.held) > 0 && t.Offset > p.lastHeld && p.heldBytes() > p.feed.Memory.share.Load()/2:
		p.refusal = "its share of memory is full of held records"
	case !p.ledger.Start(ledger.Range{From: t.Offset, To: t.End}):
		p.refusal = "the progress note is full; an earlier record must finish first"
	default:
		return true
	}
	return false
}

// awaitsBatch reports whether a short batch should wait for more records. If so,
// the partition gets another turn when they come or the wait is over.
func (p *Partition) awaitsBatch(n int, now time.Time) bool {
	if p.queue.Idle() >= min(n, p.allowance()) || !now.Before(p.fillBy) {
		return false
	}
	if !p.filling {
		p.filling = true
		time.AfterFunc(p.fillBy.Sub(now), func() {
			p.feed.locked(func() {
				p.filling = false
				p.changed()
			})
		})
	}
	return true
}

// advance claims task i, after task i-1 has succeeded. It fails if the run has
// been cut. It alone needs no lock.
func (r *run) advance(i int) bool { return r.cursor.CompareAndSwap(int32(i), int32(i+1)) }

// harvest finishes the tasks that are known to have succeeded.
func (r *run) harvest() {
	if started := int(r.cursor.Load()); started > 0 {
		r.succeed(started - 1)
	}
}

// cut gives the unstarted tasks back, so that they do not wait behind a slow call.
func (r *run) cut() {
	started := int(r.cursor.Swap(-1))
	if started < 0 {
		return
	}
	r.succeed(started - 1)
	r.release(len(r.tasks) - started)
	r.partition.giveBack(r.tasks[started:])
	r.tasks = r.tasks[:started]
}

// current returns the tasks of the last call of a run that has been cut.
func (r *run) current() []*Task { return r.tasks[r.harvested:] }

// succeed finishes the tasks before index end.
func (r *run) succeed(end int) {
	n := end - r.harvested
	if n == 0 {
		return
	}
	p := r.partition
	r.release(n)
	p.finish(r.tasks[r.harvested:end])
	r.harvested = end
	p.feed.totals.Handled += int64(n)
	p.feed.succeeded()
}

// release says that n tasks are no longer running.
func (r *run) release(n int) {
	r.partition.running -= n
	r.partition.ledger.Release(n)
	r.partition.refusal = ""
}
