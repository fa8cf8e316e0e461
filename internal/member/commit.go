package member

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark/internal/diagnose"
	"github.com/hark/hark/internal/feed"
	"github.com/hark/hark/internal/ledger"
)

const (
	// A commit becomes one batch in the offsets topic, which takes 1 MiB by default.
	maxCommitBytes = 512 << 10
	// entryBytes is what a partition adds to that batch, beside its names and its note.
	entryBytes = 64
	// recommitTime is the wait after a commit has failed.
	recommitTime = 100 * time.Millisecond
)

// An entry is one partition's part of a commit.
type entry struct {
	*reading
	progress feed.Progress
	note     string
	topicID  [16]byte
}

func (s *session) keepCommitting() {
	for sleep(s.ctx, s.CommitInterval, s.due) {
		err := s.commit(s.ctx, func(*reading) bool { return true })
		if rebalancing(err) {
			s.Logger.Debug("a commit met a rebalance", "error", err)
		} else {
			s.report(subject{aspect: commits}, err)
		}
		if err != nil && sleep(s.ctx, recommitTime, nil) {
			s.due.send()
		}
	}
}

// rebalancing reports whether a commit failed only because the group is changing.
func rebalancing(err error) bool {
	return errors.Is(err, kerr.RebalanceInProgress) || errors.Is(err, kerr.IllegalGeneration) || errors.Is(err, kerr.StaleMemberEpoch)
}

// commitLast commits partitions that are closed.
func (s *session) commitLast(ctx context.Context, readings []*reading) error {
	if len(readings) == 0 || !s.commitsItself() {
		return nil
	}
	last := map[*reading]bool{}
	for _, r := range readings {
		last[r] = true
	}
	err := s.insist(ctx, func(r *reading) bool { return last[r] })
	// A commit leaves out what is no longer ours, and so may succeed without these.
	for _, r := range readings {
		if err == nil && !s.Withheld.Load() && !r.hasCommitted(r.partition.Progress()) {
			err = s.whyUncommitted(r)
		}
	}
	if err != nil {
		s.Logger.Error("the last commit failed; what has finished since the one before will run again", "error", diagnose.Explain(err))
	}
	return err
}

func (s *session) whyUncommitted(r *reading) error {
	s.mu.Lock()
	current := s.topics[r.topic.name]
	deleted := len(r.topic.leaders) == 0 || current != nil && current != r.topic
	s.mu.Unlock()
	if deleted { // a commit might land on a new topic of that name, and skip its records
		s.Logger.Warn("the topic is gone, so there is no last commit", "topic", r.topic.name, "partition", r.index)
		return nil
	}
	return fmt.Errorf("committing %v: the group had taken it away", r)
}

func (r *reading) hasCommitted(progress feed.Progress) bool {
	committed := r.committed.Load()
	return committed != nil && committed.Equal(progress.Checkpoint)
}

// insist commits, and keeps trying while that can help.
func (s *session) insist(ctx context.Context, match func(*reading) bool) error {
	for {
		err := s.commit(ctx, match)
		refusal, refused := errors.AsType[*kerr.Error](err)
		if err == nil || refused && !refusal.Retriable && !rebalancing(err) || !sleep(ctx, recommitTime, nil) {
			return err
		}
	}
}

// commit writes the progress of the readings that match, where it has changed.
// One commit runs at a time, so that an older one never overwrites a newer.
func (s *session) commit(ctx context.Context, match func(*reading) bool) error {
	select {
	case s.committing <- struct{}{}:
		defer func() { <-s.committing }()
	case <-ctx.Done():
		return fmt.Errorf("committing: an earlier commit still waits for the broker: %w", ctx.Err())
	}
	// The generation is read before the progress. If a partition is taken from us
	// in between, the broker refuses the commit.
	_, generation := s.client.GroupMetadata()
	memberID, entries := s.changes(match)
	var err error
	for len(entries) > 0 {
		request := kmsg.NewPtrOffsetCommitRequest()
		request.Group, request.MemberID, request.Generation = s.Group, memberID, generation
		if s.Consumer.InstanceID != "" {
			request.InstanceID = &s.Consumer.InstanceID
		}
		n := s.fill(request, entries)
		again, failed := s.send(ctx, request, entries[:n])
		entries, err = append(entries[n:], again...), cmp.Or(err, failed)
	}
	return err
}

