// Package tracing owns Hark's OpenTelemetry spans, and how a trace travels in a
// record's headers. It links the API alone; the program chooses an SDK.
//
// It imports nothing from Hark.
package tracing

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

const (
	scope = "github.com/hark/hark"
	// placeholder is the type of the global provider before a program sets one. Its
	// spans record nothing, but are not free. Keeping its value from our start would
	// not do: another package's init may have set a real one by then.
	placeholder = "*global.tracerProvider"
	// maxError keeps a full batch of spans under the 4 MiB that a collector takes.
	maxError = 1024
)

var w3c = propagation.NewCompositeTextMapPropagator(propagation.TraceContext{}, propagation.Baggage{})

// A Tracer starts spans. Where it is nil, tracing is off and no method is called.
type Tracer struct{ tracer trace.Tracer }

// New returns a tracer of a provider, or else of the global one, or else nil.
func New(provider trace.TracerProvider) *Tracer {
	if provider == nil {
		if provider = otel.GetTracerProvider(); fmt.Sprintf("%T", provider) == placeholder {
			return nil
		}
	}
	return &Tracer{provider.Tracer(scope)}
}

// A Call describes a handler's call on records of one partition.
type Call struct {
	Group, Topic string
	Partition    int32
	// Offset and Attempt are the first record's.
	Offset   int64
	Attempt  int
	Replayed bool
	// Headers holds each record's.
	Headers [][]kgo.RecordHeader
}

var errPanic = errors.New("the handler panicked")

// Process runs a call in a span. That continues the trace of a single record, and
// links to those of a batch's.
func (t *Tracer) Process(ctx context.Context, c Call, call func(context.Context) error) (err error) {
	attributes := append(messaging("process", c.Topic),
		attribute.String("messaging.consumer.group.name", c.Group),
		attribute.String("messaging.destination.partition.id", strconv.Itoa(int(c.Partition))),
		attribute.Int64("messaging.kafka.offset", c.Offset),
		attribute.Int("hark.attempt", c.Attempt), attribute.Bool("hark.replayed", c.Replayed))
	var links []trace.Link
	if len(c.Headers) == 1 {
		ctx = w3c.Extract(ctx, (*carrier)(&c.Headers[0]))
	} else {
		attributes = append(attributes, attribute.Int("messaging.batch.message_count", len(c.Headers)))
		for i := range c.Headers {
			if link := trace.LinkFromContext(w3c.Extract(ctx, (*carrier)(&c.Headers[i]))); link.SpanContext.IsValid() {
				links = append(links, link)
			}
		}
	}
	ctx, span := t.tracer.Start(ctx, "process "+c.Topic,
		trace.WithSpanKind(trace.SpanKindConsumer), trace.WithAttributes(attributes...), trace.WithLinks(links...))
	err = errPanic // unless the call returns
	defer func() { end(span, err) }()
	return call(ctx)
}

// Send starts the span of a send, and puts it in a copy of the record's headers.
// Outside any trace, it continues the one that the headers name.
func (t *Tracer) Send(ctx context.Context, r *kgo.Record) (done func(error)) {
	headers := carrier(slices.Clone(r.Headers))
	if !trace.SpanContextFromContext(ctx).IsValid() {
		ctx = w3c.Extract(ctx, &headers)
	}
	ctx, span := t.tracer.Start(ctx, "send "+r.Topic, trace.WithSpanKind(trace.SpanKindProducer), trace.WithAttributes(messaging("send", r.Topic)...))
	w3c.Inject(ctx, &headers)
	r.Headers = headers
	return func(err error) { end(span, err) }
}

// Transport gives each request a span, until its response's headers have come. The
// span leaves the path out, since a webhook's path is often its secret.
func (t *Tracer) Transport(next http.RoundTripper) http.RoundTripper { return &transport{t, next} }

type transport struct {
	*Tracer
	next http.RoundTripper
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx, span := t.tracer.Start(r.Context(), r.Method, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(
		attribute.String("http.request.method", r.Method), attribute.String("server.address", r.URL.Hostname())))
	r = r.Clone(ctx)
	w3c.Inject(ctx, propagation.HeaderCarrier(r.Header))
	response, err := t.next.RoundTrip(r)
	if err == nil {
		span.SetAttributes(attribute.Int("http.response.status_code", response.StatusCode))
		if response.StatusCode >= http.StatusBadRequest {
			span.SetStatus(codes.Error, "")
		}
	}
	end(span, err)
	return response, err
}

func (t *transport) CloseIdleConnections() { (&http.Client{Transport: t.next}).CloseIdleConnections() }

func messaging(operation, topic string) []attribute.KeyValue {
	return []attribute.KeyValue{
		attribute.String("messaging.system", "kafka"),
		attribute.String("messaging.operation.name", operation),
		attribute.String("messaging.operation.type", operation),
		attribute.String("messaging.destination.name", topic),
	}
}

func end(span trace.Span, err error) {
	if err != nil {
		// Protobuf refuses a whole batch of spans for one string that is not UTF-8.
		span.SetStatus(codes.Error, strings.ToValidUTF8(fmt.Sprintf("%.*v", maxError, err), "\uFFFD"))
	}
	span.End()
}

// A carrier is a record's headers. Where a name repeats, the last counts, as in Java.
type carrier []kgo.RecordHeader

func (c *carrier) Get(key string) string {
	for _, header := range slices.Backward(*c) {
		if header.Key == key {
			return string(header.Value)
		}
	}
	return ""
}

func (c *carrier) Set(key, value string) {
	*c = slices.DeleteFunc(*c, func(header kgo.RecordHeader) bool { return header.Key == key })
	*c = append(*c, kgo.RecordHeader{Key: key, Value: []byte(value)})
}

func (c *carrier) Keys() (keys []string) {
	for _, header := range *c {
		keys = append(keys, header.Key)
	}
	return keys
}
