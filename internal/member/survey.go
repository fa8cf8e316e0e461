package member

import (
	"cmp"
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark/internal/ledger"
)

// What ListOffsets takes in place of a time.
const (
	logEnd   = -1
	logStart = -2
)

// A survey asks one leader a series of questions about its logs.
type survey struct {
	ctx     context.Context
	fetcher *fetcher
	leader  kmsg.Requestor
	cursors []*cursor
	failed  map[*cursor]error
	err     error // of a whole request; later questions are not asked
}

// surveys groups cursors by their leader, which alone can answer for them.
func (f *fetcher) surveys(ctx context.Context, match func(*cursor) bool) map[int32]*survey {
	var surveys map[int32]*survey
	for _, c := range f.cursors {
		if !match(c) {
			continue
		}
		if surveys == nil {
			surveys = map[int32]*survey{}
		}
		broker := c.leader.broker
		if surveys[broker] == nil {
			surveys[broker] = &survey{ctx: ctx, fetcher: f, leader: f.client.Broker(int(broker)), failed: map[*cursor]error{}}
		}
		surveys[broker].cursors = append(surveys[broker].cursors, c)
	}
	return surveys
}

// offsets returns the offset at a time, or at logStart or logEnd, in each log.
func (v *survey) offsets(at int64, isolation int8) map[*cursor]int64 {
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel = isolation
	for _, c := range v.cursors {
		p := kmsg.NewListOffsetsRequestTopicPartition()
		p.Partition, p.CurrentLeaderEpoch, p.Timestamp = c.index, c.leader.epoch, at
		t := entryFor(&request.Topics, c, func(t *kmsg.ListOffsetsRequestTopic) *string { return &t.Topic })
		t.Partitions = append(t.Partitions, p)
	}
	offsets := map[*cursor]int64{}
	if response, ok := v.ask(request).(*kmsg.ListOffsetsResponse); ok {
		for _, t := range response.Topics {
			for _, p := range t.Partitions {
				offsets[v.answered(t.Topic, p.Partition, p.ErrorCode)] = p.Offset
			}
		}
	}
	for _, c := range v.cursors {
		if _, ok := offsets[c]; !ok {
			v.failed[c] = errUnanswered
		}
	}
	return offsets
}

// An epochEnd is the highest leader epoch in a log that is not above the one
// asked for, and the offset after its last record.
type epochEnd struct {
	epoch int32
	end   int64
}

// epochEnds returns where an epoch ends in each log. It leaves out those for
// which there is no epoch to ask about, or nothing that could have changed.
func (v *survey) epochEnds(epochOf func(*cursor) int32) map[*cursor]epochEnd {
	request := kmsg.NewPtrOffsetForLeaderEpochRequest()
	request.ReplicaID = -1
	ends := map[*cursor]epochEnd{}
	for _, c := range v.cursors {
		epoch := epochOf(c)
		if epoch == ledger.NoEpoch || c.leader.epoch == ledger.NoEpoch || epoch == c.leader.epoch {
			continue
		}
		p := kmsg.NewOffsetForLeaderEpochRequestTopicPartition()
		p.Partition, p.CurrentLeaderEpoch, p.LeaderEpoch = c.index, c.leader.epoch, epoch
		t := entryFor(&request.Topics, c, func(t *kmsg.OffsetForLeaderEpochRequestTopic) *string { return &t.Topic })
		t.Partitions = append(t.Partitions, p)
		ends[c] = epochEnd{ledger.NoEpoch, -1}
	}
	if len(ends) == 0 {
		return ends
	}
	if response, ok := v.ask(request).(*kmsg.OffsetForLeaderEpochResponse); ok {
		for _, t := range response.Topics {
			for _, p := range t.Partitions {
				ends[v.answered(t.Topic, p.Partition, p.ErrorCode)] = epochEnd{p.LeaderEpoch, p.EndOffset}
			}
		}
	}
	return ends
}

func (v *survey) ask(request kmsg.Request) kmsg.Response {
	if v.err != nil {
		return nil
	}
	response, err := v.leader.Request(v.ctx, request)
	if v.err = err; err != nil {
		return nil
	}
	return response
}

// answered returns the cursor that an answer is about, and notes its error.
func (v *survey) answered(topic string, index int32, code int16) *cursor {
	c := v.fetcher.byID[answerID{topic: topic, index: index}]
	v.failed[c] = cmp.Or(v.failed[c], kerr.ErrorForCode(code))
	return c
}
