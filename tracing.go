package hark

import (
	"context"

	"github.com/hark/hark/internal/tracing"
)

// traced returns the handler with a span around each call. With no tracer it is
// the handler itself, so records pay nothing.
func (h Handler) traced(tracer *tracing.Tracer, group string) Handler {
	if tracer == nil {
		return h
	}
	inSpan := func(ctx context.Context, records []Record[[]byte]) error {
		first := &records[0]
		c := tracing.Call{
			Group: group, Topic: first.Topic, Partition: first.Partition, Offset: first.Offset,
			Attempt: first.Attempt, Replayed: first.Replayed, Headers: make([][]Header, len(records)),
		}
		for i := range records {
			c.Headers[i] = records[i].Headers
		}
		return tracer.Process(ctx, c, func(ctx context.Context) error { return h.Call(ctx, records...) })
	}
	if h.batch != nil {
		return HandleBatch(inSpan)
	}
	return Handle(func(ctx context.Context, r Record[[]byte]) error { return inSpan(ctx, []Record[[]byte]{r}) })
}
