package lines

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/format"
)

const (
	// batchRecords is few enough for a batch to stay in the processor's cache.
	batchRecords = 512
	// writeBytes is what a pipe holds on Linux.
	writeBytes = 64 << 10
)

// An Export writes a reader's records out as lines.
type Export struct {
	Layout
	// Limit ends it after that many lines, unless it is 0.
	Limit int64
	// KeepGoing logs an undecodable record and passes over it.
	KeepGoing bool
	// Patience bounds an outage of the registry, unless it is 0.
	Patience time.Duration
	Logger   *slog.Logger

	// Written and Passed count records. They may be read during the export.
	Written, Passed atomic.Int64

	out     io.Writer
	pending []byte
	lines   int64 // in pending
	// Of the batch's records, taken have a line or are passed over, and flushed have no line pending.
	taken, flushed int
}

// Run writes lines until the limit, the reader's end or an error. It returns to
// the reader only with every line written, so a group commits no others.
func (e *Export) Run(ctx context.Context, reader *hark.Reader, out io.Writer) (err error) {
	e.out = out
	batch := make([]hark.Record[[]byte], 0, batchRecords)
	for e.Limit == 0 || e.Written.Load() < e.Limit {
		wanted := int64(batchRecords)
		if e.Limit > 0 {
			wanted = min(wanted, e.Limit-e.Written.Load())
		}
		if batch, err = reader.NextBatch(ctx, batch[:0], int(wanted)); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		e.taken, e.flushed = 0, 0
		if err := errors.Join(e.write(ctx, batch), e.flush()); err != nil {
			reader.Keep(e.flushed)
			return err
		}
	}
	return reader.Commit(context.WithoutCancel(ctx))
}

func (e *Export) write(ctx context.Context, batch []hark.Record[[]byte]) (err error) {
	bare := e.Layout == Layout{} // the usual case, in which the call would cost more than the copy
	for i := range batch {
		r, passed := &batch[i], false
		if bare && !r.Tombstone {
			e.pending = append(e.pending, r.Value...)
			e.pending = append(e.pending, '\n')
		} else if e.pending, err = e.append(ctx, e.pending, r); err != nil {
			if passed, err = e.mend(ctx, r, err); err != nil {
				return err
			}
		}
		if e.taken++; !passed {
			e.lines++
		}
		if len(e.pending) >= writeBytes {
			if err := e.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// mend deals with a record whose line could not be made at the first try.
func (e *Export) mend(ctx context.Context, r *hark.Record[[]byte], err error) (passed bool, _ error) {
	if err := e.flush(); err != nil { // the wait may be long
		return false, err
	}
	err = format.Outlast(ctx, e.Logger, e.Patience, err, func() (err error) {
		e.pending, err = e.append(ctx, e.pending, r)
		return err
	})
	switch kind, _ := failure.Classify(err); {
	case err == nil:
		return false, nil
	case kind == failure.Undecodable && e.KeepGoing:
		e.Passed.Add(1)
		e.Logger.Error("passing over a record", "topic", r.Topic, "partition", r.Partition, "error", err)
		return true, nil
	}
	return false, fmt.Errorf("reading %s/%d: %w", r.Topic, r.Partition, err)
}

func (e *Export) flush() (err error) {
	if len(e.pending) > 0 {
		_, err = e.out.Write(e.pending)
	}
	if err == nil {
		e.flushed = e.taken
		e.Written.Add(e.lines)
	}
	e.pending, e.lines, e.taken = e.pending[:0], 0, e.flushed
	return err
}
