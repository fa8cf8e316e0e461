package member

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/status"
)

// hastyTime is what a commit or a farewell still gets when there is no time to wait.
const hastyTime = time.Second

type partitionID struct {
	topic string
	index int32
}

// A claim is a partition that the group has given to this member.
type claim struct {
	reading *reading // nil until the group's commit is known, and while no subscription wants it
	revoked bool
}

func (s *session) onAssigned(_ context.Context, client *kgo.Client, assigned map[string][]int32) {
	memberID, _ := client.GroupMetadata()
	s.mu.Lock()
	replaced := s.memberID != "" && s.memberID != memberID
	s.mu.Unlock()
	if replaced {
		// The group had thrown us out, so others may have worked on what we kept.
		s.lose(func(*reading) bool { return true })
	}
	s.troubles.note(subject{aspect: membership}, nil)
	s.stats.update(func(stats *status.Member) { stats.Rebalances++ })
	if len(assigned) > 0 {
		s.Logger.Info("partitions assigned", "partitions", assigned)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.memberID, s.assigned = memberID, true
	s.markJoined()
	for topic, indexes := range assigned {
		for _, index := range indexes {
			if id := (partitionID{topic, index}); s.claims[id] == nil {
				s.claims[id] = &claim{}
			}
		}
	}
	s.changed.send()
}

// markJoined counts a pattern that matches nothing as joined, as there is nothing to join for.
func (s *session) markJoined() {
	for _, sub := range s.subscriptions {
		sub.joined = sub.joined || sub.listed && (s.memberID != "" || s.matchesNothing(sub))
	}
}

// onRevoked holds the rebalance up until the partitions are drained and committed.
func (s *session) onRevoked(_ context.Context, _ *kgo.Client, revoked map[string][]int32) {
	s.giveUp(revoked, func(match func(*reading) bool) {
		ending, cancel := s.grace(s.ctx)
		defer cancel()
		_ = s.release(ending, match) // it is logged, and the next owner repeats what was not committed
	})
}

func (s *session) onLost(_ context.Context, _ *kgo.Client, lost map[string][]int32) {
	s.giveUp(lost, s.lose)
}

// lose is abandon for readings that should have had a last commit.
func (s *session) lose(match func(*reading) bool) {
	if lost := s.abandon(match); len(lost) > 0 {
		s.Logger.Warn("partitions were lost; what has finished since the last commit will run again", "partitions", len(lost))
	}
}

func (s *session) giveUp(partitions map[string][]int32, end func(match func(*reading) bool)) {
	var ids []partitionID
	s.mu.Lock()
	for topic, indexes := range partitions {
		for _, index := range indexes {
			if id := (partitionID{topic, index}); s.claims[id] != nil {
				s.claims[id].revoked = true
				ids = append(ids, id)
			}
		}
	}
	expected := s.closing
	s.mu.Unlock()
	if len(ids) == 0 {
		return
	}
	if !expected {
		s.Logger.Info("giving partitions up", "partitions", partitions)
	}
	end(func(r *reading) bool { return r.claim.revoked })

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range ids {
		delete(s.claims, id)
	}
	s.assigned = len(s.claims) > 0 || s.Consumer.ServerAssigned // which assigns nothing more
}

// An ending is the grace period: first for calls to return, then for the last commit.
type ending struct{ drain, commit context.Context }

// grace starts the grace period. The end of ctx cuts it down to a hasty commit.
func (m *Member) grace(ctx context.Context) (ending, context.CancelFunc) {
	drain, endDrain := context.WithTimeout(ctx, m.Grace-min(m.Grace/5, 5*time.Second))
	commit, endCommit := context.WithTimeout(context.WithoutCancel(ctx), m.Grace)
	unhook := context.AfterFunc(ctx, func() { time.AfterFunc(hastyTime, endCommit) })
	return ending{drain, commit}, func() {
		unhook()
		endDrain()
		endCommit()
	}
}

// release drains, commits and ends the readings that match.
func (s *session) release(e ending, match func(*reading) bool) error {
	readings := s.retire(match)
	s.drain(e.drain, readings)
	err := s.commitLast(e.commit, readings)
	s.abandon(func(r *reading) bool { return r.retired && match(r) })
	return err
}

// drain lets calls in progress end, until ctx does, and closes the partitions.
func (s *session) drain(ctx context.Context, readings []*reading) {
	for _, r := range readings {
		r.partition.Drain()
	}
	for _, r := range readings {
		select {
		case <-r.partition.Drain():
		case <-ctx.Done():
		}
		select {
		case <-r.partition.Drain():
		default:
			s.Logger.Warn("the grace period is over; abandoning calls, whose records will run again",
				"topic", r.topic.name, "partition", r.index)
		}
		r.partition.Close()
	}
}

// abandon ends the readings that match at once, with no commit, and returns those that were open.
func (s *session) abandon(match func(*reading) bool) []*reading {
	open := s.retire(match)
	for _, r := range open {
		r.partition.Close()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.claims {
		if r := c.reading; r != nil && r.retired && match(r) {
			c.reading = nil
			s.troubles.note(r.subject(), nil)
		}
	}
	s.changed.send()
	return open
}

// retire keeps the readings that match from being opened, and returns those that already are.
func (s *session) retire(match func(*reading) bool) []*reading {
	s.mu.Lock()
	defer s.mu.Unlock()
	readings := s.readings(match)
	for _, r := range readings {
		r.retired = true
	}
	return slices.DeleteFunc(readings, func(r *reading) bool { return r.partition == nil })
}

// readings returns those that match. The caller holds the lock.
func (s *session) readings(match func(*reading) bool) []*reading {
	var readings []*reading
	for _, c := range s.claims {
		if c.reading != nil && match(c.reading) {
			readings = append(readings, c.reading)
		}
	}
	return readings
}
