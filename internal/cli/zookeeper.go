package cli

import (
	"context"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/zookeeper"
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
