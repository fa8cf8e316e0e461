package hark

import (
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Record is one Kafka record whose value has been decoded into a T.
//
// A handler may keep a record and all that it points to. It must not write to
// the bytes of the key, the value or a header: retries and dead letters use them.
type Record[T any] struct {
	Topic     string
	Partition int32
	// Tombstone says that the value is null. Value is then the zero T.
	Tombstone bool
	// LogAppendTime says that the broker set Timestamp, not the producer.
	LogAppendTime bool
	// Replayed says that the record comes from the dead-letter topic. Its
	// topic, partition, offset and timestamp are the original ones.
	Replayed  bool
	Offset    int64
	Timestamp time.Time
	// Key is nil when the record has no key.
	Key     []byte
	Value   T
	Headers []Header
	// Attempt counts calls for this record in this process, from 1. Outages
	// and failed batches do not raise it.
	Attempt int
}

// Header is one record header. Keys may repeat, and order is kept.
type Header = kgo.RecordHeader

// Payload is a record's key or value as it is stored in Kafka, with what a
// [Decoder] needs to find its schema.
type Payload struct {
	Topic   string
	IsKey   bool
	Bytes   []byte
	Headers []Header
}

// KeyPayload returns the record's key, ready for a [Decoder].
func (r Record[T]) KeyPayload() Payload {
	return Payload{Topic: r.Topic, IsKey: true, Bytes: r.Key, Headers: r.Headers}
}
