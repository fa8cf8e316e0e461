package rpipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"
	"unicode/utf16"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/broker"
)

// recountTime is how soon a send notices new partitions.
const recountTime = time.Minute

// A producer is rkafka's.
type producer struct {
	runtime *hark.Runtime
	client  *kgo.Client
	counts  map[string]count
	// compression applies to the topics in compressed, or to all if that is empty.
	compression config.Properties
	compressed  []string

	async bool
	// slots has a value for each send that is not acknowledged. A send waits for
	// room for at most wait, unless that is negative.
	slots chan struct{}
	wait  time.Duration
	// failed is the first failure that R has not been told of.
	failed atomic.Pointer[error]
}

type count struct {
	partitions int32
	at         time.Time
}

func (c *child) openProducer(r *request) error {
	p := &producer{
		counts: map[string]count{}, compressed: r.fields["compressed"],
		async: r.flag("async"), slots: make(chan struct{}, max(r.number("queue"), 1)), wait: r.millis("wait"),
	}
	properties, err := c.properties(r)
	if err != nil {
		return err
	}
	if p.compression, err = config.FromEntries(config.Entry{Name: "compression.type", Value: r.text("codec"), Origin: "compressionCodec"}); err != nil {
		return err
	}
	if p.client, err = broker.Connect(r.ctx, properties); err != nil {
		return err
	}
	p.runtime = hark.NewRuntime(&config.Config{Kafka: properties}, hark.Options{Logger: c.logger})
	c.producer = p
	return nil
}

func (p *producer) answer(r *request) error {
	switch r.text("op") {
	case "send":
		if failed := p.failed.Swap(nil); failed != nil {
			return fmt.Errorf("this message was not sent, because an earlier one failed: %w", *failed)
		}
		return p.send(r)
	case "close":
		return p.close(r.ctx)
	}
	return r.unknown()
}

func (p *producer) send(r *request) error {
	key := r.text("key")
	m := hark.Message{Topic: r.text("topic"), Key: []byte(key), Value: []byte(r.text("value"))}
	partitions, err := p.partitions(r.ctx, m.Topic)
	if err != nil {
		return err
	}
	m.Partition = new(partitionOf(key, partitions))
	var overrides config.Properties
	if len(p.compressed) == 0 || slices.Contains(p.compressed, m.Topic) {
		overrides = p.compression
	}
	sender, err := p.runtime.Producer(overrides)
	if err != nil {
		return err
	}
	if !p.async {
		ctx, cancel := context.WithTimeout(r.ctx, outagePatience)
		defer cancel()
		return sender.Send(ctx, m)
	}
	if err := p.awaitRoom(r.ctx); err != nil {
		return err
	}
	sender.Enqueue(context.WithoutCancel(r.ctx), m, func(err error) {
		if err != nil {
			p.failed.CompareAndSwap(nil, &err)
		}
		<-p.slots
	})
	return nil
}

func (p *producer) awaitRoom(ctx context.Context) error {
	var expired <-chan time.Time
	if p.wait >= 0 && len(p.slots) == cap(p.slots) {
		expired = time.After(p.wait)
	}
	select {
	case p.slots <- struct{}{}:
		return nil
	case <-expired:
		return errors.New("this message was not sent, because the queue is full; raise queueBufferingMaxMessages or queueEnqueueTimeoutTime")
	case <-ctx.Done():
		return ctx.Err()
	}
}

// partitions keeps an old count through an outage, so that a queue can go on filling.
func (p *producer) partitions(ctx context.Context, topic string) (int32, error) {
	known := p.counts[topic]
	if time.Since(known.at) < recountTime {
		return known.partitions, nil
	}
	partitions, err := broker.Partitions(ctx, p.client, topic)
	if partitions = cmp.Or(partitions, known.partitions); partitions == 0 {
		return 0, err
	}
	p.counts[topic] = count{partitions, time.Now()}
	return partitions, nil
}

// partitionOf picks as Kafka 0.8's producer does, by Java's hash code of the key.
func partitionOf(key string, partitions int32) int32 {
	var hash int32
	for _, unit := range utf16.Encode([]rune(key)) {
		hash = 31*hash + int32(unit)
	}
	// The lowest hash has no absolute value, and counts as 0.
	return max(hash, -hash, 0) % partitions
}

// close waits for the queue to empty. It may be repeated.
func (p *producer) close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, outagePatience)
	defer cancel()
	p.client.Close()
	err := p.runtime.Shutdown(ctx)
	if failed := p.failed.Swap(nil); failed != nil {
		return errors.Join(fmt.Errorf("a message was not sent: %w", *failed), err)
	}
	return err
}
