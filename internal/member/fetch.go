package member

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark/internal/batch"
	"github.com/hark/hark/status"
)

const (
	defaultResponseBytes  = 4 << 20
	defaultPartitionBytes = 1 << 20
	minPartitionBytes     = 16 << 10
	// maxIntake is how much one partition decompresses from one response before others get their turn.
	maxIntake = 8 << 20

	readCommitted = 1
)

// A fetchSession lets the broker remember the last request, so that the next one
// lists only the partitions that changed.
type fetchSession struct{ id, epoch int32 }

// An ask is one partition's part of a fetch request.
type ask struct {
	offset int64
	bytes  int32
}

func (f *fetcher) forgetSession() {
	f.known.epoch = 0 // with the old id, this closes the old session as it opens the new
	for _, c := range f.cursors {
		c.told = ask{}
	}
}

// fetch makes one request and gives the records to their partitions.
func (f *fetcher) fetch(ctx context.Context, wait time.Duration) error {
	response, err := f.request(wait).RequestWith(ctx, f.client.Broker(int(f.broker)))
	if err != nil {
		return err
	}
	switch err := kerr.ErrorForCode(response.ErrorCode); {
	case f.known.id != 0 && (errors.Is(err, kerr.FetchSessionIDNotFound) || errors.Is(err, kerr.InvalidFetchSessionEpoch)):
		f.known.id = 0
		f.forgetSession()
		return nil
	case err != nil:
		return err
	}
	if f.known = (fetchSession{response.SessionID, f.known.epoch%math.MaxInt32 + 1}); f.known.id == 0 {
		// A broker fills a response in order, and only in a session does it take turns.
		f.forgetSession()
		f.cursors = append(f.cursors[1:], f.cursors[0])
	}

	defer f.decoder.rest()
	for _, t := range response.Topics {
		for i := range t.Partitions {
			answer := &t.Partitions[i]
			if c := f.byID[identify(t.Topic, t.TopicID, answer.Partition)]; c != nil && c.room > 0 {
				f.receive(c, answer)
			}
		}
	}
	return nil
}

func (f *fetcher) request(wait time.Duration) *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel = readCommitted
	request.SessionID, request.SessionEpoch = f.known.id, f.known.epoch
	request.MaxWaitMillis = int32(wait.Milliseconds())
	request.MinBytes = f.client.OptValue(kgo.FetchMinBytes).(int32)
	request.Rack = f.client.OptValue(kgo.Rack).(string)
	request.MaxBytes = int32(max(minPartitionBytes,
		min(int64(cmp.Or(f.Consumer.FetchMaxBytes, defaultResponseBytes)), f.Memory.Limit()/8, f.Memory.Free())))

	for _, c := range f.cursors {
		var wish ask
		if c.room > 0 {
			wish = ask{c.next, int32(min(int64(cmp.Or(c.bytes, f.partitionBytes())), max(c.room, minPartitionBytes)))}
		}
		switch wish {
		case c.told:
		case ask{}:
			t := entryFor(&request.ForgottenTopics, c, func(t *kmsg.FetchRequestForgottenTopic) *string { return &t.Topic })
			t.TopicID, t.Partitions = c.topicID, append(t.Partitions, c.index)
		default:
			p := kmsg.NewFetchRequestTopicPartition()
			p.Partition, p.CurrentLeaderEpoch, p.FetchOffset, p.PartitionMaxBytes = c.index, c.leader.epoch, wish.offset, wish.bytes
			t := entryFor(&request.Topics, c, func(t *kmsg.FetchRequestTopic) *string { return &t.Topic })
			t.TopicID, t.Partitions = c.topicID, append(t.Partitions, p)
		}
		c.told = wish
	}
	return request
}

// entryFor returns the entry of a cursor's topic in a request, which it adds if need be.
func entryFor[T any](entries *[]T, c *cursor, name func(*T) *string) *T {
	for i := range slices.Backward(*entries) {
		if entry := &(*entries)[i]; *name(entry) == c.topic.name {
			return entry
		}
	}
	*entries = append(*entries, *new(T))
	entry := &(*entries)[len(*entries)-1]
	*name(entry) = c.topic.name
	return entry
}

// partitionBytes lets a few partitions fill a response between them.
func (f *fetcher) partitionBytes() int32 {
	return cmp.Or(f.Consumer.PartitionMaxBytes, max(defaultPartitionBytes, int32(defaultResponseBytes/len(f.cursors))))
}

// receive acts on one partition's part of a response.
func (f *fetcher) receive(c *cursor, answer *kmsg.FetchResponseTopicPartition) {
	if err := kerr.ErrorForCode(answer.ErrorCode); err != nil {
		c.checked = c.checked && !errors.Is(err, kerr.OffsetOutOfRange)
		f.stumble(c, err)
		return
	}
	if answer.PreferredReadReplica >= 0 && answer.PreferredReadReplica != f.broker {
		f.follow(c, answer.PreferredReadReplica)
		return
	}
	var err error
	if len(answer.RecordBatches) > 0 && f.Memory.Free() > 0 {
		err = f.admit(c, answer)
	}
	c.partition.Flush(answer.LogStartOffset, answer.LastStableOffset)
	if err != nil {
		f.stumble(c, err)
	} else {
		f.recovered(c)
	}
}

// admit adds records to their partition while there is room. The rest are fetched
// again, so a partition whose records swell much asks for less next time.
func (f *fetcher) admit(c *cursor, answer *kmsg.FetchResponseTopicPartition) error {
	room, fitted := min(c.room, maxIntake), true
	var taken status.Volume
	err := f.decoder.reader.Read(answer, c.next, func(span batch.Span) bool {
		c.sub.crop(&span, c.until, f.Group != "")
		bytes, added := c.partition.Add(span)
		if added && span.To > c.readTo {
			c.epoch, c.readTo = span.Epoch, span.To
			taken.Records += int64(len(span.Records))
			taken.Bytes += int64(len(span.Data))
		}
		room -= bytes
		fitted = added && span.To < c.until && f.Memory.Free() > 0 && (room > 0 || !span.Pause)
		return fitted
	})
	f.stats.consume(c.topic.name, taken)
	if fitted {
		c.bytes = int32(min(int64(c.bytes)*5/4, int64(f.partitionBytes())))
	} else {
		c.bytes = max(c.told.bytes/2, minPartitionBytes)
	}
	return err
}
