// Package guarantee_test runs the guarantee suite on Apache Kafka, and what only
// a real process can show.
package guarantee_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/e2e/cluster"
	"github.com/hark/hark/internal/guarantee"
)

func TestMain(m *testing.M) { cluster.Main(m) }

var must = cluster.Must

func TestApacheKafka(t *testing.T) {
	kafka := cluster.Shared(t)
	guarantee.Run(t, guarantee.Cluster{
		Addr: kafka.Addr,
		Foreign: func(t *testing.T, topic string, codecs, values []string) {
			var records []*kgo.Record
			for _, value := range values {
				records = append(records, &kgo.Record{Topic: topic, Value: []byte(value), Timestamp: time.Now()})
			}
			var batches []cluster.Batch
			for _, codec := range codecs {
				batches = append(batches, cluster.Batch{Codec: codec, Records: records})
			}
			kafka.JavaProduce(t, batches...)
		},
	})
}
