package feed

import (
	"math"
	"time"

	"github.com/hark/hark/status"
)

// Everything is the count that makes [Puller.Settle] finish all that was lent.
const Everything = math.MaxInt

// A Puller takes the place of a feed's workers, for a caller that asks for its
// records. A task is finished when the caller comes back for more. One goroutine
// at a time may use it.
type Puller struct {
	*Feed
	// Changed has a value when there may be something new to pull.
	Changed chan struct{}

	lent  []*run
	tasks []*Task // of the one run that [Puller.Next] is working through
	index int
}

// NewPuller returns a feed that calls no handler.
func NewPuller(s Settings) *Puller {
	p := &Puller{Feed: New(s), Changed: make(chan struct{}, 1)}
	p.watcher = p.Changed
	return p
}

// Next finishes what it or [Puller.Batch] gave last, and returns another task, or nil if none is buffered.
func (p *Puller) Next() (*Partition, *Task) {
	if p.index++; p.index < len(p.tasks) && p.lent[0].advance(p.index) {
		return p.lent[0].partition, p.tasks[p.index]
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	spare := p.tasks
	p.end(Everything)
	clear(spare)
	r := p.lend(maxStride, spare)
	if r == nil {
		return nil, nil
	}
	p.tasks = r.tasks
	return r.partition, r.tasks[0]
}

// Batch finishes what was given last, and gives up to n buffered tasks to each.
func (p *Puller) Batch(n int, each func(*Partition, []*Task)) {
	p.mu.Lock()
	p.end(Everything)
	for n > 0 {
		r := p.lend(n, nil)
		if r == nil {
			break
		}
		r.cursor.Store(-1)
		n -= len(r.tasks)
	}
	p.mu.Unlock()
	for _, r := range p.lent {
		each(r.partition, r.tasks)
	}
}

func (p *Puller) lend(n int, spare []*Task) *run {
	r := p.take(n, spare, time.Now())
	if r != nil {
		r.cancel = func() {}
		p.lent = append(p.lent, r)
	}
	return r
}

// Settle ends the loan of what was given last. So many of those tasks, from the
// first, are finished, and the rest will be given again.
func (p *Puller) Settle(finished int) { p.locked(func() { p.end(finished) }) }

func (p *Puller) end(finished int) {
	for _, r := range p.lent {
		r.cut()
		partition, n := r.partition, min(finished, len(r.current()))
		if finished -= n; partition.closed {
			continue
		}
		r.succeed(r.harvested + n)
		r.release(len(r.current()))
		partition.giveBack(r.current())
		delete(partition.runs, r)
		partition.changed()
	}
	clear(p.lent)
	p.lent, p.tasks, p.index = p.lent[:0], nil, 0
}

// Ranges returns how far each partition has come, in no order.
func (p *Puller) Ranges() []status.Range {
	p.mu.Lock()
	defer p.mu.Unlock()
	var ranges []status.Range
	for partition := range p.partitions {
		ranges = append(ranges, status.Range{
			Topic: partition.Topic, Partition: partition.Index,
			From: partition.From.Offset, Position: partition.ledger.Position(), Until: partition.Until,
			Shortened: partition.Shortened,
		})
	}
	return ranges
}
