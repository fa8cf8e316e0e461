package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"log"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// An Input is generated from a seed and loaded once, however many rows use it.
type Input struct {
	Name string
	// Records is the number over all topics. It is rounded so that every
	// partition has the same share.
	Records int
	// WarmUp is the number of records in a second set of topics, for warming up.
	WarmUp int
	// Topics is 1 when unset, and Partitions, of each topic, is 8.
	Topics, Partitions int
	Codec              kgo.CompressionCodec
	// BatchBytes bounds a batch before compression. It is 64 KiB when unset.
	BatchBytes int32
	// Record makes one record. The checksum is the sum of the weights, modulo 2³².
	Record func(rng *rand.Rand, partition int) (key, value []byte, weight uint32)
}

// sized returns the same input with another number of records.
func (in Input) sized(records, warmUp int) *Input {
	in.Records, in.WarmUp = records, warmUp
	return &in
}

// A topicSet is some topics, and what reading all of them must come to.
type topicSet struct {
	topics     []string
	partitions int
	records    int
	checksum   uint32
}

type loaded struct{ warmUp, measured topicSet }

func (b *Bench) load(ctx context.Context, in *Input) (sets loaded, err error) {
	if sets, ok := b.topics[in]; ok {
		return sets, nil
	}
	if in.WarmUp > 0 {
		if sets.warmUp, err = b.fill(ctx, in, in.WarmUp/b.divisor); err != nil {
			return sets, err
		}
	}
	if sets.measured, err = b.fill(ctx, in, in.Records/b.divisor); err != nil {
		return sets, err
	}
	b.topics[in] = sets
	return sets, nil
}

// plan names the topics after all that shapes them, so that a kept broker's
// copy is used only if it is the same.
func (in *Input) plan(records int) topicSet {
	topics := cmp.Or(in.Topics, 1)
	set := topicSet{partitions: cmp.Or(in.Partitions, 8)}
	set.records = max(records/(topics*set.partitions), 1) * topics * set.partitions
	key, value, _ := in.Record(seeded(), 0)
	shape := crc32.ChecksumIEEE(fmt.Append(nil, topics, set.partitions, in.Codec, in.BatchBytes, key, value))
	for i := range topics {
		set.topics = append(set.topics, fmt.Sprintf("bench-%s-%d-%08x-%d", in.Name, set.records, shape, i))
	}
	return set
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(2718, 3141)) }

// generate gives emit each record of the set, and adds up the set's checksum.
// It fills the partitions in turns of many records, which keeps batches full.
func (in *Input) generate(set *topicSet, emit func(*kgo.Record)) {
	const turn = 4096
	rng := seeded()
	for left := set.records / len(set.topics) / set.partitions; left > 0; left -= turn {
		for _, topic := range set.topics {
			for partition := range set.partitions {
				for range min(left, turn) {
					key, value, weight := in.Record(rng, partition)
					set.checksum += weight
					emit(&kgo.Record{Topic: topic, Partition: int32(partition), Key: key, Value: value})
				}
			}
		}
	}
}

func (b *Bench) producer(in *Input, linger time.Duration) (*kgo.Client, error) {
	return kgo.NewClient(
		kgo.SeedBrokers(b.brokers), kgo.MetadataMinAge(100*time.Millisecond),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(linger),
		kgo.ProducerBatchCompression(in.Codec), kgo.ProducerBatchMaxBytes(cmp.Or(in.BatchBytes, 64<<10)),
		kgo.MaxBufferedRecords(200_000), kgo.MaxBufferedBytes(64<<20),
	)
}

func (b *Bench) fill(ctx context.Context, in *Input, records int) (topicSet, error) {
	set := in.plan(records)
	client, err := b.producer(in, 100*time.Millisecond)
	if err != nil {
		return set, err
	}
	defer client.Close()
	stored, err := create(ctx, client, set)
	if err != nil {
		return set, err
	}
	if stored == set.records {
		in.generate(&set, func(*kgo.Record) {})
		return set, nil
	}
	if stored > 0 {
		return set, fmt.Errorf("topic %s is partly loaded; if no other run is loading it, delete it", set.topics[0])
	}
	log.Printf("loading %d records of %s", set.records, in.Name)
	promise := kgo.AbortingFirstErrPromise(client)
	in.generate(&set, func(r *kgo.Record) { client.Produce(ctx, r, promise.Promise()) })
	return set, errors.Join(client.Flush(ctx), promise.Err())
}

// create makes the set's topics if they are missing, waits for their leaders,
// and returns how many records they hold.
func create(ctx context.Context, client *kgo.Client, set topicSet) (stored int, err error) {
	admin := kadm.NewClient(client)
	created, err := admin.CreateTopics(ctx, int32(set.partitions), 1, nil, set.topics...)
	if err = cmp.Or(err, created.Error()); err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return 0, fmt.Errorf("creating %s: %w", set.topics[0], err)
	}
	for {
		ends, err := admin.ListEndOffsets(ctx, set.topics...)
		if err == nil && ends.Error() == nil && len(ends) == len(set.topics) {
			ends.Each(func(end kadm.ListedOffset) { stored += int(end.Offset) })
			return stored, nil
		}
		if err := sleep(ctx, 100*time.Millisecond); err != nil {
			return 0, fmt.Errorf("waiting for the leaders of %s: %w", set.topics[0], err)
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
