package batch

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// aborted lists, for each producer, where its aborted transactions start. The
// broker sends their records anyway and leaves it to the client to drop them.
type aborted map[int64][]int64

func newAborted(transactions []kmsg.FetchResponseTopicPartitionAbortedTransaction) aborted {
	if len(transactions) == 0 {
		return nil
	}
	a := aborted{}
	for _, t := range transactions {
		a[t.ProducerID] = append(a[t.ProducerID], t.FirstOffset)
	}
	for _, starts := range a {
		slices.Sort(starts) // the protocol promises no order
	}
	return a
}

// hides reports whether b is a marker or part of an aborted transaction. It must
// see every batch, in order.
func (a aborted) hides(b *kmsg.RecordBatch) bool {
	starts := a[b.ProducerID]
	inAborted := b.Attributes&transactionalBit != 0 && len(starts) > 0 && starts[0] <= b.FirstOffset
	if b.Attributes&controlBit == 0 {
		return inAborted
	}
	// A producer has one transaction open at a time, so its next marker ends that one.
	if inAborted {
		a[b.ProducerID] = starts[1:]
	}
	return true
}
