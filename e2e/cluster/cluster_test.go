package cluster_test

import (
	"context"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/e2e/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func read(t *testing.T, c *cluster.Cluster, topic string, count int) (records []*kgo.Record) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	client := c.Client(t, kgo.ConsumeTopics(topic))
	for len(records) < count {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			t.Fatal(err)
		}
		records = append(records, fetches.Records()...)
	}
	return records
}

func TestJavaProduceUsesEachCodec(t *testing.T) {
	c := cluster.Shared(t)
	topic := c.Topic(t, 2)
	sent := &kgo.Record{
		Topic: topic, Partition: 1, Value: []byte{}, Timestamp: time.Now().Add(-time.Hour).Truncate(time.Millisecond),
		Headers: []kgo.RecordHeader{{Key: "größe", Value: []byte{0, 255}}, {Key: "null"}},
	}
	var batches []cluster.Batch
	for _, codec := range cluster.Codecs {
		batches = append(batches, cluster.Batch{Codec: codec, Records: []*kgo.Record{sent}})
	}
	c.JavaProduce(t, batches...)

	for i, r := range read(t, c, topic, len(batches)) {
		if codec := int(r.Attrs.CompressionType()); codec != i {
			t.Errorf("the %s record has codec %d", cluster.Codecs[i], codec)
		}
		got := []any{r.Partition, r.Key, r.Value, r.Headers, r.Timestamp.UnixMilli()}
		want := []any{sent.Partition, sent.Key, sent.Value, sent.Headers, sent.Timestamp.UnixMilli()}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("read %#v, want %#v", got, want)
		}
	}
	listed := cluster.Output(t, cluster.Tool(t, "get-offsets", "--bootstrap-server", c.Addr, "--topic", topic))
	if !strings.Contains(listed, topic+":1:5") {
		t.Errorf("get-offsets printed %q", listed)
	}
}

func TestBrokerLeavesAndComesBack(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Brokers: 3})
	topic, client := c.Topic(t, 1), c.Client(t)
	if err := client.ProduceSync(t.Context(), &kgo.Record{Topic: topic, Value: []byte("kept")}).FirstErr(); err != nil {
		t.Fatal(err)
	}
	inSync := func(count int) func() bool {
		return func() bool {
			topics, err := kadm.NewClient(client).ListTopics(t.Context(), topic)
			return err == nil && len(topics[topic].Partitions[0].ISR) == count
		}
	}
	cluster.Await(t, "three replicas", inSync(3))
	c.Kill(t, 1)
	cluster.Await(t, "two replicas", inSync(2))
	if got := read(t, c, topic, 1)[0].Value; string(got) != "kept" {
		t.Errorf("read %q", got)
	}
	c.Restart(t, 1)
	cluster.Await(t, "three replicas again", inSync(3))
}
