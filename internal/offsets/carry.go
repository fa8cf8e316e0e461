package offsets

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/zookeeper"
)

// provisional is the metadata of an offset that was carried over before anyone asked
// for it. An old consumer may still be moving it on, so ZooKeeper has the last word.
const provisional = "from ZooKeeper"

// CarryOver commits to the brokers the offsets that an old group keeps in
// ZooKeeper, for the partitions that have no commit there. It must come before the
// group is joined. Given no topics, it takes all of the group's. It does nothing
// without zookeeper.connect.
//
// The group's other topics come too, provisionally: once it has a member, it takes
// no commit from outside, and rkafka's scripts all share one group by default.
func CarryOver(ctx context.Context, properties config.Properties, logger *slog.Logger, group string, topics ...string) error {
	if group == "" || len(properties.ZooKeeper().Servers) == 0 || !properties.Enabled() {
		return nil
	}
	g, err := Open(ctx, properties, group)
	if err != nil {
		return err
	}
	defer g.Close()
	// ZooKeeper may be long gone, and is not missed if everything has a commit.
	if open, err := g.lacking(ctx, topics, true); err != nil || len(topics) > 0 && len(open) == 0 {
		return err
	}
	old, err := g.old(ctx)
	if errors.Is(err, zookeeper.ErrOtherCluster) {
		logger.Warn("no offsets are carried over", "error", err)
		return nil
	} else if err != nil {
		return err
	}
	if len(topics) == 0 {
		topics = old.TopicsSet().Topics()
	}
	others := slices.DeleteFunc(old.TopicsSet().Topics(), func(topic string) bool { return slices.Contains(topics, topic) })
	carried, err := g.carry(ctx, old, topics, "")
	if err != nil {
		return g.fail("carrying over the offsets in ZooKeeper of", err)
	}
	if carried > 0 {
		logger.Info("carried offsets over from ZooKeeper", "group", group, "partitions", carried)
	}
	_, _ = g.carry(ctx, old, others, provisional) // whoever needs them tries again, and reports the error
	return nil
}

// old returns the group's offsets in ZooKeeper, if there is one.
func (g *Group) old(ctx context.Context) (kadm.Offsets, error) {
	ensemble := g.properties.ZooKeeper()
	if len(ensemble.Servers) == 0 {
		return nil, nil
	}
	metadata, err := g.admin.BrokerMetadata(ctx)
	if err != nil {
		return nil, g.fail("looking up the cluster of", err)
	}
	return zookeeper.Offsets(ctx, ensemble, metadata.Cluster, g.name)
}

// carry commits the old offsets that some topics lack, and counts them.
func (g *Group) carry(ctx context.Context, old kadm.Offsets, topics []string, metadata string) (int, error) {
	owed := func(renew bool) (owed kadm.Offsets, _ error) {
		open, err := g.lacking(ctx, topics, renew)
		old.Each(func(o kadm.Offset) {
			if o.Metadata = metadata; open.Lookup(o.Topic, o.Partition) {
				owed.Add(o)
			}
		})
		return owed, err
	}
	offsets, err := owed(true)
	if err != nil || len(offsets) == 0 {
		return 0, err
	}
	if err = g.commit(ctx, offsets); errors.Is(err, errLive) {
		// Whoever joined first has most likely seen to it.
		if still, err := owed(false); err != nil || len(still) == 0 {
			return 0, err
		}
	}
	return len(offsets.Sorted()), err
}

// lacking returns the partitions that exist and have no commit or, with renew, a provisional one.
func (g *Group) lacking(ctx context.Context, topics []string, renew bool) (open kadm.TopicsSet, _ error) {
	if len(topics) == 0 {
		return nil, nil
	}
	commits, err := g.commits(ctx)
	if err != nil {
		return nil, err
	}
	existing, err := g.admin.ListTopics(ctx, topics...)
	for _, topic := range existing {
		if !errors.Is(topic.Err, kerr.UnknownTopicOrPartition) {
			err = cmp.Or(err, topic.Err)
		}
		for partition := range topic.Partitions {
			if commit, ok := commits.Lookup(topic.Topic, partition); !ok || renew && commit.Metadata == provisional {
				open.Add(topic.Topic, partition)
			}
		}
	}
	if err != nil {
		return nil, g.fail("looking up the topics of", err)
	}
	return open, nil
}
