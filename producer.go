package hark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/feed"
	"github.com/hark/hark/internal/letter"
	"github.com/hark/hark/internal/producer"
	"github.com/hark/hark/internal/tracing"
)

// A Message is a record to send. Its bytes must not change until it is acknowledged.
type Message struct {
	Topic string
	// A nil Key is no key, and a nil Value is a tombstone.
	Key, Value []byte
	Headers    []Header
	// Timestamp defaults to now.
	Timestamp time.Time
	// Partition defaults to the one that Java's producer picks for the key.
	Partition *int32
}

func (m *Message) record() *kgo.Record {
	record := &kgo.Record{Topic: m.Topic, Partition: -1, Key: m.Key, Value: m.Value, Headers: m.Headers, Timestamp: m.Timestamp}
	if m.Partition != nil {
		record.Partition = *m.Partition
	}
	return record
}

// A Producer sends records through a client that all producers with equal
// properties share. It is safe for concurrent use, and needs no closing.
//
// Give it a handler's context, and the handler's record is finished only once the
// send is acknowledged by all replicas. Then, too, an outage or a missing topic is
// [Unavailable], so a handler can return the error as it is.
type Producer struct {
	pool           *producer.Pool
	plain, durable *producer.Route
	tracer         *tracing.Tracer
}

// Producer returns the producer for the runtime's properties with some overrides.
func (rt *Runtime) Producer(overrides config.Properties) (*Producer, error) {
	key := overrides.Identity()
	if known, ok := rt.producers.Load(key); ok {
		return known.(*Producer), nil
	}
	plain, durable, err := producer.Routes(rt.config.Kafka.With(overrides))
	if err != nil {
		return nil, err
	}
	p := &Producer{pool: &rt.clients, plain: plain, durable: durable, tracer: rt.tracer}
	rt.producers.Store(key, p)
	return p, nil
}

// CloseProducer waits for a producer's sends, until ctx ends, and closes its
// connections. A later send opens new ones.
func (rt *Runtime) CloseProducer(ctx context.Context, overrides config.Properties) error {
	p, err := rt.Producer(overrides)
	if err != nil {
		return err
	}
	rt.producers.Delete(overrides.Identity())
	return errors.Join(p.pool.Release(ctx, p.plain), p.pool.Release(ctx, p.durable))
}

// Send sends messages in order, and returns once all are acknowledged or ctx ends.
// After an error, some of them may still be written.
func (p *Producer) Send(ctx context.Context, messages ...Message) error {
	results := make(chan error, len(messages))
	for _, m := range messages {
		p.Enqueue(ctx, m, func(err error) { results <- err })
	}
	return await(ctx, results, len(messages))
}

// Enqueue sends a message without waiting for the broker, though it waits while
// the client's buffer is full. Messages keep the order in which they are enqueued.
//
// done gets the outcome, on a goroutine that it must not block. If done is nil, an
// error fails the call that ctx belongs to.
func (p *Producer) Enqueue(ctx context.Context, m Message, done func(error)) {
	route := p.plain
	if feed.Caller(ctx) != nil {
		route = p.durable
	}
	record := m.record()
	end, endSpan := feed.BeginSend(ctx), p.startSpan(ctx, record)
	p.pool.Send(ctx, route, record, true, func(err error) {
		endSpan(err)
		if done != nil {
			done(err)
			err = nil
		}
		end(err)
	})
}

func (p *Producer) startSpan(ctx context.Context, record *kgo.Record) (end func(error)) {
	if p.tracer == nil {
		return func(error) {}
	}
	return p.tracer.Send(ctx, record)
}

// deadLetters returns the function that writes a listener's dead letters.
func (p *Producer) deadLetters(topic, group string) func(context.Context, feed.Letter) error {
	return func(ctx context.Context, l feed.Letter) error {
		key, value, headers := l.Parts()
		stamp := letter.Stamp{
			Topic: l.Topic, Partition: l.Partition, Offset: l.Offset, Timestamp: time.UnixMilli(l.Timestamp),
			Group: group, Attempts: l.Attempts, Error: l.Cause.Error(),
		}
		return p.sendLetter(ctx, Message{Topic: topic, Key: key, Value: value, Headers: stamp.Append(headers)})
	}
}

// sendLetter leaves the headers as they are, and never creates the topic.
func (p *Producer) sendLetter(ctx context.Context, m Message) error {
	result := make(chan error, 1)
	p.pool.Send(ctx, p.durable, m.record(), false, func(err error) { result <- err })
	return await(ctx, result, 1)
}

// await returns the first error of n sends. It watches ctx itself, because the
// client does not give up a record that may already have been written.
func await(ctx context.Context, results <-chan error, n int) (first error) {
	for range n {
		select {
		case err := <-results:
			first = cmp.Or(first, err)
		case <-ctx.Done():
			return Unavailable(fmt.Errorf("waiting for the broker to acknowledge a send: %w", ctx.Err()), 0)
		}
	}
	return first
}
