package member

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/hark/hark/internal/feed"
	"github.com/hark/hark/internal/ledger"
	"github.com/hark/hark/seek"
)

// Where a partition starts when the group has no commit for it.
const (
	asConfigured int64 = -1
	atLogStart   int64 = -2
)

// A reading is one pass over a claimed partition. It is made from the group's
// commit, checked against the log, and then opened in its subscription's feed.
type reading struct {
	claim *claim
	sub   *Subscription
	topic *topic
	index int32
	log   ledger.Log
	// start is where it begins; the offset may be asConfigured or atLogStart until it opens.
	start ledger.Note
	// found is the offset that the group had committed, or -1.
	found int64

	// Set under the member's lock.
	partition *feed.Partition // nil until open
	retired   bool

	wake atomic.Pointer[signal] // of the fetcher that has it
	// follower is the replica that the leader has sent us to, if any.
	follower atomic.Pointer[follower]

	fetchState // used by the one fetcher that has it

	committed *ledger.Checkpoint // used while committing; nil if a commit is owed
}

type follower struct {
	broker int32
	until  time.Time
}

func (r *reading) subject() subject {
	return subject{aspect: fetching, topic: r.topic.name, index: r.index}
}

func (r *reading) String() string { return fmt.Sprintf("%s/%d", r.topic.name, r.index) }

func (r *reading) onRoom() {
	if wake := r.wake.Load(); wake != nil {
		wake.send()
	}
}

// loadCommits gives a reading to every claim that should have one, and reports
// whether it could.
func (s *session) loadCommits() bool {
	waiting, complete := s.unread()
	if len(waiting) == 0 {
		return complete
	}
	commits, err := s.fetchCommits(waiting)
	if err != nil {
		s.report(subject{aspect: offsets}, fmt.Errorf("reading the commits of group %q: %w", s.Group, err))
		return false
	}
	s.report(subject{aspect: offsets}, nil)

	s.mu.Lock()
	defer s.mu.Unlock()
	known := map[*topic]int32{}
	for id, r := range waiting {
		// If the claim is another by now, so may be the commit.
		if s.claims[id] != r.claim || !s.wants(r.claim, id) || s.topics[id.topic] != r.topic {
			continue
		}
		if _, counted := known[r.topic]; !counted {
			known[r.topic] = r.topic.knownToGroup(commits[id.topic])
		}
		commit, exists := commits.Lookup(id.topic, id.index)
		r.resume(commit, exists, known[r.topic], s.startsLate(r.sub))
		r.claim.reading = r
	}
	return complete
}

func (s *session) fetchCommits(wanted map[partitionID]*reading) (kadm.OffsetResponses, error) {
	if s.Group == "" {
		return kadm.OffsetResponses{}, nil
	}
	commits, err := kadm.NewClient(s.client).FetchOffsets(kadm.RequireStable(s.ctx), s.Group)
	commits.Each(func(commit kadm.OffsetResponse) {
		// A commit for a topic that is gone must not hold up the others.
		if wanted[partitionID{commit.Topic, commit.Partition}] != nil && !errors.Is(commit.Err, kerr.UnknownTopicID) {
			err = cmp.Or(err, commit.Err)
		}
	})
	return commits, err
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

func (t *topic) note(commit kadm.OffsetResponse) ledger.Note {
	return ledger.ReadNote(t.log(commit.Partition), commit.At, commit.LeaderEpoch, commit.Metadata)
}

// knownToGroup returns how many partitions there were before any member began to read.
func (t *topic) knownToGroup(commits map[int32]kadm.OffsetResponse) int32 {
	known := t.known
	for _, commit := range commits {
		if partitions := t.note(commit).Partitions; partitions > 0 {
			known = min(known, partitions)
		}
	}
	return known
}

// resume sets the reading's start from the group's commit.
func (r *reading) resume(commit kadm.OffsetResponse, exists bool, known int32, late bool) {
	stale := r.topic.stale[r.index]
	delete(r.topic.stale, r.index)
	r.found = -1
	switch {
	case exists && commit.At >= 0 && (commit.At < stale.From || commit.At >= stale.To):
		r.start, r.found = r.topic.note(commit), commit.At
		if !late || r.start.Partitions > 0 {
			r.committed = new(r.start.Checkpoint)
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

// reopen replaces a reading whose log no longer holds all that was read from it.
// Its successor finds out how much of the progress is still true.
func (s *session) reopen(old *reading) {
	s.tasks.Go(func() {
		ending, cancel := s.grace(s.ctx)
		defer cancel()
		s.drain(ending.drain, []*reading{old})
		r := &reading{claim: old.claim, sub: old.sub, topic: old.topic, index: old.index, log: old.log, found: -1}
		r.start = ledger.Note{Checkpoint: old.partition.Progress().Checkpoint, Partitions: old.start.Partitions}

		s.mu.Lock()
		defer s.mu.Unlock()
		if !old.retired {
			old.claim.reading = r
			s.changed.send()
		}
	})
}
