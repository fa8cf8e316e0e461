package feed

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/status"
)

const (
	// heldListed is how many of a partition's held records status names.
	heldListed = 20
	// maxHeldText bounds an error or a stack there. A handler may put a whole record in one.
	maxHeldText = 8 << 10
)

// Describe fills in the feed's part of a listener's status.
func (f *Feed) Describe(l *status.Listener) {
	f.locked(func() {
		l.Partitions = make([]status.Partition, 0, len(f.partitions))
		for p := range f.partitions {
			l.Partitions = append(l.Partitions, p.describe())
		}
		l.Calls, l.Totals = f.calls, f.totals
		if f.paused && l.State != status.Stopping {
			l.State = status.Paused
		}
		if f.atLimit() {
			l.Problem = cmp.Or(l.Problem, f.limitProblem())
		}
	})
	slices.SortFunc(l.Partitions, func(a, b status.Partition) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	})
}

func (p *Partition) describe() status.Partition {
	s := status.Partition{
		Topic: p.Topic, Partition: p.Index,
		Position: p.ledger.Position(), Committed: p.Committed,
		LogStart: p.logStart, End: p.end, Lag: -1,
		BufferedBytes: p.charged, Waiting: p.waitsFor(),
		HeldCount: len(p.held), Held: p.firstHeld(),
	}
	if p.end >= 0 {
		s.Lag = max(p.end-s.Position, 0)
	}
	if t := p.queue.First(); t != nil && t.Timestamp >= 0 { // -1 is no timestamp
		s.Oldest = time.UnixMilli(t.Timestamp)
	}
	return s
}

func (p *Partition) waitsFor() string {
	switch {
	case p.drained != nil:
		return "it is draining"
	case p.Anchor:
		return "its starting position is not committed yet"
	case p.feed.aside.blocks(p):
		return "a replayed dead letter has its turn"
	case p.refusal != "":
		return p.refusal
	case p.full():
		return "its share of memory is full"
	case p.allowance() <= 0:
		return "max.poll.records records are started but not committed"
	}
	return ""
}

// firstHeld keeps only the lowest offsets as it goes: an outage can hold very many.
func (p *Partition) firstHeld() []status.Held {
	var offsets []int64
	for offset := range p.held {
		if i, _ := slices.BinarySearch(offsets, offset); i < heldListed {
			offsets = slices.Insert(offsets[:min(len(offsets), heldListed-1)], i, offset)
		}
	}
	var held []status.Held
	for _, offset := range offsets {
		h := p.held[offset]
		held = append(held, status.Held{
			Offset: offset, Attempts: int(h.tasks[0].Attempts),
			Error: shortened(h.err.Error()), Stack: shortened(failure.Stack(h.err)),
			Since: h.since, RetryAt: h.retryAt,
		})
	}
	return held
}

func shortened(text string) string {
	if len(text) <= maxHeldText {
		return text
	}
	return strings.ToValidUTF8(text[:maxHeldText], "") + "…"
}
