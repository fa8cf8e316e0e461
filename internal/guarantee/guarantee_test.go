package guarantee_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/guarantee"
)

func TestEmbedded(t *testing.T) {
	const brokers = 3
	broker, err := harktest.StartBroker(kfake.NumBrokers(brokers))
	if err != nil {
		t.Fatal(err)
	}
	defer broker.Close()
	fake := broker.Cluster()
	guarantee.Run(t, guarantee.Cluster{
		Addr: broker.Addr(), Compact: fake.Compact,
		MoveLeader: func(t *testing.T, topic string, partition int32, write func()) {
			// kfake, unlike Kafka, cannot say where an epoch ended until the next has a record.
			defer fake.Fault(kfake.Fault{
				Keys: []kmsg.Key{kmsg.OffsetForLeaderEpoch}, Topic: topic, Err: kerr.LeaderNotAvailable, Count: -1,
			}).Remove()
			if err := fake.MoveTopicPartition(topic, partition, (fake.LeaderFor(topic, partition)+1)%brokers); err != nil {
				t.Fatal(err)
			}
			write()
		},
	})
}
