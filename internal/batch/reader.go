package batch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A span is the unit in which memory is taken and given back, so a held record
// keeps at most this much of its neighbours alive.
const (
	spanBytes = 32 << 10
	// SpanRecords is the most records in a span.
	SpanRecords = 512
)

// Where things are in a record batch, and what its attribute bits mean.
const (
	lengthEnd = 12
	magicAt   = 16
	crcEnd    = 21

	codecBits        = 0x07
	logAppendTimeBit = 0x08
	transactionalBit = 0x10
	controlBit       = 0x20
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errFraming = errors.New("its records are cut short or out of order")
)

// An Error says that a batch cannot be read.
type Error struct {
	Offset int64
	Err    error
}

func (e *Error) Error() string { return fmt.Sprintf("the batch at offset %d: %v", e.Offset, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// A Span is a stretch of the log that one leader epoch wrote. An offset in it
// without a record is a marker, an aborted record or a gap.
type Span struct {
	From, To int64
	Epoch    int32
	Records  []Record
	// Data runs from the first record's body to the end of the last one's.
	Data []byte
	// Pause says that the span ends a compressed batch. To stop here wastes no
	// decompression, and to go on may take much more memory than the response did.
	Pause bool
}

// A Reader reads fetch responses. It is not safe for concurrent use.
type Reader struct {
	// Decompress returns a batch's records. The result need only last until the next call.
	Decompress func(src []byte, codec kgo.CompressionCodecType) ([]byte, error)
	SkipCRC    bool

	span Span
	take func(Span) bool // nil once it has had enough
}

// Read gives take the log from an offset on, in consecutive spans, until take
// returns false or the response ends. take must copy what it keeps. An error
// concerns the batch after the last span.
func (r *Reader) Read(response *kmsg.FetchResponseTopicPartition, from int64, take func(Span) bool) error {
	r.span, r.take = Span{From: from, To: from, Records: r.span.Records}, take
	defer r.flush()
	aborted := newAborted(response.AbortedTransactions)
	rest := response.RecordBatches
	for len(rest) > magicAt && r.take != nil {
		size := lengthEnd + int64(binary.BigEndian.Uint32(rest[lengthEnd-4:]))
		if size > int64(len(rest)) {
			break // a broker fills the response up with the start of the next batch
		}
		if err := r.readBatch(rest[:size], aborted); err != nil {
			return &Error{Offset: int64(binary.BigEndian.Uint64(rest)), Err: err}
		}
		rest = rest[size:]
	}
	if len(rest) > 0 && r.span.To == from { // the next response would be the same
		return &Error{Offset: from, Err: errors.New("the broker sent only a part of it; check that broker's log for a damaged segment")}
	}
	return nil
}

func (r *Reader) readBatch(raw []byte, aborted aborted) error {
	if len(raw) > magicAt && raw[magicAt] < 2 {
		return errors.New("it has a message format older than Kafka 0.11; copy the topic with a current producer")
	}
	var b kmsg.RecordBatch
	if err := b.ReadFrom(raw); err != nil {
		return errFraming
	}
	if !r.SkipCRC && crc32.Checksum(raw[crcEnd:], castagnoli) != uint32(b.CRC) {
		return errors.New("its checksum is wrong")
	}
	// Compaction keeps a batch's last offset even when it removes that record.
	end := b.FirstOffset + int64(b.LastOffsetDelta) + 1
	hidden := aborted.hides(&b)
	if end <= r.span.To {
		return nil
	}
	if b.PartitionLeaderEpoch != r.span.Epoch {
		r.flush()
		r.span.Epoch = b.PartitionLeaderEpoch
	}
	records, codec := raw[len(raw)-len(b.Records):], kgo.CompressionCodecType(b.Attributes&codecBits)
	if hidden || b.NumRecords == 0 {
		r.span.To = end
		return nil
	}
	if codec != kgo.CodecNone {
		if r.flush(); r.take == nil { // a span's data lies in one buffer
			return nil
		}
		var err error
		if records, err = r.Decompress(records, codec); err != nil {
			return err
		}
	}
	if err := r.readRecords(&b, records); err != nil {
		return err
	}
	r.span.To = max(r.span.To, end)
	if r.span.Pause = codec != kgo.CodecNone; r.span.Pause {
		r.flush()
	}
	return nil
}

func (r *Reader) readRecords(b *kmsg.RecordBatch, records []byte) error {
	logAppendTime := b.Attributes&logAppendTimeBit != 0
	previous, end := int64(-1), 0
	for range b.NumRecords {
		length, start := varint(records, end)
		if end = pass(length, start); length <= 0 || end > len(records) {
			return errFraming
		}
		record := records[:end]
		timeDelta, start := varint(record, start+1) // after an unused byte of attributes
		offsetDelta, start := varint(record, start)
		if offsetDelta <= previous || offsetDelta > math.MaxInt32 || !framed(record, start) {
			return errFraming
		}
		previous = offsetDelta
		offset, body := b.FirstOffset+offsetDelta, record[start:]
		if offset < r.span.To {
			continue // a broker sends whole batches
		}
		// Slices of one buffer share its end, so their capacities say where they start.
		at := cap(r.span.Data) - cap(body)
		if n := len(r.span.Records); n == 0 || n == SpanRecords || at+len(body) > spanBytes {
			if n > 0 {
				if r.flush(); r.take == nil {
					return nil
				}
			}
			r.span.Data, at = body, 0
		}
		r.span.Data = r.span.Data[:at+len(body)]
		timestamp := b.FirstTimestamp + timeDelta
		if logAppendTime {
			timestamp = b.MaxTimestamp
		}
		r.span.Records = append(r.span.Records, Record{offset, timestamp, uint32(at), logAppendTime})
		r.span.To = offset + 1
	}
	return nil
}

// flush hands the current span over and starts the next.
func (r *Reader) flush() {
	if r.take != nil && r.span.To > r.span.From && !r.take(r.span) {
		r.take = nil
	}
	r.span = Span{From: r.span.To, To: r.span.To, Epoch: r.span.Epoch, Records: r.span.Records[:0]}
}
