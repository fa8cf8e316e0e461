// Command watermill is a Watermill subscriber with an empty handler. It does
// without the router, which would add a goroutine for each message.
package main

import (
	"context"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"

	"github.com/hark/hark/bench/meter"
)

func main() {
	meter.Main(func(ctx context.Context, pass *meter.Pass) error {
		config := kafka.DefaultSaramaSubscriberConfig()
		config.Version = sarama.V3_6_0_0
		config.ChannelBufferSize = 4096
		config.Consumer.IsolationLevel = sarama.ReadCommitted
		config.Consumer.Offsets.Initial = sarama.OffsetOldest
		config.Consumer.Offsets.AutoCommit.Interval = 100 * time.Millisecond
		subscriber, err := kafka.NewSubscriber(kafka.SubscriberConfig{
			Brokers: []string{pass.Brokers}, ConsumerGroup: pass.Group,
			Unmarshaler: kafka.DefaultMarshaler{}, OverwriteSaramaConfig: config,
		}, nil)
		if err != nil {
			return err
		}
		defer subscriber.Close()
		messages, err := subscriber.Subscribe(ctx, pass.Topics[0])
		if err != nil {
			return err
		}
		for m := range messages {
			partition, _ := kafka.MessagePartitionFromCtx(m.Context())
			key, _ := kafka.MessageKeyFromCtx(m.Context())
			pass.Tallies[0].See(partition, meter.Weigh(key, m.Payload))
			m.Ack()
		}
		return nil
	})
}
