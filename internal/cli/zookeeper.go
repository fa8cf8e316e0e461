package cli

import (
	"context"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/offsets"
	"github.com/hark/hark/internal/zookeeper"
	"github.com/hark/hark/platform"
)

// resolved is [connection.config] for a command that is about to connect: brokers
// that only ZooKeeper knows have been looked up, and the properties fit together.
func (c *connection) resolved(ctx context.Context, in *invocation) (*config.Config, error) {
	cfg, err := c.config(in)
	if err != nil {
		return nil, err
	}
	if !cfg.Kafka.Enabled() {
		return nil, badUsage(config.ErrDisabled)
	}
	if cfg.Kafka, err = zookeeper.Resolve(ctx, cfg.Kafka); err != nil {
		return nil, err
	}
	_, err = cfg.Kafka.ClientOptions()
	return cfg, badUsage(err)
}

// brokerFinder asks each ensemble once, so that a reload sees the same properties
// even if brokers have come or gone.
func brokerFinder(ctx context.Context) func(config.Properties) (config.Properties, error) {
	known := map[string]config.Properties{}
	return func(properties config.Properties) (config.Properties, error) {
		key := properties.Get("zookeeper.connect") + " " + properties.Get("security.protocol")
		if found, ok := known[key]; ok {
			return found, nil
		}
		found, err := zookeeper.Brokers(ctx, properties)
		if err == nil {
			known[key] = found
		}
		return found, failure.Mark(err, failure.Unavailable, 0)
	}
}

// unknownBrokers stands in for [brokerFinder] where nothing may connect.
func unknownBrokers(config.Properties) (config.Properties, error) {
	return config.FromEntries(config.Entry{Name: "bootstrap.servers", Value: "unknown.invalid", Origin: "ZooKeeper, which was not asked"})
}

func carryOffsetsOver(in *invocation) func(context.Context, config.Properties, platform.ListenerConfig) error {
	return func(ctx context.Context, properties config.Properties, l platform.ListenerConfig) error {
		return failure.Mark(offsets.CarryOver(ctx, properties, in.log, l.Group, l.Topics...), failure.Unavailable, 0)
	}
}

// badConfig is [badUsage], unless the fault is that something is away.
func badConfig(err error) error {
	if kind, _ := failure.Classify(err); kind == failure.Unavailable {
		return err
	}
	return badUsage(err)
}
