package hark_test

import (
	"context"
	"crypto/rand"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/harktest"
)

// A new size limit takes a new client, while the old one may still have sends to finish.
func TestRaisingATopicsLimitFailsNoOtherSend(t *testing.T) {
	broker := harktest.NewBroker(t)
	cluster := broker.Cluster()
	must(t, cluster.CreateTopic("large", 1, map[string]string{"max.message.bytes": "1000"}))
	must(t, broker.CreateTopic("slow", 1))
	rt := hark.NewRuntime(broker.Config(), hark.Options{})
	producer, err := rt.Producer(config.Properties{})
	must(t, err)
	large := hark.Message{Topic: "large", Value: make([]byte, 5000)}
	rand.Read(large.Value)
	expectError(t, producer.Send(t.Context(), large), "MESSAGE_TOO_LARGE")

	outage := cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: "slow", Err: kerr.NotEnoughReplicas, Count: -1})
	slow := make(chan error, 1)
	producer.Enqueue(t.Context(), hark.Message{Topic: "slow"}, func(err error) { slow <- err })

	admin, err := kadm.NewOptClient(kgo.SeedBrokers(broker.Addr()))
	must(t, err)
	defer admin.Close()
	_, err = admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "max.message.bytes", Value: new("10000")}}, "large")
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	must(t, producer.Send(ctx, large))
	cancel()
	must(t, producer.Send(t.Context(), large))

	outage.Remove()
	must(t, rt.Close())
	if len(slow) == 0 {
		t.Fatal("the runtime closed before a send had its outcome")
	}
	must(t, <-slow)
}
