// Package member owns the conversation with Kafka: one member of one consumer
// group, which reads its partitions into feeds and commits what they finish.
//
// franz-go keeps the connections and the membership, and says which partitions
// are ours. The fetch requests are Hark's own, because only so can it ask for no
// more than it has room for, and stop decoding when memory is full.
//
// A member lives through a series of sessions, one for each client. A session has
// a goroutine that tends it, one that commits, and one for each broker that fetches.
//
// It imports config, feed, batch, ledger, schedule, diagnose, seek and status.
package member

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/diagnose"
	"github.com/hark/hark/internal/feed"
	"github.com/hark/hark/internal/schedule"
	"github.com/hark/hark/status"
)

// rejoinBackoff is the wait between a session that failed and the next.
var rejoinBackoff = schedule.Backoff{First: time.Second, Max: 30 * time.Second}

// Settings describes a member. All defaults have been applied.
type Settings struct {
	// Without a Group, the member reads every partition and commits nothing.
	Group          string
	ClientOptions  []kgo.Opt
	Consumer       config.Consumer
	Grace          time.Duration
	CommitInterval time.Duration
	// ExplicitCommit leaves all commits to [Member.Commit].
	ExplicitCommit bool
	Memory         *feed.Memory
	Logger         *slog.Logger
}

// A Subscription sends some topics to a feed. No two of a member's share a topic.
type Subscription struct {
	Feed   *feed.Feed
	Topics []string
	// Match, if set, picks topics from all that the cluster has.
	Match func(topic string) bool
	Window

	// Guarded by the member's lock.
	listed  bool // the cluster has been asked about its topics
	joined  bool
	leaving bool
}

// A Member is one member of a group.
type Member struct {
	Settings
	troubles *troubles
	stats    stats
	stop     context.CancelFunc
	stopped  chan struct{}
	// Withheld, while set, keeps the member's own commits to the places where partitions start.
	Withheld atomic.Bool
	// predecessor is the member id of the last session, until it is known to have left.
	predecessor string

	mu            sync.Mutex // also guards the session's claims
	subscriptions []*Subscription
	topics        map[string]*topic
	session       *session // nil between sessions
	closing       bool
}

// Start returns a member that joins its group as soon as it has a topic.
func Start(s Settings) *Member {
	ctx, stop := context.WithCancel(context.Background())
	m := &Member{
		Settings: s, troubles: newTroubles(s.Logger),
		stop: stop, stopped: make(chan struct{}),
		topics: map[string]*topic{},
	}
	m.stats.Member = status.Member{Group: s.Group, Consumed: map[string]status.Volume{}}
	go m.run(ctx)
	return m
}

// run starts a new session whenever one fails.
func (m *Member) run(ctx context.Context) {
	defer close(m.stopped)
	for failures := 1; ; failures++ {
		began := time.Now()
		err := m.runSession(ctx)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > 2*rejoinBackoff.Max {
			failures = 1
		}
		wait := rejoinBackoff.After(failures, rand.Float64())
		m.troubles.note(subject{aspect: membership}, err)
		m.Logger.Error("the client failed and has left its group; subscribing again", "retry_in", wait, "error", diagnose.Explain(err))
		if !sleep(ctx, wait, nil) {
			return
		}
	}
}

// Subscribe starts reading a subscription's topics.
func (m *Member) Subscribe(sub *Subscription) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.subscriptions = append(m.subscriptions, sub)
	if m.session != nil {
		m.session.refresh.send()
	}
}

// Unsubscribe drains a subscription's partitions, commits them and gives them up.
// It takes at most the grace period, which ctx can cut short.
func (m *Member) Unsubscribe(ctx context.Context, sub *Subscription) error {
	m.mu.Lock()
	sub.leaving = true
	s := m.session
	m.mu.Unlock()

	var err error
	if s != nil {
		ending, cancel := m.grace(ctx)
		defer cancel()
		err = s.release(ending, func(r *reading) bool { return r.sub == sub })
		defer s.resubscribe()
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	m.subscriptions = slices.DeleteFunc(m.subscriptions, func(other *Subscription) bool { return other == sub })
	for name, t := range m.topics {
		if t.sub == sub {
			m.forgetTopic(name)
		}
	}
	return err
}

// Close drains all partitions, commits them and leaves the group. It takes at most
// the grace period, which ctx can cut short. An error means that the last commit
// failed, so that some finished records will run again.
func (m *Member) Close(ctx context.Context) error {
	m.mu.Lock()
	m.closing = true
	s := m.session
	m.mu.Unlock()

	var err error
	if s != nil {
		ending, cancel := m.grace(ctx)
		defer cancel()
		err = s.release(ending, func(*reading) bool { return true })
		s.leave(ending.commit)
	}
	m.stop()
	<-m.stopped
	return err
}

// Commit commits all progress now. It takes at most the grace period.
func (m *Member) Commit(ctx context.Context) error {
	m.mu.Lock()
	s := m.session
	m.mu.Unlock()
	if m.Group == "" {
		return nil
	}
	if s == nil {
		return fmt.Errorf("committing: the member is not in group %q", m.Group)
	}
	ctx, cancel := context.WithTimeout(ctx, m.Grace)
	defer cancel()
	return s.insist(ctx, func(*reading) bool { return true })
}

func (m *Member) commitsItself() bool { return m.Group != "" && !m.ExplicitCommit }

// Describe fills in the member's part of a listener's status.
func (m *Member) Describe(sub *Subscription, l *status.Listener) {
	m.mu.Lock()
	defer m.mu.Unlock()
	l.Joined = sub.joined
	if l.State == status.Joining && sub.joined && m.session != nil && m.session.assigned {
		l.State = status.Running
	}
	if err := m.trouble(sub); err != nil {
		l.Problem = err.Error()
	} else if m.matchesNothing(sub) {
		l.Problem = "no topic matches its pattern yet"
	}
}

// matchesNothing is for a pattern, which has its member to itself.
func (m *Member) matchesNothing(sub *Subscription) bool {
	return sub.Match != nil && sub.listed && len(m.topics) == 0
}

// trouble returns what keeps a subscription waiting, if anything.
func (m *Member) trouble(sub *Subscription) error {
	return m.troubles.first(func(topic string) bool {
		t := m.topics[topic]
		return t != nil && t.sub == sub
	})
}

// A signal wakes a goroutine. Sending never blocks, and sends that pile up count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// sleep waits for a time or a signal, and reports whether ctx is still live.
func sleep(ctx context.Context, wait time.Duration, wake signal) bool {
	select {
	case <-time.After(wait):
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
