package offsets

import (
	"context"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/broker"
)

// OpenReader is [hark.OpenReader] for someone who is waiting at a prompt. A dead
// address is an error at once, a group resumes at its offsets in ZooKeeper, and a
// reader without a group falls back on the beginning. options must have a Logger.
func OpenReader(ctx context.Context, cfg config.Config, options hark.ReaderOptions) (*hark.Reader, error) {
	if options.Group == "" {
		// Borrowed settings may say latest, which is meant for their own group.
		earliest, err := config.NewProperties(map[string]string{"auto.offset.reset": "earliest"})
		if err != nil {
			return nil, err
		}
		cfg.Kafka = cfg.Kafka.With(earliest)
	}
	if err := broker.Reach(ctx, cfg.Kafka); err != nil {
		return nil, err
	}
	if err := CarryOver(ctx, cfg.Kafka, options.Logger, options.Group, options.Topics...); err != nil {
		return nil, err
	}
	return hark.OpenReader(ctx, &cfg, options)
}
