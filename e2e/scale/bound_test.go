package scale

import (
	"cmp"
	"context"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/e2e/cluster"
	"github.com/hark/hark/harktest"
)

const (
	memory = 64 * mebibyte
	// bound is the manual's: three times memory, and more for each group member.
	bound, boundForEachMember = 3 * memory, mebibyte
)

// A shape is an input that is larger than the bound, once decompressed and queued.
type shape struct {
	topics, partitions int
	records, size      int
	// noise is how many bytes of a value do not compress.
	noise int
	key   func(i int) int
	// fill is how much must be buffered, for the bound to have been pressed.
	fill int
}

func distinct(i int) int { return i }

var shapes = map[string]shape{
	"1,000 partitions":      {1, 1000, 300_000, 1000, 100, distinct, memory / 2},
	"200 listeners":         {200, 1, 500_000, 1000, 100, distinct, memory / 2},
	"a million keys":        {1, 8, 1_000_000, 200, 10, distinct, memory / 2},
	"one very hot key":      {1, 1, 1_000_000, 200, 10, func(i int) int { return i * max(i%100-98, 0) }, mebibyte / 2}, // reading ahead stops early
	"8 MB records":          {1, 8, 32, 8_000_000, 8_000_000, distinct, memory / 2},
	"1,000 to 1 compressed": {1, 8, 40_000, 32_000, 0, distinct, memory / 2},
}

func TestMemoryStaysWithinItsBound(t *testing.T) {
	kafka := cluster.Start(t, cluster.Options{Properties: []string{"message.max.bytes=10000000"}})
	for name, s := range shapes {
		t.Run(name, func(t *testing.T) {
			topics := s.load(t, kafka)
			p := startService(t, kafka, s.fill, topics...)
			ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
			defer cancel()
			for _, topic := range topics {
				must(t, harktest.Connect(kafka.Addr).WaitFinished(ctx, topic, topic))
			}
			peak, allowed := peakMemory(t, p), bound+len(topics)*boundForEachMember
			t.Logf("%d MiB at the peak, of %d MiB allowed", peak/mebibyte, allowed/mebibyte)
			if peak > allowed {
				t.Error("the peak is above the bound")
			}
			p.Stop()
			if calls := int(numberAfter(t, p.Printed(), "calls:")); calls != s.records {
				t.Errorf("%d calls for %d records", calls, s.records)
			}
		})
	}

	t.Run("a batch past the limit is refused", func(t *testing.T) {
		p := startService(t, kafka, 1, shape{1, 1, 1, 3 * memory, 0, distinct, 0}.load(t, kafka)...)
		p.Await("set memory to twice its size", 1)
		if peak := peakMemory(t, p); peak > bound {
			t.Errorf("it took %d MiB to refuse", peak/mebibyte)
		}
	})
}

func startService(t *testing.T, kafka *cluster.Cluster, fill int, topics ...string) *cluster.Process {
	t.Helper()
	line := []string{cluster.Build(t, "e2e/scale/testdata/service"), kafka.Addr, strconv.Itoa(memory), strconv.Itoa(fill)}
	return start(t, nil, append(line, topics...)...)
}

// load fills one partition after another, which keeps batches full.
func (s shape) load(t *testing.T, kafka *cluster.Cluster) (topics []string) {
	t.Helper()
	client := kafka.Client(t, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.ZstdCompression()),
		kgo.ProducerBatchMaxBytes(int32(max(s.size+1000, 1_000_000))), kgo.BrokerMaxWriteBytes(1<<30), kgo.ProducerLinger(100*time.Millisecond))
	values, random := make([][]byte, min(s.records, 4*mebibyte/s.size+1)), rand.NewChaCha8([32]byte{})
	for i := range values {
		values[i] = make([]byte, s.size)
		_, _ = random.Read(values[i][:s.noise]) // it cannot fail
	}
	for range s.topics {
		topics = append(topics, kafka.Topic(t, int32(s.partitions)))
	}
	promise := kgo.AbortingFirstErrPromise(client)
	for i := range s.records {
		log := i * s.topics * s.partitions / s.records
		client.Produce(t.Context(), &kgo.Record{
			Topic: topics[log/s.partitions], Partition: int32(log % s.partitions),
			Key: []byte(strconv.Itoa(s.key(i))), Value: values[i%len(values)],
		}, promise.Promise())
	}
	must(t, cmp.Or(client.Flush(t.Context()), promise.Err()))
	return topics
}
