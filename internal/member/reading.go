package member

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hark/hark/internal/feed"
	"github.com/hark/hark/internal/ledger"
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

	committed atomic.Pointer[ledger.Checkpoint] // nil if a commit is owed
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
