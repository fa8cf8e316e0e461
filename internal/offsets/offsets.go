// Package offsets owns what is done to a group's commits from outside the group:
// showing them, resetting them, and carrying them over from ZooKeeper.
//
// It imports the root package, config, seek, broker, diagnose and zookeeper.
package offsets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/broker"
	"github.com/hark/hark/internal/diagnose"
	"github.com/hark/hark/internal/zookeeper"
)

// A Position is where a group stands in one partition.
type Position struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	// Committed is the next offset to read. Like Lag, it is nil without a commit.
	Committed *int64 `json:"committed"`
	// InZooKeeper says that Committed has not been carried over to the brokers yet.
	InZooKeeper bool `json:"inZooKeeper,omitempty"`
	// Start is the first offset in the log, and End is its last stable offset.
	Start int64  `json:"start"`
	End   int64  `json:"end"`
	Lag   *int64 `json:"lag"`
	// Member is the client that has the partition now, if any.
	Member string `json:"member,omitempty"`
}

// A Group is a consumer group, seen from outside.
type Group struct {
	name       string
	properties config.Properties
	admin      *kadm.Client
}

// Open connects to the cluster. The caller closes the group.
func Open(ctx context.Context, properties config.Properties, name string) (*Group, error) {
	client, err := broker.Connect(ctx, properties)
	if err != nil {
		return nil, err
	}
	return &Group{name, properties, kadm.NewClient(client)}, nil
}

// Close drops the connections.
func (g *Group) Close() { g.admin.Close() }

func (g *Group) fail(doing string, err error) error {
	return diagnose.Explain(fmt.Errorf("%s group %q: %w", doing, g.name, err))
}

// Positions returns the group's position in each partition of some topics or, given
// none, of those that it has commits in or is reading.
func (g *Group) Positions(ctx context.Context, topics ...string) ([]Position, error) {
	commits, err := g.commits(ctx)
	if err != nil {
		return nil, err
	}
	old, err := g.old(ctx)
	if err != nil && !errors.Is(err, zookeeper.ErrOtherCluster) {
		return nil, err
	}
	members, err := g.members(ctx)
	if err != nil {
		return nil, err
	}
	named := len(topics) > 0
	if !named {
		topics = slices.Concat(commits.TopicsSet().Topics(), old.TopicsSet().Topics())
		for _, m := range members {
			topics = append(topics, m.partitions.Topics()...)
		}
	}
	if len(topics) == 0 {
		return nil, fmt.Errorf("group %q has no commits and reads nothing; check its name, or name a topic", g.name)
	}
	positions, err := g.logs(ctx, slices.Compact(slices.Sorted(slices.Values(topics))), named)
	for i := range positions {
		positions[i].fill(commits, old, members)
	}
	return positions, err
}

func (p *Position) fill(commits, old kadm.Offsets, members []member) {
	commit, ok := commits.Lookup(p.Topic, p.Partition)
	if !ok {
		commit, ok = old.Lookup(p.Topic, p.Partition)
		p.InZooKeeper = ok
	}
	if ok {
		p.Committed, p.Lag = &commit.At, new(max(p.End-max(commit.At, p.Start), 0))
	}
	for _, m := range members {
		if m.partitions.Lookup(p.Topic, p.Partition) {
			p.Member = m.name
		}
	}
}

// logs returns the bounds of each log. A topic that is gone is an error only if it was named.
func (g *Group) logs(ctx context.Context, topics []string, named bool) (positions []Position, _ error) {
	starts, startsErr := g.admin.ListStartOffsets(ctx, topics...)
	ends, endsErr := g.admin.ListCommittedOffsets(ctx, topics...)
	failed := cmp.Or(startsErr, endsErr)
	ends.Each(func(end kadm.ListedOffset) {
		start, _ := starts.Lookup(end.Topic, end.Partition)
		switch err := cmp.Or(end.Err, start.Err); {
		case err == nil:
			positions = append(positions, Position{Topic: end.Topic, Partition: end.Partition, Start: start.Offset, End: end.Offset})
		case named || !errors.Is(err, kerr.UnknownTopicOrPartition):
			failed = fmt.Errorf("topic %q: %w", end.Topic, err)
		}
	})
	if failed != nil {
		return nil, g.fail("looking up the logs of", failed)
	}
	slices.SortFunc(positions, func(a, b Position) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	})
	return positions, nil
}

func (g *Group) commits(ctx context.Context) (commits kadm.Offsets, _ error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var fetched kadm.OffsetResponses
	var err error
	// A cluster whose groups all lived in ZooKeeper has no coordinator until it is first asked.
	if away := broker.Retry(ctx, func() error {
		if fetched, err = g.admin.FetchOffsets(ctx, g.name); kerr.IsRetriable(err) || ctx.Err() != nil {
			return err
		}
		return nil
	}); away != nil {
		err = away
	}
	fetched.Each(func(commit kadm.OffsetResponse) {
		if commit.Err == nil && commit.At >= 0 {
			commits.Add(commit.Offset)
		} else if !errors.Is(commit.Err, kerr.UnknownTopicID) { // the topic is gone
			err = cmp.Or(err, commit.Err)
		}
	})
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, g.fail("reading the commits of", err)
	}
	return commits, nil
}

type member struct {
	name       string
	partitions kadm.TopicsSet
}

func (g *Group) members(ctx context.Context) (members []member, _ error) {
	add := func(client, host string, partitions kadm.TopicsSet) {
		members = append(members, member{client + "@" + strings.TrimPrefix(host, "/"), partitions})
	}
	classic, err := g.admin.DescribeGroups(ctx, g.name)
	if err = cmp.Or(err, classic[g.name].Err); err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, g.fail("describing", err)
	}
	for _, m := range classic[g.name].Members {
		var partitions kadm.TopicsSet
		if assigned, ok := m.Assigned.AsConsumer(); ok {
			for _, topic := range assigned.Topics {
				partitions.Add(topic.Topic, topic.Partitions...)
			}
		}
		add(m.ClientID, m.ClientHost, partitions)
	}
	if len(members) == 0 {
		// Older brokers fail this request, in several ways. If it fails for another
		// reason, the coordinator still refuses an outsider's commit to a live group.
		assigned, _ := g.admin.DescribeConsumerGroups(ctx, g.name)
		for _, m := range assigned[g.name].Members {
			add(m.ClientID, m.ClientHost, m.Assignment)
		}
	}
	return members, nil
}

var errLive = errors.New("it has members; stop them first (one that was killed stays until its session times out)")

// commit writes offsets with no progress note, so that no record after them is skipped.
func (g *Group) commit(ctx context.Context, offsets kadm.Offsets) error {
	answers, err := g.admin.CommitOffsets(ctx, g.name, offsets)
	if err = cmp.Or(err, answers.Error()); errors.Is(err, kerr.UnknownMemberID) || errors.Is(err, kerr.RebalanceInProgress) {
		return errLive
	}
	return err
}
