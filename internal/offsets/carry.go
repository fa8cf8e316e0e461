package offsets

import (
	"context"
	"errors"
	"log/slog"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/zookeeper"
)

// CarryOver commits to the brokers the offsets that an old group keeps in
// ZooKeeper, for the partitions that have no commit there. It must come before the
// group is joined. Given no topics, it takes all of the group's. It does nothing
// without zookeeper.connect.
func CarryOver(ctx context.Context, properties config.Properties, logger *slog.Logger, group string, topics ...string) error {
	if group == "" || len(properties.ZooKeeper().Servers) == 0 || !properties.Enabled() {
		return nil
	}
	g, err := Open(ctx, properties, group)
	if err != nil {
		return err
	}
	defer g.Close()
	owed, err := g.owed(ctx, topics)
	if err != nil || len(owed) == 0 {
		return err
	}
	if err = g.commit(ctx, owed); errors.Is(err, errLive) {
		// A copy that started at the same time may have done it.
		if still, err := g.owed(ctx, topics); err != nil || len(still) == 0 {
			return err
		}
	}
	if err != nil {
		return g.fail("carrying over the offsets in ZooKeeper of", err)
	}
	logger.Info("carried offsets over from ZooKeeper", "group", group, "partitions", len(owed.Sorted()))
	return nil
}

// owed returns the old offsets of partitions that exist and have no commit.
func (g *Group) owed(ctx context.Context, topics []string) (kadm.Offsets, error) {
	old, err := zookeeper.Offsets(ctx, g.properties.ZooKeeper(), g.name, topics...)
	if err != nil || len(old) == 0 {
		return nil, err
	}
	existing, err := g.admin.ListTopics(ctx, old.TopicsSet().Topics()...)
	for _, topic := range existing {
		if err == nil && !errors.Is(topic.Err, kerr.UnknownTopicOrPartition) {
			err = topic.Err
		}
	}
	if err != nil {
		return nil, g.fail("looking up the topics of", err)
	}
	commits, err := g.commits(ctx)
	old.KeepFunc(func(o kadm.Offset) bool {
		_, exists := existing[o.Topic].Partitions[o.Partition]
		_, committed := commits.Lookup(o.Topic, o.Partition)
		return exists && !committed
	})
	return old, err
}
