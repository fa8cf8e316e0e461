package feed

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hark/hark/internal/failure"
)

// A hold is a record that has failed, from its first failure until it is
// finished. While it waits, its tasks stay taken, which blocks their lane.
type hold struct {
	partition *Partition
	tasks     []*Task // one, or a batch that found something unavailable
	err       error
	since     time.Time
	waits     int // in a row that used no attempt
	skip      skip

	// waiting says that no call or dead letter is in progress or queued.
	waiting bool
	retryAt time.Time
	timer   *time.Timer
}

// hold returns the hold of tasks, which it makes if this is their first failure.
func (p *Partition) hold(tasks []*Task, err error) *hold {
	h := p.held[tasks[0].Offset]
	if h == nil {
		h = &hold{partition: p, since: time.Now()}
		p.held[tasks[0].Offset] = h
		p.lastHeld = max(p.lastHeld, tasks[len(tasks)-1].Offset)
	}
	h.tasks, h.err = slices.Clone(tasks), err
	return h
}

// fail decides what becomes of the tasks of a failed call.
func (p *Partition) fail(tasks []*Task, err error) {
	f := p.feed
	kind, wait := failure.Classify(err)
	h := p.hold(tasks, err)
	t := tasks[0]
	p.fillBy = time.Time{} // what runs again has waited for its batch already
	switch {
	case h.skip != notSkipped:
		h.applySkip()
	case kind == failure.Unavailable:
		f.totals.Outages++
		t.Alone = t.Alone || len(tasks) == 1
		if h.waits++; wait <= 0 {
			wait = f.Backoff.After(h.waits, rand.Float64())
		}
		p.report(h, "something is unavailable; waiting", "retry_in", wait)
		h.after(wait, h.retry)
	case len(tasks) > 1:
		p.report(h, "a batch failed; running its records singly", "records", len(tasks))
		for _, t := range tasks {
			t.Alone = true
		}
		delete(p.held, t.Offset)
		p.giveBack(tasks)
	case kind != failure.Permanent && f.atLimit():
		t.Alone = true
		p.report(h, "a record failed at the dead-letter limit; holding it")
		f.limit.park(h)
	default:
		p.failAttempt(h, kind)
	}
}

func (p *Partition) failAttempt(h *hold, kind failure.Kind) {
	f, t := p.feed, h.tasks[0]
	f.totals.Failures++
	t.Attempts++
	t.Alone, h.waits = true, 0
	hopeless := kind != failure.Attempt
	if f.DeadLetter != nil && (hopeless || int(t.Attempts) >= f.Attempts) {
		p.report(h, "a record failed; dead-lettering it")
		if kind != failure.Permanent {
			f.countLetter()
		}
		h.deadLetter(h.err)
		return
	}
	failures := int(t.Attempts)
	if hopeless {
		failures = math.MaxInt32
	}
	wait := f.Backoff.After(failures, rand.Float64())
	p.report(h, "a record failed; retrying it", "retry_in", wait)
	h.after(wait, h.retry)
}

// after makes the hold wait, and then calls do under the lock.
func (h *hold) after(wait time.Duration, do func()) {
	p := h.partition
	var timer *time.Timer
	timer = time.AfterFunc(wait, func() {
		p.feed.locked(func() {
			if h.timer == timer && p.drained == nil {
				do()
				p.changed()
			}
		})
	})
	h.waiting, h.timer, h.retryAt = true, timer, time.Now().Add(wait)
}

// stopTimer ends the hold's wait.
func (h *hold) stopTimer() {
	if h.timer != nil {
		h.timer.Stop()
	}
	h.waiting, h.timer, h.retryAt = false, nil, time.Time{}
}

// retry lets a waiting hold's tasks run again.
func (h *hold) retry() {
	h.stopTimer()
	h.partition.feed.totals.Retries++
	h.partition.giveBack(h.tasks)
}

// report logs a failure.
func (p *Partition) report(h *hold, message string, more ...any) {
	t, err := h.tasks[0], h.err
	args := append([]any{"topic", p.Topic, "partition", p.Index, "offset", t.Offset, "attempts", t.Attempts}, more...)
	p.feed.later(func() { p.feed.failures.warn(message, err, args) })
}
