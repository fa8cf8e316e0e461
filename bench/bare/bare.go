// Package bare is the loop that a user of franz-go would write, for the
// contenders that are built on it.
package bare

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/bench/meter"
)

// Loop gives handle each partition's share of each fetch. Autocommit covers only
// the polls before the latest, so it commits after processing.
func Loop(ctx context.Context, pass *meter.Pass, handle func([]*kgo.Record)) error {
	client, err := kgo.NewClient(
		kgo.SeedBrokers(pass.Brokers), kgo.ConsumerGroup(pass.Group), kgo.ConsumeTopics(pass.Topics...),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.AutoCommitInterval(100*time.Millisecond),
		kgo.FetchMaxPartitionBytes(4<<20), // Less CPU a record than the default, for more memory.
	)
	if err != nil {
		return err
	}
	defer client.Close()
	for {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		fetches.EachPartition(func(p kgo.FetchTopicPartition) { handle(p.Records) })
	}
}
