package feed

import (
	"errors"
	"fmt"
)

// ErrNotAssigned says that the feed does not have a partition.
var ErrNotAssigned = errors.New("the partition is not assigned to this process")

// A skip is an operator's order to give a held record up.
type skip uint8

const (
	notSkipped skip = iota
	toDeadLetter
	discard
)

// SetPaused stops or allows new calls. Those in progress go on.
func (f *Feed) SetPaused(paused bool) {
	f.locked(func() {
		if f.paused = paused; !paused {
			return
		}
		for p := range f.partitions {
			for r := range p.runs {
				r.cut()
			}
			p.changed()
		}
	})
}

// Retry ends the wait of every held record, and returns how many there were.
func (f *Feed) Retry() (count int) {
	f.locked(func() {
		f.hurry()
		f.limit.parked = nil
		for p := range f.partitions {
			for _, h := range p.held {
				if h.waiting {
					h.retry()
					count++
				}
			}
			p.changed()
		}
	})
	return count
}

// Held returns a held record and its partition.
func (f *Feed) Held(topic string, index int32, offset int64) (*Partition, Task, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	h, err := f.find(topic, index, offset)
	if err != nil {
		return nil, Task{}, err
	}
	return h.partition, h.tasks[0].Copy(), nil
}

// Skip gives a held record up. It is dead-lettered first if there is a topic for
// that and keep is true. If a call for it is in progress, this waits for its outcome.
func (f *Feed) Skip(topic string, index int32, offset int64, keep bool) error {
	f.mu.Lock()
	defer f.unlock()
	h, err := f.find(topic, index, offset)
	if err != nil {
		return err
	}
	if h.skip = discard; keep && f.DeadLetter != nil {
		h.skip = toDeadLetter
	}
	switch {
	case h.waiting:
		f.limit.forget(func(parked *hold) bool { return parked == h })
	case h.partition.queue.Reclaim(h.tasks[0]): // its wait is over, but a pause or other calls keep it back
		h.tasks = h.tasks[:1] // the rest of a batch is in the queue already
	default:
		return nil
	}
	h.applySkip()
	h.partition.changed()
	return nil
}

func (f *Feed) find(topic string, index int32, offset int64) (*hold, error) {
	for p := range f.partitions {
		if p.Topic != topic || p.Index != index || p.drained != nil {
			continue
		}
		if h := p.held[offset]; h != nil {
			return h, nil
		}
		return nil, fmt.Errorf("%s/%d@%d is not held; status lists the records that are", topic, index, offset)
	}
	return nil, fmt.Errorf("%s/%d: %w", topic, index, ErrNotAssigned)
}

// applySkip gives up the hold's first task, and lets the rest of a batch run again.
func (h *hold) applySkip() {
	p, f := h.partition, h.partition.feed
	h.stopTimer()
	p.giveBack(h.tasks[1:])
	h.tasks = h.tasks[:1]
	offset, kept := h.tasks[0].Offset, h.skip == toDeadLetter
	f.later(func() {
		f.Logger.Warn("an operator skipped a record", "topic", p.Topic, "partition", p.Index, "offset", offset, "dead_letter", kept)
	})
	if kept {
		h.deadLetter(fmt.Errorf("skipped by an operator: %w", h.err))
		return
	}
	f.totals.Skipped++
	p.finish(h.tasks)
}
