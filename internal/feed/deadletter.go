package feed

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hark/hark/internal/batch"
)

// A Letter is a record for the dead-letter topic.
type Letter struct {
	batch.Record
	batch.Body
	Topic     string
	Partition int32
	Attempts  int
	Cause     error
}

// deadLetter sends the held record, and finishes it once that is acknowledged.
// A refused letter is sent again later, without another call.
func (h *hold) deadLetter(cause error) {
	p, f, t := h.partition, h.partition.feed, h.tasks[0]
	h.stopTimer()
	p.letters++
	letter := Letter{Record: t.Record, Body: t.Body(), Topic: p.Topic, Partition: p.Index, Attempts: int(t.Attempts), Cause: cause}
	go func() {
		err := f.DeadLetter(p.ctx, letter)
		f.locked(func() {
			if p.letters--; !p.closed {
				h.delivered(cause, err)
				p.changed()
			}
		})
	}()
}

func (h *hold) delivered(cause, refusal error) {
	p, f := h.partition, h.partition.feed
	switch {
	case refusal == nil:
		f.totals.DeadLettered++
		p.finish(h.tasks)
	case h.skip == discard:
		h.applySkip()
	default:
		h.waits++
		p.refusal = ""
		h.err = fmt.Errorf("%w; then its dead letter was refused: %w", cause, refusal)
		wait := f.Backoff.After(h.waits, rand.Float64())
		p.report(h, "a dead letter was refused; holding its record", "retry_in", wait)
		h.after(wait, func() { h.deadLetter(cause) })
	}
}

// letterLimit keeps an outage that looks like bad records from draining the topic
// into the dead-letter topic. At the limit, failures use no attempt, and one call
// at a time probes for a success.
type letterLimit struct {
	streak  int     // dead letters since the last success
	parked  []*hold // failed at the limit, oldest first
	probes  int     // failed in a row
	probing bool
}

func (f *Feed) atLimit() bool { return f.DeadLetterLimit > 0 && f.limit.streak >= f.DeadLetterLimit }

func (f *Feed) limitProblem() string {
	return fmt.Sprintf("the dead-letter limit is reached: %d dead letters with no success between them; "+
		"failing records are held until one call succeeds", f.DeadLetterLimit)
}

func (f *Feed) countLetter() {
	if f.limit.streak++; f.atLimit() {
		f.later(func() { f.Logger.Error(f.limitProblem()) })
	}
}

// succeeded ends the streak of dead letters.
func (f *Feed) succeeded() {
	if f.atLimit() {
		f.later(func() { f.Logger.Info("a call succeeded; the dead-letter limit is lifted") })
		for len(f.limit.parked) > 0 {
			f.limit.unpark()
		}
		f.hurry()
	}
	f.limit.streak, f.limit.probes = 0, 0
}

// takeProbe prefers a record that has not failed at the limit yet, as those that
// have may really be bad.
func (f *Feed) takeProbe(now time.Time) *run {
	r := f.take(1, nil, now)
	for r == nil && len(f.limit.parked) > 0 {
		f.limit.unpark()
		r = f.take(1, nil, now)
	}
	f.limit.probing = r != nil
	return r
}

// probed sets the time of the next probe, if one is still needed.
func (f *Feed) probed(now time.Time) {
	f.limit.probing = false
	if f.atLimit() {
		f.limit.probes++
		f.pace.notBefore = now.Add(f.Backoff.After(f.limit.probes, rand.Float64()))
	}
}

func (l *letterLimit) park(h *hold) {
	h.waiting = true
	l.parked = append(l.parked, h)
}

func (l *letterLimit) unpark() {
	h := l.parked[0]
	l.parked[0] = nil
	l.parked = l.parked[1:]
	h.retry()
	h.partition.changed()
}

// forget drops the parked holds that match.
func (l *letterLimit) forget(match func(*hold) bool) {
	l.parked = slices.DeleteFunc(l.parked, match)
}
