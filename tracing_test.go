package hark_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/harktest"
)

const (
	parentTrace = "0af7651916cd43dd8448eb211c80319c"
	parentSpan  = "b7ad6b7169203331"
	traceparent = "00-" + parentTrace + "-" + parentSpan + "-01"
)

// runTraced runs a handler on records that have a traceparent, and returns what it sent to "out".
func runTraced(t *testing.T, provider trace.TracerProvider, records int, handler func(*hark.Producer) hark.Handler) []hark.Record[[]byte] {
	broker := harktest.NewBroker(t)
	rt := hark.NewRuntime(broker.Config(), hark.Options{TracerProvider: provider, Logger: slog.New(slog.DiscardHandler)})
	defer rt.Close()
	producer, err := rt.Producer(config.Properties{})
	for range records {
		err = errors.Join(err, broker.Produce(t.Context(), hark.Message{Topic: "in", Headers: []hark.Header{{Key: "traceparent", Value: []byte(traceparent)}}}))
	}
	err = errors.Join(err, broker.CreateTopic("out", 1),
		rt.Start(hark.Listener{
			Topics: []string{"in"}, Group: "g", Handler: handler(producer),
			RetryDelay: time.Millisecond, BatchSize: records, BatchWait: time.Minute,
		}),
		broker.WaitFinished(t.Context(), "g", "in"))
	sent, unread := broker.Records(t.Context(), "out")
	if err = errors.Join(err, unread); err != nil {
		t.Fatal(err)
	}
	return sent
}

func forwardOnSecondAttempt(producer *hark.Producer) hark.Handler {
	return hark.Handle(func(ctx context.Context, r hark.Record[[]byte]) error {
		if r.Attempt == 1 {
			panic("not yet")
		}
		return producer.Send(ctx, hark.Message{Topic: "out", Headers: r.Headers})
	})
}

func TestSpansContinueARecordsTraceIntoItsSends(t *testing.T) {
	recorder := tracetest.NewSpanRecorder()
	sent := runTraced(t, sdk.NewTracerProvider(sdk.WithSpanProcessor(recorder)), 1, forwardOnSecondAttempt)
	spans := recorder.Ended()
	if len(spans) != 3 {
		t.Fatalf("got %d spans, want 3", len(spans))
	}
	failed, send, process := spans[0], spans[1], spans[2]
	if failed.Status().Code != codes.Error || process.Status().Code != codes.Unset {
		t.Errorf("statuses: %v, then %v", failed.Status(), process.Status())
	}
	if process.Name() != "process in" || process.Parent().SpanID().String() != parentSpan || send.Parent().SpanID() != process.SpanContext().SpanID() {
		t.Errorf("%q is under %v, and %q under %v", process.Name(), process.Parent(), send.Name(), send.Parent())
	}
	want := strings.Replace(traceparent, parentSpan, send.SpanContext().SpanID().String(), 1)
	if got := fmt.Sprintf("%s", sent[0].Headers); got != "[{traceparent "+want+"}]" {
		t.Errorf("sent the headers %s, want only %s", got, want)
	}
}

func TestABatchsSpanLinksToItsRecords(t *testing.T) {
	recorder := tracetest.NewSpanRecorder()
	runTraced(t, sdk.NewTracerProvider(sdk.WithSpanProcessor(recorder)), 3, func(*hark.Producer) hark.Handler {
		return hark.HandleBatch(func(context.Context, []hark.Record[[]byte]) error { return nil })
	})
	span := recorder.Ended()[0]
	if links := span.Links(); len(links) != 3 || links[2].SpanContext.TraceID().String() != parentTrace || span.Parent().IsValid() {
		t.Errorf("got the links %v and the parent %v", links, span.Parent())
	}
}

func TestASpansErrorIsShortAndValidText(t *testing.T) {
	recorder := tracetest.NewSpanRecorder()
	runTraced(t, sdk.NewTracerProvider(sdk.WithSpanProcessor(recorder)), 1, func(*hark.Producer) hark.Handler {
		return hark.Handle(func(_ context.Context, r hark.Record[[]byte]) error {
			if r.Attempt == 1 {
				return errors.New("bad key \xff" + strings.Repeat("x", 1<<20))
			}
			return nil
		})
	})
	if text := recorder.Ended()[0].Status().Description; len(text) > 2000 || !strings.HasPrefix(text, "bad key \uFFFDx") {
		t.Errorf("got %d bytes: %.20q", len(text), text)
	}
}

func TestWithoutAProviderNothingIsTraced(t *testing.T) {
	runTraced(t, nil, 1, func(*hark.Producer) hark.Handler {
		return hark.Handle(func(ctx context.Context, _ hark.Record[[]byte]) error {
			if trace.SpanContextFromContext(ctx).IsValid() {
				t.Error("the call has a span")
			}
			return nil
		})
	})
}
