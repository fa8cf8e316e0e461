// Package producer owns the clients that write to Kafka: one for each set of
// properties, made on first use.
//
// It imports config, diagnose and failure.
package producer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/diagnose"
	"github.com/hark/hark/internal/failure"
)

// ErrClosed is the result of a send after [Pool.Close].
var ErrClosed = errors.New("the runtime is closed")

// A Route is the way to one pooled client.
type Route struct {
	key     string
	options []kgo.Opt
	// ownLimit keeps the user's limit on a batch's size, in place of each topic's.
	ownLimit bool
	// timeout bounds one send, unless it is zero.
	timeout time.Duration
}

// Routes returns the route for ordinary sends, and one for those that decide
// whether a record is finished: they wait for all replicas, and are as large as the
// topic allows. The two are the same unless the properties ask for less.
func Routes(properties config.Properties) (plain, durable *Route, err error) {
	connect, err := properties.ClientOptions()
	if err != nil {
		return nil, nil, err
	}
	insist, err := config.NewProperties(map[string]string{"acks": "all", "enable.idempotence": "true"})
	if err != nil {
		return nil, nil, err
	}
	strict := properties.With(insist)
	durable = &Route{key: strict.Identity(), options: slices.Concat(connect, strict.ProducerOptions()), timeout: strict.DeliveryTimeout()}
	acks, ownLimit := properties.Get("acks"), properties.Get("max.request.size") != ""
	if (acks == "" || acks == "all") && properties.Get("enable.idempotence") != "false" && !ownLimit {
		return durable, durable, nil
	}
	plain = &Route{key: "plain " + properties.Identity(), options: slices.Concat(connect, properties.ProducerOptions()), ownLimit: ownLimit, timeout: durable.timeout}
	return plain, durable, nil
}

// A Pool holds a runtime's clients. The zero value is ready to use.
type Pool struct {
	mu      sync.Mutex
	clients map[string]*client
	retired map[*client]struct{} // replaced, but with sends still on their way
	closed  bool
}

// Send queues a record, whose partition is -1 unless it must go to a certain one.
// It blocks only while the client's buffer is full or the topic is new to it, and
// calls done once, on a goroutine that must not be held up. A missing topic is
// created, where the broker allows that, only if create is set.
func (p *Pool) Send(ctx context.Context, route *Route, record *kgo.Record, create bool, done func(error)) {
	topic := record.Topic
	c, err := p.borrow(route)
	if err != nil {
		done(describe(topic, err))
		return
	}
	delivery, release := ctx, func() {}
	if route.timeout > 0 {
		delivery, release = context.WithTimeout(ctx, route.timeout)
	}
	finish := func(_ *kgo.Record, err error) {
		release()
		if errors.Is(err, kerr.MessageTooLarge) {
			c.doubtLimit(topic)
		}
		done(describe(topic, err))
		c.sends.Done()
	}
	switch changed, err := c.learnLimit(delivery, topic, create); {
	case err != nil:
		finish(nil, err)
	case changed:
		// A client reads a topic's limit once, so only a new one can use the new limit.
		release()
		c.sends.Done()
		p.retire(route.key, c)
		p.Send(ctx, route, record, create, done)
	default:
		c.Produce(delivery, record, finish)
	}
}

// describe says what a failed send means. Only a broker's final refusal is the record's fault.
func describe(topic string, err error) error {
	if err == nil {
		return nil
	}
	described := diagnose.Explain(fmt.Errorf("sending to topic %q: %w", topic, err))
	for _, refusal := range []error{
		kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord, kerr.InvalidTimestamp,
		kerr.InvalidTopicException, ErrClosed, config.ErrDisabled,
	} {
		if errors.Is(err, refusal) {
			return described
		}
	}
	return failure.Mark(described, failure.Unavailable, 0)
}

// borrow returns a route's client, with one more send counted.
func (p *Pool) borrow(route *Route) (*client, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, ErrClosed
	}
	c := p.clients[route.key]
	if c == nil {
		var err error
		if c, err = newClient(route); err != nil {
			return nil, err
		}
		if p.clients == nil {
			p.clients, p.retired = map[string]*client{}, map[*client]struct{}{}
		}
		p.clients[route.key] = c
	}
	c.sends.Add(1)
	return c, nil
}

// retire takes a client out of use, and closes it once its sends have ended.
func (p *Pool) retire(key string, c *client) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.clients[key] != c {
		return
	}
	delete(p.clients, key)
	p.retired[c] = struct{}{}
	go func() {
		c.sends.Wait()
		c.Close()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.retired, c)
	}()
}

// Release flushes and closes a route's client. The next send makes a new one.
func (p *Pool) Release(ctx context.Context, route *Route) error {
	p.mu.Lock()
	c := p.clients[route.key]
	delete(p.clients, route.key)
	p.mu.Unlock()
	if c == nil {
		return nil
	}
	return c.close(ctx)
}

// Close flushes and closes all clients. What is not acknowledged when ctx ends fails.
func (p *Pool) Close(ctx context.Context) (err error) {
	p.mu.Lock()
	clients := slices.AppendSeq(slices.Collect(maps.Values(p.clients)), maps.Keys(p.retired))
	p.clients, p.closed = nil, true
	p.mu.Unlock()
	for _, c := range clients {
		err = errors.Join(err, c.close(ctx))
	}
	return err
}
