package member

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hark/hark/internal/feed"
	"github.com/hark/hark/internal/ledger"
	"github.com/hark/hark/seek"
)

// watchTime is how often the end of a log that is not being fetched is looked up.
const watchTime = time.Second

// ErrNoPosition says that a partition has nowhere to start and may not be reset.
var ErrNoPosition = errors.New("auto.offset.reset is none; reset the group's offsets, or set it to earliest or latest")

// bounds describes a log: where it starts, where its stable part ends, and where it ends.
type bounds struct{ start, stable, end int64 }

// check compares with the log every reading that is new, has a new leader, or was
// told that its offset is out of range. None of those is fetched until then: a
// new leader may have cut the log short and written other records at the same offsets.
func (f *fetcher) check(ctx context.Context, now time.Time) error {
	unchecked := func(c *cursor) bool { return !c.checked && !c.ended && !now.Before(c.retryAt) }
	for _, v := range f.surveys(ctx, unchecked) {
		starts, stables, ends := v.offsets(logStart, 0), v.offsets(logEnd, readCommitted), v.offsets(logEnd, 0)
		claimed := map[*cursor]ledger.Checkpoint{}
		for _, c := range v.cursors {
			claimed[c] = c.claimed()
		}
		confirmed, timed := v.confirm(claimed), v.timedStarts()
		if v.err != nil {
			return v.err
		}
		fresh := map[string]int64{}
		for _, c := range v.cursors {
			log, err := bounds{starts[c], stables[c], ends[c]}, v.failed[c]
			switch {
			case err != nil:
			case c.open:
				err = f.goOn(c, claimed[c], confirmed[c], log)
			default:
				if err = f.begin(c, confirmed[c], log, timed[c]); c.open && claimed[c].Offset < 0 && f.Group != "" {
					fresh[c.topic.name] += log.stable - c.start.Offset
				}
			}
			if err != nil {
				f.stumble(c, err)
			} else if c.open {
				c.checked, c.checkedAt = true, c.leader.epoch
				c.partition.Flush(log.start, log.stable)
			}
		}
		for topic, records := range fresh {
			f.Logger.Info("the group has no commits here yet", "topic", topic, "records_to_read", records)
		}
	}
	return nil
}

// claimed returns the farthest that the reading believes the log to reach.
func (c *cursor) claimed() ledger.Checkpoint {
	if !c.open {
		return c.start.Checkpoint
	}
	claimed := c.partition.Progress().Checkpoint
	if c.readTo > claimed.Reach() {
		return ledger.Checkpoint{Offset: c.readTo, Epoch: c.epoch, FinishedEpoch: ledger.NoEpoch}
	}
	return claimed
}

// confirm returns the part of each checkpoint that is about records still in the log.
func (v *survey) confirm(claimed map[*cursor]ledger.Checkpoint) map[*cursor]ledger.Checkpoint {
	notes := v.epochEnds(func(c *cursor) int32 {
		if len(claimed[c].Finished) == 0 {
			return ledger.NoEpoch
		}
		return claimed[c].FinishedEpoch
	})
	positions := v.epochEnds(func(c *cursor) int32 { return claimed[c].Epoch })
	// If the log never had our epoch, the two parted somewhere in an older one, and only
	// its start is known to be safe. One that ends just at our offset is no sign of
	// that: other clients commit the epoch of a leader that has written nothing.
	parted := func(c *cursor) bool {
		p, asked := positions[c]
		return asked && p.epoch >= 0 && p.epoch != claimed[c].Epoch && p.end != claimed[c].Offset
	}
	earlier := v.epochEnds(func(c *cursor) int32 {
		if parted(c) {
			return positions[c].epoch - 1
		}
		return ledger.NoEpoch
	})

	confirmed := map[*cursor]ledger.Checkpoint{}
	for c, checkpoint := range claimed {
		if n, asked := notes[c]; asked && n.epoch == checkpoint.FinishedEpoch {
			checkpoint = checkpoint.Cut(n.end)
		} else if asked {
			checkpoint = checkpoint.Cut(checkpoint.Offset)
		}
		if p, asked := positions[c]; parted(c) {
			checkpoint = checkpoint.Cut(max(earlier[c].end, 0))
		} else if asked && p.end >= 0 && p.end < checkpoint.Offset {
			checkpoint = checkpoint.Cut(p.end)
		}
		confirmed[c] = checkpoint
	}
	return confirmed
}

