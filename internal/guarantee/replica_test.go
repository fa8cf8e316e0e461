package guarantee_test

import (
	"context"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark"
	"github.com/hark/hark/harktest"
)

// The leader gives no records here, only the name of its follower.
func TestPreferredReplicaIsRead(t *testing.T) {
	broker, err := harktest.StartBroker(kfake.NumBrokers(2))
	if err != nil {
		t.Fatal(err)
	}
	defer broker.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := broker.Produce(ctx, hark.Message{Topic: "orders"}); err != nil {
		t.Fatal(err)
	}
	fake := broker.Cluster()
	leader := fake.LeaderFor("orders", 0)
	fake.SetFollowers("orders", 0, []int32{1 - leader})
	fake.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		if fake.CurrentNode() != leader {
			return nil, nil, false
		}
		partition := kmsg.NewFetchResponseTopicPartition()
		partition.PreferredReadReplica = 1 - leader
		response := request.ResponseKind().(*kmsg.FetchResponse)
		for _, topic := range request.(*kmsg.FetchRequest).Topics {
			response.Topics = append(response.Topics, kmsg.FetchResponseTopic{
				Topic: topic.Topic, TopicID: topic.TopicID, Partitions: []kmsg.FetchResponseTopicPartition{partition},
			})
		}
		return response, nil, true
	})

	handled := 0
	err = broker.Run(ctx, hark.Listener{
		Topics: []string{"orders"}, Group: "billing",
		Handler: hark.Handle(func(context.Context, hark.Record[[]byte]) error {
			handled++
			return nil
		}),
	})
	if err != nil || handled != 1 {
		t.Errorf("%d records were handled, want 1; error: %v", handled, err)
	}
}
