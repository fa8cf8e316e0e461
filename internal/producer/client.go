package producer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// defaultLimit is Kafka's own max.message.bytes. It serves where the topic's
// configuration may not be read.
const defaultLimit = 1<<20 + 12

// maxLimit is the most that a broker takes in one request by default.
const maxLimit = 100 << 20

// A client is a Kafka client that knows the size limit of each topic.
type client struct {
	*kgo.Client
	sends   sync.WaitGroup
	limits  sync.Map      // topic name to limit
	looking chan struct{} // held while a limit is looked up
}

type limit struct {
	bytes   int32
	doubted bool // a record has been too large since it was looked up
}

func newClient(route *Route) (*client, error) {
	c := &client{looking: make(chan struct{}, 1)}
	// A handler waits for its send, so lingering would only slow it down.
	options := slices.Concat([]kgo.Opt{
		kgo.ProducerLinger(0), kgo.RecordPartitioner(partitioner{}), kgo.MetadataMinAge(time.Second), kgo.AlwaysRetryEOF(),
	}, route.options)
	if !route.ownLimit {
		options = append(options, kgo.ProducerBatchMaxBytesFn(func(topic string) int32 {
			return cmp.Or(c.limit(topic).bytes, defaultLimit)
		}))
	}
	var err error
	c.Client, err = kgo.NewClient(options...)
	return c, err
}

func (c *client) limit(topic string) limit {
	stored, _ := c.limits.Load(topic)
	l, _ := stored.(limit)
	return l
}

func (c *client) doubtLimit(topic string) { c.limits.Store(topic, limit{c.limit(topic).bytes, true}) }

// learnLimit looks a topic's limit up if need be, and reports whether it has changed.
func (c *client) learnLimit(ctx context.Context, topic string, create bool) (changed bool, err error) {
	sure := func(l limit) bool { return l.bytes > 0 && !l.doubted }
	if sure(c.limit(topic)) {
		return false, nil
	}
	select {
	case c.looking <- struct{}{}:
		defer func() { <-c.looking }()
	case <-ctx.Done():
		return false, ctx.Err()
	}
	old := c.limit(topic)
	if sure(old) {
		return false, nil
	}
	bytes, err := c.describeLimit(ctx, topic)
	if errors.Is(err, kerr.UnknownTopicOrPartition) && create {
		bytes, err = defaultLimit, c.create(ctx, topic)
	}
	if err != nil {
		return false, err
	}
	if old.bytes > 0 && old.bytes != bytes {
		return true, nil
	}
	c.limits.Store(topic, limit{bytes: bytes})
	return false, nil
}

func (c *client) describeLimit(ctx context.Context, topic string) (int32, error) {
	described, err := kadm.NewClient(c.Client).DescribeTopicConfigs(ctx, topic)
	if _, denied := errors.AsType[*kadm.AuthError](err); denied {
		return defaultLimit, nil
	}
	if failed, ok := errors.AsType[*kadm.ShardErrors](err); ok {
		return 0, failed.Errs[0].Err // so that its cause can be told
	}
	for _, resource := range described {
		if errors.Is(resource.Err, kerr.UnknownTopicOrPartition) || errors.Is(resource.Err, kerr.InvalidTopicException) {
			return 0, resource.Err
		}
		for _, setting := range resource.Configs {
			if bytes, err := strconv.Atoi(setting.MaybeValue()); setting.Key == "max.message.bytes" && err == nil {
				return int32(min(max(bytes, 512), maxLimit)), nil
			}
		}
	}
	return defaultLimit, err
}

// create asks for a topic as Java's producer does, which makes it if the broker is set to.
func (c *client) create(ctx context.Context, topic string) error {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics, request.AllowAutoTopicCreation = []kmsg.MetadataRequestTopic{{Topic: &topic}}, true
	_, err := request.RequestWith(ctx, c)
	return err // a topic that is still being made looks like one that never will be
}

func (c *client) close(ctx context.Context) error {
	defer c.Close()
	flushed := make(chan struct{})
	go func() {
		c.sends.Wait()
		close(flushed)
	}()
	select {
	case <-flushed:
	case <-ctx.Done():
	}
	if n := c.BufferedProduceRecords(); n > 0 && ctx.Err() != nil {
		return fmt.Errorf("closing a producer with %d records not acknowledged: %w", n, ctx.Err())
	}
	return nil
}

// partitioner picks by murmur2 of the key, as Java does, unless a record names its partition.
type partitioner struct{ byKey kgo.TopicPartitioner }

var _ kgo.TopicPartitionerOnNewBatch = partitioner{}

func (partitioner) ForTopic(topic string) kgo.TopicPartitioner {
	return partitioner{kgo.StickyKeyPartitioner(nil).ForTopic(topic)}
}

func (p partitioner) RequiresConsistency(r *kgo.Record) bool {
	return r.Partition >= 0 || p.byKey.RequiresConsistency(r)
}

func (p partitioner) Partition(r *kgo.Record, n int) int {
	if r.Partition >= 0 {
		return int(r.Partition)
	}
	return p.byKey.Partition(r, n)
}

func (p partitioner) OnNewBatch() { p.byKey.(kgo.TopicPartitionerOnNewBatch).OnNewBatch() }
