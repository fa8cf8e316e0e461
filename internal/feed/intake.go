package feed

import (
	"slices"
	"time"

	"github.com/hark/hark/internal/batch"
	"github.com/hark/hark/internal/ledger"
	"github.com/hark/hark/internal/schedule"
)

const (
	// readAhead is how much a partition fetches before the handler needs it.
	// More would only cool the cache: one fetch can be in flight for each broker.
	readAhead = 1 << 20
	// These are generous guesses at what a held record's error and timer take, and
	// the goroutine that waits for its dead letter.
	holdBytes, letterBytes = 1 << 10, 8 << 10
)

// Want returns the offset to fetch next, and how many bytes the partition has
// room for. After an answer of no room, [Origin.OnRoom] says when that changes.
func (p *Partition) Want() (next, room int64) {
	p.feed.mu.Lock()
	defer p.feed.mu.Unlock()
	room = p.room()
	p.starved = room <= 0
	return p.next, room
}

func (p *Partition) room() int64 {
	ahead := p.queue.UnseenBytes() >= readAhead && p.queue.Idle() >= p.feed.BatchSize
	if ahead || p.Anchor || p.drained != nil || p.full() {
		return 0
	}
	memory := p.feed.Memory
	room := memory.share.Load() - p.bytes()
	if memory.plentiful() {
		// A broker cuts its answer off in the middle of a batch, which wastes much of a small share.
		return max(room, min(readAhead, memory.limit/32))
	}
	return room
}

// full reports whether the partition has its share of memory. After a trim, half of
// it is enough: with just a little room it would fetch the same batch again and again.
func (p *Partition) full() bool {
	share := p.feed.Memory.share.Load()
	return p.bytes() >= share || p.trimmed && p.bytes() >= share/2
}

func (p *Partition) bytes() int64 { return p.queue.Bytes() + p.heldBytes() }

func (p *Partition) heldBytes() int64 { return int64(len(p.held)*holdBytes + p.letters*letterBytes) }

func (p *Partition) charge(bytes int64) {
	if bytes != p.charged {
		p.feed.Memory.used.Add(bytes - p.charged)
		p.charged = bytes
	}
}

// Add appends a span of the log, and returns the memory that it takes. It refuses
// a span that is not the one that comes next. The records run after [Partition.Flush].
//
// The records are copied, so that a held one does not keep alive a whole fetch
// response that the budget knows nothing of.
func (p *Partition) Add(span batch.Span) (bytes int64, added bool) {
	tasks, data := schedule.MakeTasks(span), slices.Clone(span.Data)
	heapBallast.adjust(p.feed.Memory, int64(len(data)))
	p.feed.mu.Lock()
	defer p.feed.mu.Unlock()
	if span.From != p.next || p.drained != nil {
		return 0, false
	}
	p.trimmed = false
	p.ledger.Read(ledger.Range{From: span.From, To: span.To}, span.Epoch)
	if len(tasks) == 0 {
		p.pass(span.To)
		return 0, true
	}
	p.pass(tasks[0].Offset)
	if p.ledger.Reach() > tasks[0].Offset {
		tasks = p.unfinished(tasks)
	}
	if len(tasks) > 0 {
		if p.feed.BatchSize > 0 && p.queue.Idle() == 0 {
			p.fillBy = time.Now().Add(p.feed.BatchWait)
		}
		bytes = p.queue.Add(tasks, data)
		p.charge(p.bytes())
	}
	p.next = span.To
	return bytes, true
}

// unfinished drops the tasks that an earlier owner, or this one before a trim, has finished.
func (p *Partition) unfinished(tasks []Task) []Task {
	return slices.DeleteFunc(tasks, func(t Task) bool {
		finished := p.ledger.Finished(t.Offset)
		if finished {
			p.ledger.Finish(ledger.Range{From: t.Offset, To: t.End})
		}
		return finished
	})
}

// pass moves on over offsets that hold no record. They go with the task before
// them if it is unfinished, as a range of their own would take room in the note.
func (p *Partition) pass(to int64) {
	if to > p.next && !p.queue.Extend(p.next, to) {
		p.ledger.Finish(ledger.Range{From: p.next, To: to})
	}
	p.next = max(p.next, to)
}

// Miss moves on over offsets that left the log before they were read.
func (p *Partition) Miss(from, to int64) {
	p.feed.locked(func() {
		if from == p.next && p.drained == nil {
			p.feed.totals.MissedOffsets += to - from
			p.Shortened = true
			p.pass(to)
		}
	})
}

// Flush lets the added records run, and notes where the log starts and where its
// stable part ends. A negative offset says nothing.
func (p *Partition) Flush(logStart, end int64) {
	p.feed.locked(func() {
		if logStart >= 0 {
			p.logStart = logStart
		}
		if end >= 0 {
			p.end = end
		}
		p.changed()
	})
}

func (p *Partition) trim(bytes int64) {
	p.feed.locked(func() {
		if from, trimmed := p.queue.Trim(bytes); trimmed {
			p.next, p.trimmed = from, true
			p.changed()
		}
	})
}
