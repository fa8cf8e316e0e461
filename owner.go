package hark

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/internal/feed"
	"github.com/hark/hark/status"
)

// ownerPatience bounds a question to the group's coordinator that a person waits for.
const ownerPatience = 10 * time.Second

// admin returns a client of the listener's cluster, which the caller closes.
func (l *listening) admin() (*kadm.Client, error) {
	client, err := kgo.NewClient(l.connect...)
	if err != nil {
		return nil, err
	}
	return kadm.NewClient(client), nil
}

// nameOwner adds, to an error that says that a partition is not here, where it is.
func (rt *Runtime) nameOwner(l *listening, at status.Coordinates, err error) error {
	if !errors.Is(err, feed.ErrNotAssigned) || l.Disabled {
		return err
	}
	if !l.reads(at.Topic) {
		return fmt.Errorf("listener %q does not read topic %q", l.Name, at.Topic)
	}
	ctx, cancel := context.WithTimeout(rt.patience, ownerPatience)
	defer cancel()
	switch host, client, unknown := l.owner(ctx, at); {
	case unknown != nil:
		return fmt.Errorf("%w, and the broker did not say where it is: %w", err, unknown)
	case host == "":
		return fmt.Errorf("%w, or to any other in group %q; check the number, or wait for the rebalance", err, l.Group)
	default:
		// Brokers print an address as Java does, after a slash.
		return fmt.Errorf("%w; host %s has it (client %q), so ask the process there", err, strings.TrimPrefix(host, "/"), client)
	}
}

// owner returns the host and client id of the member that has a partition, if any.
func (l *listening) owner(ctx context.Context, at status.Coordinates) (host, client string, err error) {
	admin, err := l.admin()
	if err != nil {
		return "", "", err
	}
	defer admin.Close()
	if l.Kafka.Consumer().ServerAssigned {
		groups, err := admin.DescribeConsumerGroups(ctx, l.Group)
		for _, m := range groups[l.Group].Members {
			if m.Assignment.Lookup(at.Topic, at.Partition) {
				return m.ClientHost, m.ClientID, nil
			}
		}
		// On a broker without that protocol, the member has joined by the classic one.
		if err == nil && groups[l.Group].Err == nil {
			return "", "", nil
		}
	}
	groups, err := admin.DescribeGroups(ctx, l.Group)
	for _, m := range groups[l.Group].Members {
		if assigned, ok := m.Assigned.AsConsumer(); ok {
			for _, t := range assigned.Topics {
				if t.Topic == at.Topic && slices.Contains(t.Partitions, at.Partition) {
					return m.ClientHost, m.ClientID, nil
				}
			}
		}
	}
	return "", "", errors.Join(err, groups[l.Group].Err)
}
