package harktest

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/letter"
)

// Records returns all that a topic holds now, by partition and then by offset.
// It leaves out aborted and open transactions.
func (c Client) Records(ctx context.Context, topic string) ([]hark.Record[[]byte], error) {
	// Markers are kept because one may be the last thing in a partition.
	client, err := kgo.NewClient(c.options(kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())...)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	ends, err := stableEnds(ctx, kadm.NewClient(client), topic)
	if err != nil {
		return nil, err
	}
	unread, starts := map[int32]int64{}, map[int32]kgo.Offset{}
	for _, end := range ends {
		unread[end.Partition], starts[end.Partition] = end.Offset, kgo.NewOffset().AtStart()
	}
	client.AddConsumePartitions(map[string]map[int32]kgo.Offset{topic: starts})

	var records []hark.Record[[]byte]
	for len(unread) > 0 {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, fmt.Errorf("reading topic %q: %w", topic, err)
		}
		for r := range fetches.RecordsAll() {
			end := unread[r.Partition]
			if r.Offset < end && !r.Attrs.IsControl() {
				records = append(records, hark.Record[[]byte]{
					Topic: r.Topic, Partition: r.Partition, Offset: r.Offset,
					Timestamp: r.Timestamp, LogAppendTime: r.Attrs.TimestampType() == 1,
					Key: r.Key, Value: r.Value, Tombstone: r.Value == nil, Headers: r.Headers,
				})
			}
			if r.Offset+1 >= end {
				delete(unread, r.Partition)
			}
		}
	}
	slices.SortStableFunc(records, func(a, b hark.Record[[]byte]) int { return cmp.Compare(a.Partition, b.Partition) })
	return records, nil
}

// A DeadLetter is a record of a dead-letter topic, with what its hark.* headers say.
type DeadLetter struct {
	// Key, Value and Headers are the failed record's own.
	Key, Value []byte
	Headers    []hark.Header
	// Topic, Partition and Offset say where the record failed.
	Topic     string
	Partition int32
	Offset    int64
	Group     string
	Attempts  int
	Error     string
}

// DeadLetters returns all that a dead-letter topic holds now. For the headers as
// they are stored, use [Client.Records].
func (c Client) DeadLetters(ctx context.Context, topic string) ([]DeadLetter, error) {
	records, err := c.Records(ctx, topic)
	if err != nil {
		return nil, err
	}
	letters := make([]DeadLetter, len(records))
	for i, r := range records {
		headers, stamp, err := letter.Read(r.Headers)
		if err != nil {
			return nil, fmt.Errorf("topic %q, partition %d, offset %d: %w", topic, r.Partition, r.Offset, err)
		}
		letters[i] = DeadLetter{
			Key: r.Key, Value: r.Value, Headers: headers,
			Topic: stamp.Topic, Partition: stamp.Partition, Offset: stamp.Offset,
			Group: stamp.Group, Attempts: stamp.Attempts, Error: stamp.Error,
		}
	}
	return letters, nil
}