// changes returns an entry, in order of topic, for each partition that has moved on.
func (s *session) changes(match func(*reading) bool) (memberID string, entries []entry) {
	s.mu.Lock()
	memberID = s.memberID
	for _, r := range s.readings(match) {
		if r.partition != nil && len(r.topic.leaders) > 0 {
			entries = append(entries, entry{reading: r, topicID: r.topic.id})
		}
	}
	s.mu.Unlock()

	changed := entries[:0]
	for _, e := range entries {
		e.progress = e.partition.Progress()
		// Tested after the progress is read, which then cannot hold what finished while it was set.
		// A partition that still needs its anchor has given out nothing; only a commit clears that.
		if s.Withheld.Load() && !e.partition.Anchor {
			continue
		}
		if !e.hasCommitted(e.progress) {
			e.note = ledger.Note{Checkpoint: e.progress.Checkpoint, Partitions: e.start.Partitions}.Text(e.log)
			changed = append(changed, e)
		}
	}
	slices.SortFunc(changed, func(a, b entry) int { return cmp.Compare(a.topic.name, b.topic.name) })
	return memberID, changed
}

// fill puts as many entries as fit into a request, and returns how many.
func (s *session) fill(request *kmsg.OffsetCommitRequest, entries []entry) int {
	size := 0
	for i := range entries {
		e := &entries[i]
		if s.refusedNote > 0 && len(e.note) >= s.refusedNote {
			e.note = ""
		}
		if size += entryBytes + len(s.Group) + len(e.topic.name) + len(e.note); size > maxCommitBytes && i > 0 {
			return i
		}
		if i == 0 || entries[i-1].topic != e.topic {
			request.Topics = append(request.Topics, kmsg.OffsetCommitRequestTopic{Topic: e.topic.name, TopicID: e.topicID})
		}
		p := kmsg.NewOffsetCommitRequestTopicPartition()
		p.Partition, p.Offset, p.LeaderEpoch, p.Metadata = e.index, e.progress.Offset, e.progress.Epoch, &e.note
		t := &request.Topics[len(request.Topics)-1]
		t.Partitions = append(t.Partitions, p)
	}
	return len(entries)
}

// send makes one request. It returns the entries to send again without their note.
func (s *session) send(ctx context.Context, request *kmsg.OffsetCommitRequest, entries []entry) (again []entry, failed error) {
	response, err := request.RequestWith(ctx, s.client)
	if err != nil {
		return nil, fmt.Errorf("committing to group %q: %w", s.Group, err)
	}
	answers := map[answerID]int16{}
	for _, t := range response.Topics {
		for _, p := range t.Partitions {
			answers[identify(t.Topic, t.TopicID, p.Partition)] = p.ErrorCode
		}
	}
	for _, e := range entries {
		code, answered := lookUp(answers, e.topic.name, e.topicID, e.index)
		switch err := kerr.ErrorForCode(code); {
		case !answered:
			failed = fmt.Errorf("committing %v: %w", e.reading, errUnanswered)
		case errors.Is(err, kerr.OffsetMetadataTooLarge) && e.note != "":
			s.Logger.Warn("the broker refused a progress note; committing the plain offset, so a restart may repeat records; "+
				"raise its offset.metadata.max.bytes to 4096", "topic", e.topic.name, "partition", e.index, "bytes", len(e.note))
			s.refusedNote, again = min(cmp.Or(s.refusedNote, ledger.MaxNoteBytes), len(e.note)), append(again, e)
		case err != nil:
			failed = fmt.Errorf("committing %v: %w", e.reading, err)
		default:
			e.committed.Store(&e.progress.Checkpoint)
			e.partition.Acknowledge(e.progress)
		}
	}
	return again, failed
}
