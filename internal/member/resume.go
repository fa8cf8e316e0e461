package member

import (
	"cmp"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark/internal/ledger"
	"github.com/hark/hark/seek"
)

// loadCommits gives a reading to every claim that should have one, and reports
// whether it could.
func (s *session) loadCommits() bool {
	waiting, complete := s.unread()
	if len(waiting) == 0 {
		return complete
	}
	commits, err := s.fetchCommits(waiting)
	if err != nil {
		err, complete = fmt.Errorf("reading the commits of group %q: %w", s.Group, err), false
	}
	s.report(subject{aspect: offsets}, err)

	s.mu.Lock()
	defer s.mu.Unlock()
	known := map[*topic]int32{}
	for t, ofTopic := range commits {
		known[t] = t.knownToGroup(ofTopic)
	}
	for id, r := range waiting {
		// If the claim is another by now, so may be the commit.
		if int(id.index) < len(commits[r.topic]) && s.claims[id] == r.claim && s.wants(r.claim, id) && s.topics[id.topic] == r.topic {
			r.resume(commits[r.topic][id.index], known[r.topic], s.startsLate(r.sub))
			r.claim.reading = r
		}
	}
	return complete
}

// A storedCommit has the offset -1 if the group has none for the partition.
type storedCommit = kmsg.OffsetFetchResponseGroupTopicPartition

// fetchCommits returns the commits of the readings' topics, by partition. It leaves out
// a topic that got no clear answer: to take that for no commit could skip records.
func (s *session) fetchCommits(wanted map[partitionID]*reading) (commits map[*topic][]storedCommit, failed error) {
	group, commits := kmsg.NewOffsetFetchRequestGroup(), map[*topic][]storedCommit{}
	group.Group = s.Group
	var topics []*topic
	s.mu.Lock()
	for _, r := range wanted {
		if commits[r.topic] == nil {
			asked := kmsg.OffsetFetchRequestGroupTopic{Topic: r.topic.name, TopicID: r.topic.id}
			for index := range int32(len(r.topic.leaders)) {
				asked.Partitions = append(asked.Partitions, index)
				commits[r.topic] = append(commits[r.topic], storedCommit{Partition: index, Offset: -1})
			}
			group.Topics, topics = append(group.Topics, asked), append(topics, r.topic)
		}
	}
	s.mu.Unlock()
	if s.Group == "" {
		return commits, nil
	}
	response, err := (&kmsg.OffsetFetchRequest{Groups: []kmsg.OffsetFetchRequestGroup{group}, RequireStable: true}).RequestWith(s.ctx, s.client)
	if err != nil {
		return nil, err
	}
	answers := map[answerID]storedCommit{}
	for _, g := range response.Groups {
		failed = kerr.ErrorForCode(g.ErrorCode)
		for _, t := range g.Topics {
			for _, p := range t.Partitions {
				answers[identify(t.Topic, t.TopicID, p.Partition)] = p
			}
		}
	}
	for i, asked := range group.Topics {
		for _, index := range asked.Partitions {
			commit, answered := lookUp(answers, asked.Topic, asked.TopicID, index)
			if !answered || commit.ErrorCode != 0 {
				delete(commits, topics[i])
				failed = cmp.Or(failed, fmt.Errorf("%s/%d: %w", asked.Topic, index, cmp.Or(kerr.ErrorForCode(commit.ErrorCode), errUnanswered)))
				break
			}
			commits[topics[i]][index] = commit
		}
	}
	return commits, failed
}

// unread returns a new reading for each claim that lacks one, and reports whether
// the metadata covers them all.
func (s *session) unread() (waiting map[partitionID]*reading, complete bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	waiting, complete = map[partitionID]*reading{}, true
	for id, c := range s.claims {
		if !s.wants(c, id) {
			continue
		}
		if t := s.topics[id.topic]; int(id.index) < len(t.leaders) {
			waiting[id] = &reading{claim: c, sub: t.sub, topic: t, index: id.index, log: t.log(id.index)}
		} else {
			complete = false
		}
	}
	return waiting, complete
}

// startsLate reports whether a partition without a commit may start after records that it has.
func (m *Member) startsLate(sub *Subscription) bool {
	if sub.From.Kind == seek.Unset {
		return m.Consumer.Reset == "latest"
	}
	return sub.From != seek.Beginning()
}

func (s *session) wants(c *claim, id partitionID) bool {
	t := s.topics[id.topic]
	return c.reading == nil && !c.revoked && t != nil && !t.sub.leaving && !s.closing && s.ctx.Err() == nil
}

func (t *topic) log(index int32) ledger.Log { return ledger.Log{TopicID: t.identity, Partition: index} }

func (t *topic) note(commit storedCommit) ledger.Note {
	return ledger.ReadNote(t.log(commit.Partition), commit.Offset, commit.LeaderEpoch, orZero(commit.Metadata))
}

// knownToGroup returns how many partitions there were before any member began to read.
func (t *topic) knownToGroup(commits []storedCommit) int32 {
	known := t.known
	for _, commit := range commits {
		if partitions := t.note(commit).Partitions; partitions > 0 {
			known = min(known, partitions)
		}
	}
	return known
}

// resume sets the reading's start from the group's commit.
func (r *reading) resume(commit storedCommit, known int32, late bool) {
	stale := r.topic.stale[r.index]
	delete(r.topic.stale, r.index)
	r.found = -1
	switch {
	case commit.Offset >= 0 && (commit.Offset < stale.From || commit.Offset >= stale.To):
		r.start, r.found = r.topic.note(commit), commit.Offset
		if !late || r.start.Partitions > 0 {
			r.committed.Store(new(r.start.Checkpoint))
		}
	case r.index >= known:
		r.start.Checkpoint = ledger.At(atLogStart)
	default:
		r.start.Checkpoint = ledger.At(asConfigured)
	}
	if late {
		r.start.Partitions = max(known, 1)
	}
}
