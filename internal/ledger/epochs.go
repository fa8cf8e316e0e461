package ledger

// epochs remembers which leader wrote which offsets. A log that is truncated
// reuses offsets, so an offset names a record only together with its epoch.
type epochs struct {
	read      []stretch // ascending
	inherited [2]stretch
}

type stretch struct {
	Range
	epoch int32
}

func inherit(from Checkpoint) epochs {
	end := from.Reach()
	return epochs{inherited: [2]stretch{
		{Range{from.Offset - 1, from.Offset}, from.Epoch},
		{Range{end - 1, end}, from.FinishedEpoch},
	}}
}

// add records a stretch of the log, and forgets those that end before position.
func (e *epochs) add(r Range, epoch int32, position int64) {
	for len(e.read) > 0 && e.read[0].To < position {
		e.read = e.read[1:]
	}
	if n := len(e.read); n > 0 {
		last := &e.read[n-1]
		if r.To <= last.To {
			return // read again, after records were dropped for memory
		}
		if last.epoch == epoch {
			last.To = r.To
			return
		}
		r.From = max(r.From, last.To)
	}
	e.read = append(e.read, stretch{r, epoch})
}

// before returns the epoch of the offset before end.
func (e *epochs) before(end int64) int32 {
	for _, known := range [][]stretch{e.read, e.inherited[:]} {
		for _, s := range known {
			if s.From < end && end <= s.To {
				return s.epoch
			}
		}
	}
	return NoEpoch
}
