// Command confluent is a confluent-kafka-go loop with an empty handler.
package main

import (
	"context"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/hark/hark/bench/meter"
)

func main() {
	meter.Main(func(ctx context.Context, pass *meter.Pass) error {
		consumer, err := kafka.NewConsumer(&kafka.ConfigMap{
			"bootstrap.servers": pass.Brokers, "group.id": pass.Group,
			"auto.offset.reset": "earliest", "isolation.level": "read_committed",
			"enable.auto.commit": false,
			// By default a full queue stops fetching for a whole second.
			"fetch.queue.backoff.ms": 5,
		})
		if err != nil {
			return err
		}
		defer consumer.Close()
		if err := consumer.SubscribeTopics(pass.Topics, nil); err != nil {
			return err
		}
		// A commit now and then costs less than storing each record's offset,
		// which is another call into C.
		const commitEvery = 50_000
		for seen := 0; ctx.Err() == nil; {
			switch event := consumer.Poll(100).(type) {
			case kafka.Error:
				return event
			case *kafka.Message:
				pass.Tallies[0].See(event.TopicPartition.Partition, meter.Weigh(event.Key, event.Value))
				if seen++; seen%commitEvery == 0 {
					if _, err := consumer.Commit(); err != nil {
						return err
					}
				}
			}
		}
		return nil
	})
}