// timedStarts returns the first offset at its window's time, for the readings that start there.
func (v *survey) timedStarts() map[*cursor]int64 {
	timed := func(c *cursor) bool { return c.start.Offset == asConfigured && c.sub.From.Kind == seek.ByTime }
	if !slices.ContainsFunc(v.cursors, timed) {
		return nil
	}
	// Only a reader has a window, and it has a member to itself.
	return v.offsets(max(v.cursors[0].sub.From.N, 0), readCommitted)
}

// begin opens a reading.
func (f *fetcher) begin(c *cursor, from ledger.Checkpoint, log bounds, timed int64) error {
	placed := from.Offset == asConfigured && c.sub.From.Kind != seek.Unset
	if from.Offset < c.start.Offset {
		f.Logger.Warn("the log was cut short; going back to where it changed",
			"topic", c.topic.name, "partition", c.index, "from", c.start.Offset, "to", from.Offset)
	}
	reset, err := f.reset(log)
	switch {
	case placed:
		from = ledger.At(place(c.sub.From, log, timed))
	case from.Offset == atLogStart:
		from = ledger.At(log.start)
	case from.Offset >= log.start && from.Offset <= log.end:
		from = from.Cut(log.end)
	case from.Offset == asConfigured && err != nil:
		return fmt.Errorf("the group has no commit for it, and %w", err)
	case err != nil:
		return outOfRange(from.Offset, log, err)
	case from.Offset == asConfigured:
		from = ledger.At(reset)
	case from.Offset > log.end:
		f.Logger.Warn("the position is beyond the end of the log; resetting it",
			"topic", c.topic.name, "partition", c.index, "from", from.Offset, "to", reset)
		from = ledger.At(reset)
	}

	f.mu.Lock()
	if c.ended = c.retired; !c.ended {
		// Under latest, a restart without a commit would skip all that came meanwhile.
		anchor := c.start.Offset < 0 && f.startsLate(c.sub) && f.commitsItself()
		c.start.Checkpoint, c.open, c.until = from, true, c.sub.end(log)
		c.partition = c.sub.Feed.Open(feed.Origin{
			Topic: c.topic.name, Index: c.index, From: from, Committed: c.found,
			Until: c.until, Shortened: placed && c.sub.shortened(from.Offset, log),
			Anchor: anchor, Owned: f.lease.holds, OnRoom: c.onRoom, OnDue: f.due.send,
		})
		f.due.send()
	}
	f.mu.Unlock()
	if !c.open {
		return nil
	}
	f.recovered(c)
	return f.catchUp(c, log)
}

// goOn checks a reading that is open.
func (f *fetcher) goOn(c *cursor, claimed, confirmed ledger.Checkpoint, log bounds) error {
	if !confirmed.Equal(claimed) || claimed.Reach() > log.end {
		f.Logger.Warn("the log has lost records that were read from it", "topic", c.topic.name, "partition", c.index)
		c.ended = true
		f.reopen(c.reading)
		return nil
	}
	return f.catchUp(c, log)
}

// catchUp moves a partition on if retention has overtaken it.
func (f *fetcher) catchUp(c *cursor, log bounds) error {
	next, _ := c.partition.Want()
	if next >= min(log.start, c.until) {
		return nil
	}
	reset, err := f.reset(log)
	if err != nil {
		return outOfRange(next, log, err)
	}
	f.Logger.Warn("records left the log before they were read",
		"topic", c.topic.name, "partition", c.index, "from", next, "to", reset, "missed", reset-next)
	c.partition.Miss(next, reset)
	return nil
}

// reset returns the offset that auto.offset.reset stands for.
func (f *fetcher) reset(log bounds) (int64, error) {
	switch f.Consumer.Reset {
	case "latest":
		return log.stable, nil
	case "none":
		return 0, ErrNoPosition
	}
	return log.start, nil
}

func outOfRange(offset int64, log bounds, err error) error {
	return fmt.Errorf("offset %d is outside the log, which runs from %d to %d, and %w", offset, log.start, log.end, err)
}

// watchEnds keeps the lag true for partitions that are not being fetched.
func (f *fetcher) watchEnds(ctx context.Context, now time.Time) error {
	if now.Sub(f.watchedAt) < watchTime {
		return nil
	}
	f.watchedAt = now
	unwatched := func(c *cursor) bool { return c.checked && !c.ended && (c.room <= 0 || !f.memoryFull.IsZero()) }
	for _, v := range f.surveys(ctx, unwatched) {
		starts, stables := v.offsets(logStart, 0), v.offsets(logEnd, readCommitted)
		if v.err != nil {
			return v.err
		}
		for _, c := range v.cursors {
			if v.failed[c] == nil {
				c.partition.Flush(starts[c], stables[c])
			}
		}
	}
	return nil
}
