package batch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"
)

func encode(b kmsg.RecordBatch, records []kmsg.Record, codec kgo.CompressionCodec) []byte {
	for _, r := range records {
		r.Length = int32(len(r.AppendTo(nil)) - 1) // less the one byte of a length of 0
		b.Records = r.AppendTo(b.Records)
	}
	if compressor, _ := kgo.DefaultCompressor(codec); compressor != nil && len(records) > 0 {
		var used kgo.CompressionCodecType
		b.Records, used = compressor.Compress(new(bytes.Buffer), b.Records)
		b.Attributes |= int16(used)
	}
	b.Magic, b.NumRecords = 2, int32(len(records))
	raw := b.AppendTo(nil)
	binary.BigEndian.PutUint32(raw[lengthEnd-4:], uint32(len(raw)-lengthEnd))
	binary.BigEndian.PutUint32(raw[crcEnd-4:], crc32.Checksum(raw[crcEnd:], castagnoli))
	return raw
}

var (
	anyBytes = rapid.SampledFrom([][]byte{nil, {}, []byte("k"), bytes.Repeat([]byte("value"), 2000)})
	anyCodec = rapid.SampledFrom([]kgo.CompressionCodec{
		kgo.NoCompression(), kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(),
	})
)

// anyLog draws a log with compaction, changes of leader, and transactions that commit and abort.
func anyLog(t *rapid.T) *kmsg.FetchResponseTopicPartition {
	log, offset, epoch, open := &kmsg.FetchResponseTopicPartition{}, int64(0), int32(0), map[int64]int64{}
	for range rapid.IntRange(1, 12).Draw(t, "batches") {
		epoch += rapid.Int32Range(0, 1).Draw(t, "elections")
		b := kmsg.RecordBatch{FirstOffset: offset, PartitionLeaderEpoch: epoch, FirstTimestamp: 1000, MaxTimestamp: 5000}
		b.ProducerID = rapid.Int64Range(0, 2).Draw(t, "producer")
		var records []kmsg.Record
		codec := kgo.NoCompression()
		if first, isOpen := open[b.ProducerID]; isOpen && rapid.Bool().Draw(t, "marker") {
			commits := rapid.ByteMax(1).Draw(t, "commits")
			b.Attributes, records = transactionalBit|controlBit, []kmsg.Record{{Key: []byte{0, 0, 0, commits}}}
			if delete(open, b.ProducerID); commits == 0 {
				log.AbortedTransactions = append(log.AbortedTransactions,
					kmsg.FetchResponseTopicPartitionAbortedTransaction{ProducerID: b.ProducerID, FirstOffset: first})
			}
		} else {
			b.Attributes, codec = rapid.SampledFrom([]int16{0, logAppendTimeBit}).Draw(t, "time"), anyCodec.Draw(t, "codec")
			if b.ProducerID > 0 {
				if b.Attributes |= transactionalBit; !isOpen {
					open[b.ProducerID] = offset
				}
			}
			b.LastOffsetDelta = rapid.Int32Range(0, 9).Draw(t, "last")
			records = anyRecords(t, b.LastOffsetDelta)
		}
		log.RecordBatches = append(log.RecordBatches, encode(b, records, codec)...)
		offset += int64(b.LastOffsetDelta) + 1 + rapid.Int64Range(0, 1).Draw(t, "gap")
	}
	log.RecordBatches = log.RecordBatches[:len(log.RecordBatches)-rapid.IntRange(0, 30).Draw(t, "cut off")]
	return log
}

func anyRecords(t *rapid.T, last int32) (records []kmsg.Record) {
	for delta := range last + 1 {
		if rapid.IntRange(0, 3).Draw(t, "kept") == 0 {
			continue
		}
		r := kmsg.Record{OffsetDelta: delta, TimestampDelta64: rapid.Int64Range(-500, 500).Draw(t, "time")}
		r.Key, r.Value = anyBytes.Draw(t, "key"), anyBytes.Draw(t, "value")
		for range rapid.IntRange(0, 2).Draw(t, "headers") {
			r.Headers = append(r.Headers, kmsg.Header{Key: rapid.StringN(0, 2, -1).Draw(t, "name"), Value: anyBytes.Draw(t, "header")})
		}
		records = append(records, r)
	}
	return records
}

func show(offset, timestamp int64, epoch int32, key, value []byte, headers []kgo.RecordHeader) string {
	return fmt.Sprintf("%d %d %d %#v %#v %#v", offset, timestamp, epoch, key, value, headers)
}

func newReader() *Reader { return &Reader{Decompress: kgo.DefaultDecompressor().Decompress} }

func TestReaderAgreesWithFranzGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		log, from := anyLog(t), rapid.Int64Range(0, 1).Draw(t, "from")
		var got, want []string
		theirs, wantNext := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{Offset: from, IsolationLevel: kgo.ReadCommitted()},
			log, kgo.DefaultDecompressor(), nil)
		for _, r := range theirs.Records {
			want = append(want, show(r.Offset, r.Timestamp.UnixMilli(), r.LeaderEpoch, r.Key, r.Value, r.Headers))
		}
		next := from
		err := newReader().Read(log, from, func(s Span) bool {
			if s.From != next || len(s.Data) > spanBytes && len(s.Records) > 1 {
				t.Fatalf("a span of %d bytes starts at %d, after %d", len(s.Data), s.From, next)
			}
			for _, r := range s.Records {
				key, value, headers := Body(s.Data[r.At:]).Parts()
				got = append(got, show(r.Offset, r.Timestamp, s.Epoch, key, value, headers))
			}
			next = s.To
			return true
		})
		if (err == nil) != (theirs.Err == nil) || next != wantNext || !slices.Equal(got, want) {
			t.Fatalf("%d records up to %d (%v), want %d up to %d (%v)", len(got), next, err, len(want), wantNext, theirs.Err)
		}
	})
}

func TestNothingIsDecompressedOnceTheTakerHasHadEnough(t *testing.T) {
	log := &kmsg.FetchResponseTopicPartition{}
	for offset := range int64(5) {
		log.RecordBatches = append(log.RecordBatches,
			encode(kmsg.RecordBatch{FirstOffset: offset}, []kmsg.Record{{Value: make([]byte, 1<<20)}}, kgo.ZstdCompression())...)
	}
	decompressed, spans := 0, 0
	r := &Reader{Decompress: func(src []byte, codec kgo.CompressionCodecType) ([]byte, error) {
		decompressed++
		return kgo.DefaultDecompressor().Decompress(src, codec)
	}}
	err := r.Read(log, 0, func(s Span) bool { spans++; return !s.Pause || spans < 2 })
	if err != nil || decompressed != 2 || spans != 2 {
		t.Errorf("%d batches decompressed for %d spans (%v), want 2 and 2", decompressed, spans, err)
	}
}

func TestABadBatchIsNamedAndNotPassed(t *testing.T) {
	good := func(offset int64) []byte {
		return encode(kmsg.RecordBatch{FirstOffset: offset}, []kmsg.Record{{Value: []byte("v")}}, kgo.NoCompression())
	}
	for cause, damage := range map[string]func([]byte){
		"checksum":   func(raw []byte) { raw[len(raw)-2] ^= 1 },
		"Kafka 0.11": func(raw []byte) { raw[magicAt] = 1 },
	} {
		bad, next := good(1), int64(0)
		damage(bad)
		err := newReader().Read(&kmsg.FetchResponseTopicPartition{RecordBatches: slices.Concat(good(0), bad, good(2))}, 0,
			func(s Span) bool { next = s.To; return true })
		if named, ok := errors.AsType[*Error](err); !ok || named.Offset != 1 || !strings.Contains(err.Error(), cause) || next != 1 {
			t.Errorf("%s: read up to %d with error %v", cause, next, err)
		}
	}
}

func TestAResponseWithOnlyPartOfABatchIsAnError(t *testing.T) {
	raw := encode(kmsg.RecordBatch{FirstOffset: 7}, []kmsg.Record{{Value: []byte("v")}}, kgo.NoCompression())
	err := newReader().Read(&kmsg.FetchResponseTopicPartition{RecordBatches: raw[:len(raw)-1]}, 7, func(Span) bool { return true })
	if named, ok := errors.AsType[*Error](err); !ok || named.Offset != 7 || !strings.Contains(err.Error(), "only a part") {
		t.Errorf("got %v", err)
	}
}

func TestAHugeLengthIsRefusedWhereverItStands(t *testing.T) {
	for _, huge := range []int64{math.MaxInt32, 1<<32 + 1, math.MaxInt64} {
		// The record's length, then those of its key, value, header count, and header's name and value.
		for _, at := range []int{0, 4, 6, 8, 9, 11} {
			record := []byte{24, 0, 0, 0, 2, 'k', 2, 'v', 2, 2, 'n', 2, 'h'}
			number := binary.AppendVarint(nil, huge)
			record[0] += byte(2 * (len(number) - 1))
			b := kmsg.RecordBatch{NumRecords: 1}
			if err := newReader().readRecords(&b, slices.Replace(record, at, at+1, number...)); !errors.Is(err, errFraming) {
				t.Errorf("%d at byte %d: %v", huge, at, err)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(encode(kmsg.RecordBatch{LastOffsetDelta: 1},
		[]kmsg.Record{{Key: []byte("k")}, {OffsetDelta: 1, Headers: []kmsg.Header{{Key: "h"}}}}, kgo.NoCompression()))
	f.Fuzz(func(t *testing.T, raw []byte) {
		r := &Reader{SkipCRC: true, Decompress: func(src []byte, _ kgo.CompressionCodecType) ([]byte, error) { return src, nil }}
		next := int64(0)
		_ = r.Read(&kmsg.FetchResponseTopicPartition{RecordBatches: raw}, 0, func(s Span) bool {
			for _, record := range s.Records {
				if Body(s.Data[record.At:]).Parts(); record.Offset < next || record.Offset >= s.To {
					t.Fatalf("offset %d is not between %d and %d", record.Offset, next, s.To)
				}
				next = record.Offset + 1
			}
			return true
		})
	})
}
