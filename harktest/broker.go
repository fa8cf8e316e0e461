// Package harktest runs a Kafka broker and a schema registry inside the process,
// so that a service can test its listeners with nothing installed.
//
// The broker speaks Kafka's wire protocol on a loopback port and keeps its data
// in memory. It has no replication, so it cannot show what a failover does.
//
// It may import hark and what hark imports. None of those imports it.
package harktest

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxCommitMetadata is the default of Kafka's offset.metadata.max.bytes.
const maxCommitMetadata = 4096

// A Broker is an embedded Kafka broker, and a [Client] of it. It is safe for
// concurrent use.
type Broker struct {
	Client
	cluster *kfake.Cluster
}

// NewBroker starts a broker that lives until the test ends.
func NewBroker(t testing.TB) *Broker {
	t.Helper()
	broker, err := StartBroker()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(broker.Close)
	return broker
}

// StartBroker starts a broker on a free loopback port, outside a test. The caller
// closes it. Options are seldom needed; [kfake.Ports] fixes the port.
func StartBroker(options ...kfake.Opt) (*Broker, error) {
	defaults := []kfake.Opt{
		kfake.NumBrokers(1),
		// Tests should not have to wait as long as a production broker would have them.
		kfake.GroupMinSessionTimeout(time.Millisecond),
		kfake.BrokerConfigs(map[string]string{"group.consumer.heartbeat.interval.ms": "200"}),
	}
	cluster, err := kfake.NewCluster(append(defaults, options...)...)
	if err != nil {
		return nil, fmt.Errorf("starting the embedded broker: %w", err)
	}
	limitCommitMetadata(cluster)
	return &Broker{Client: Connect(cluster.ListenAddrs()[0]), cluster: cluster}, nil
}

// CreateTopic creates a topic. It is an error if the topic exists.
func (b *Broker) CreateTopic(topic string, partitions int32) error {
	if err := b.cluster.CreateTopic(topic, partitions, nil); err != nil {
		return fmt.Errorf("creating topic %q: %w", topic, err)
	}
	return nil
}

// Cluster returns the kfake cluster behind the broker, to inject faults.
func (b *Broker) Cluster() *kfake.Cluster { return b.cluster }

// Close stops the broker and drops its data. It may be repeated.
func (b *Broker) Close() { b.cluster.Close() }

// limitCommitMetadata refuses oversized metadata as Kafka does: that partition
// fails, and the rest of the request is committed. kfake alone accepts any size,
// which would let a test pass on progress that a real broker never stores.
func limitCommitMetadata(cluster *kfake.Cluster) {
	refusals := cluster.Fault()
	cluster.ControlKey(kmsg.OffsetCommit.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		refusals.Remove() // requests run one at a time, so the last one has been answered
		refusals = cluster.Fault(oversized(cluster, request)...)
		return nil, nil, false
	})
}

// oversized returns a fault for each partition of a commit whose metadata is too large.
func oversized(cluster *kfake.Cluster, request kmsg.Request) []kfake.Fault {
	commit, ok := request.(*kmsg.OffsetCommitRequest)
	if !ok {
		return nil
	}
	var faults []kfake.Fault
	for _, topic := range commit.Topics {
		for _, partition := range topic.Partitions {
			if partition.Metadata == nil || len(*partition.Metadata) <= maxCommitMetadata {
				continue
			}
			// Newer versions of the request name a topic only by its id.
			if info := cluster.TopicIDInfo(topic.TopicID); info != nil {
				topic.Topic = info.Topic
			}
			faults = append(faults, kfake.Fault{
				Topic:      topic.Topic,
				Partitions: []int32{partition.Partition},
				Err:        kerr.OffsetMetadataTooLarge,
				When:       func(r kmsg.Request) bool { return r == request },
			})
		}
	}
	return faults
}
