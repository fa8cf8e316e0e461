// Package ledger owns one partition's progress: which offsets are finished,
// what may therefore be committed, and the note that carries the rest.
//
// The rule that nothing is lost is kept here. The position moves only in
// [Ledger.Finish], and only across offsets that were passed to it.
//
// The package has no goroutine, clock or I/O, and imports nothing from Hark.
package ledger

import (
	"cmp"
	"slices"
)

// NoEpoch stands for a leader epoch that is not known.
const NoEpoch int32 = -1

// Range is the offsets from From up to, but not including, To.
type Range struct{ From, To int64 }

// A Ledger tracks one partition. It is not safe for concurrent use.
type Ledger struct {
	position int64   // the first unfinished offset
	finished []Range // above position: ascending, and never touching
	started  int     // records that may finish at any moment
	farthest int64   // the end of the highest record ever started
	epochs   epochs
}

// New returns a ledger that goes on from a checkpoint.
func New(from Checkpoint) *Ledger {
	return &Ledger{position: from.Offset, finished: slices.Clone(from.Finished), epochs: inherit(from)}
}

// Position returns the first unfinished offset, which is what may be committed.
func (l *Ledger) Position() int64 { return l.position }

// Finish marks offsets as finished. Marking one twice is harmless.
func (l *Ledger) Finish(r Range) {
	if r.To <= max(r.From, l.position) {
		return
	}
	first := l.search(r.From)
	last := first
	for ; last < len(l.finished) && l.finished[last].From <= r.To; last++ {
		r = Range{min(r.From, l.finished[last].From), max(r.To, l.finished[last].To)}
	}
	if r.From <= l.position {
		l.position, l.finished = r.To, l.finished[last:]
		return
	}
	l.finished = slices.Replace(l.finished, first, last, r)
}

// Finished reports whether an offset is finished.
func (l *Ledger) Finished(offset int64) bool {
	i := l.search(offset + 1)
	return offset < l.position || i < len(l.finished) && l.finished[i].From <= offset
}

// Reach returns the offset after the highest finished one.
func (l *Ledger) Reach() int64 { return reach(l.position, l.finished) }

// Start reserves room in the note for a record that is about to run, and reports
// whether there was any. Whichever started records then finish, in whatever
// order, the note fits. The first unfinished record always starts.
func (l *Ledger) Start(r Range) bool {
	span := max(r.To, l.farthest, l.Reach()) - l.position
	if span > alwaysFits && !fits(len(l.finished)+l.started+1, span) && !l.closesUp(r) {
		return false
	}
	l.started++
	l.farthest = max(l.farthest, r.To)
	return true
}

// Release gives back what [Ledger.Start] reserved for n records, finished or not.
func (l *Ledger) Release(n int) { l.started -= n }

// closesUp reports whether finishing r would only grow what is already
// finished, and so add no range to the note.
func (l *Ledger) closesUp(r Range) bool {
	i := l.search(r.From)
	return r.From <= l.position || i < len(l.finished) && l.finished[i].From <= r.To && r.To <= l.Reach()
}

// search returns the index of the first finished range that ends at or after offset.
func (l *Ledger) search(offset int64) int {
	i, _ := slices.BinarySearchFunc(l.finished, offset, func(r Range, offset int64) int {
		return cmp.Compare(r.To, offset)
	})
	return i
}

// Read records that the offsets in r were read from the log, and the leader
// epoch that wrote them.
func (l *Ledger) Read(r Range, epoch int32) { l.epochs.add(r, epoch, l.position) }

// Checkpoint returns what a commit should hold now.
func (l *Ledger) Checkpoint() Checkpoint {
	return Checkpoint{
		Offset:        l.position,
		Epoch:         l.epochs.before(l.position),
		Finished:      slices.Clone(l.finished),
		FinishedEpoch: l.epochs.before(l.Reach()),
	}
}

func reach(position int64, finished []Range) int64 {
	if len(finished) == 0 {
		return position
	}
	return finished[len(finished)-1].To
}
