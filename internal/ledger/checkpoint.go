package ledger

import "slices"

// A Checkpoint is a partition's progress as one commit holds it.
type Checkpoint struct {
	// Offset is the first unfinished offset, and Epoch the leader epoch of the one before it.
	Offset int64
	Epoch  int32
	// Finished lists the finished offsets above Offset, and FinishedEpoch is
	// the leader epoch of the last of them.
	Finished      []Range
	FinishedEpoch int32
}

// At returns the checkpoint of a partition that starts at offset.
func At(offset int64) Checkpoint {
	return Checkpoint{Offset: offset, Epoch: NoEpoch, FinishedEpoch: NoEpoch}
}

// Reach returns the offset after the highest finished one.
func (c Checkpoint) Reach() int64 { return reach(c.Offset, c.Finished) }

// Equal reports whether two checkpoints say that the same offsets are finished.
func (c Checkpoint) Equal(other Checkpoint) bool {
	return c.Offset == other.Offset && slices.Equal(c.Finished, other.Finished)
}

// Cut forgets all progress from end on, where the log now holds other records.
func (c Checkpoint) Cut(end int64) Checkpoint {
	if end < c.Offset {
		return At(end)
	}
	if end >= c.Reach() {
		return c
	}
	var kept []Range
	for _, r := range c.Finished {
		if r.From < end {
			kept = append(kept, Range{r.From, min(r.To, end)})
		}
	}
	// FinishedEpoch stays. It may now be too high, which makes a later check
	// drop the note, and never trust it wrongly.
	c.Finished = kept
	return c
}
