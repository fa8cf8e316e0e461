package hark

import (
	"context"
	"time"

	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/feed"
)

// A Handler is what a [Listener] calls. Make one with [Handle], [Decode],
// [HandleBatch] or [DecodeBatch].
//
// Returning nil finishes the record. An error or a panic is a failed attempt;
// [Permanent] and [Unavailable] mark the other outcomes. The context ends at the
// listener's timeout, near the end of the grace period, or when the partition is
// lost. It does not end when a stop is asked for.
type Handler struct {
	one   func(context.Context, Record[[]byte]) error
	batch func(context.Context, []Record[[]byte]) error
	// task, if set, does what one does, without a raw record in between.
	task func(context.Context, *feed.Partition, *feed.Task) error
}

// Handle makes a handler that gets each record's value as it is stored.
func Handle(handle func(context.Context, Record[[]byte]) error) Handler {
	return Handler{one: handle}
}

// HandleBatch makes a handler that gets records of one partition, in order. A
// failed batch finishes nothing: its records run again in batches of one.
func HandleBatch(handle func(context.Context, []Record[[]byte]) error) Handler {
	return Handler{batch: handle}
}

// Decode makes a handler that gets each record's value as a T.
func Decode[T any](decode Decoder[T], handle func(context.Context, Record[T]) error) Handler {
	one := func(ctx context.Context, raw Record[[]byte]) error {
		typed, err := decode.Record(ctx, raw)
		if err != nil {
			return err
		}
		return handle(ctx, typed)
	}
	task := func(ctx context.Context, p *feed.Partition, t *feed.Task) (err error) {
		var r Record[T]
		if value := describe(&r, p, t); value != nil {
			if r.Value, err = decode(ctx, Payload{Topic: r.Topic, Bytes: value, Headers: r.Headers}); err != nil {
				return failure.Decoding("value", r.Offset, err)
			}
		}
		return handle(ctx, r)
	}
	return Handler{one: one, task: task}
}

// DecodeBatch is [HandleBatch] with each value as a T.
func DecodeBatch[T any](decode Decoder[T], handle func(context.Context, []Record[T]) error) Handler {
	return HandleBatch(func(ctx context.Context, raw []Record[[]byte]) error {
		typed := make([]Record[T], len(raw))
		for i := range raw {
			if err := decode.into(ctx, &typed[i], &raw[i]); err != nil {
				return err
			}
		}
		return handle(ctx, typed)
	})
}

// Call runs the handler once on the records, with no cluster and no retries. It
// stops at the first error. Use it to test a handler.
func (h Handler) Call(ctx context.Context, records ...Record[[]byte]) error {
	if h.batch != nil {
		return h.batch(ctx, records)
	}
	for _, r := range records {
		if err := h.one(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// Record decodes the value of a record, such as a [Reader] gives.
func (decode Decoder[T]) Record(ctx context.Context, raw Record[[]byte]) (typed Record[T], err error) {
	err = decode.into(ctx, &typed, &raw)
	return typed, err
}

func (decode Decoder[T]) into(ctx context.Context, typed *Record[T], raw *Record[[]byte]) (err error) {
	typed.Topic, typed.Partition, typed.Offset = raw.Topic, raw.Partition, raw.Offset
	typed.Timestamp, typed.LogAppendTime = raw.Timestamp, raw.LogAppendTime
	typed.Key, typed.Headers, typed.Tombstone = raw.Key, raw.Headers, raw.Tombstone
	typed.Attempt, typed.Replayed = raw.Attempt, raw.Replayed
	if raw.Tombstone {
		return nil
	}
	typed.Value, err = decode(ctx, Payload{Topic: raw.Topic, Bytes: raw.Value, Headers: raw.Headers})
	if err != nil {
		return failure.Decoding("value", raw.Offset, err)
	}
	return nil
}

// call gives the handler one task or a batch.
func (h Handler) call(ctx context.Context, p *feed.Partition, tasks []*feed.Task) error {
	if h.task != nil {
		return h.task(ctx, p, tasks[0])
	}
	if h.batch == nil {
		var r Record[[]byte]
		fill(&r, p, tasks[0])
		return h.one(ctx, r)
	}
	records := make([]Record[[]byte], len(tasks))
	for i, t := range tasks {
		fill(&records[i], p, t)
	}
	return h.batch(ctx, records)
}

func fill(r *Record[[]byte], p *feed.Partition, t *feed.Task) { r.Value = describe(r, p, t) }

// describe sets all of a record but its value, which it returns as it is stored.
func describe[T any](r *Record[T], p *feed.Partition, t *feed.Task) (value []byte) {
	r.Topic, r.Partition, r.Offset = p.Topic, p.Index, t.Offset
	r.Timestamp, r.LogAppendTime = time.UnixMilli(t.Timestamp), t.LogAppendTime
	r.Key, value, r.Headers = t.Body().Parts()
	r.Tombstone, r.Attempt = value == nil, int(t.Attempts)+1
	return value
}
