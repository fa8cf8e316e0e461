package member

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark/status"
)

// A session is the life of one client, from its first connection until it is
// closed or thrown out of its group.
type session struct {
	*Member
	client *kgo.Client
	ctx    context.Context
	fail   context.CancelCauseFunc
	tasks  sync.WaitGroup
	lease  lease

	answered atomic.Bool // a broker has answered a request for metadata

	refresh signal // the metadata is out of date
	changed signal // claims or their routes have changed
	due     signal // a partition waits for a commit

	// Guarded by the member's lock.
	memberID string // empty until joined
	assigned bool   // the group has made its assignment, and not taken it all back
	claims   map[partitionID]*claim

	fetchers map[int32]*fetcher // used by tend alone

	subscribing sync.Mutex
	subscribed  map[string]*topic

	committing  chan struct{} // held during a commit
	refusedNote int           // the shortest note that the broker has refused, or 0
}

// runSession returns the reason why the session ended.
func (m *Member) runSession(ctx context.Context) error {
	s := &session{
		Member:  m,
		refresh: newSignal(), changed: newSignal(), due: newSignal(),
		claims:   map[partitionID]*claim{},
		fetchers: map[int32]*fetcher{}, subscribed: map[string]*topic{},
		committing: make(chan struct{}, 1),
	}
	s.ctx, s.fail = context.WithCancelCause(ctx)
	defer s.fail(nil)
	s.lease.session = s
	defer s.lease.end()
	// The client outlives the session's context, to leave the group after a failure.
	clientCtx, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	var err error
	if s.client, err = kgo.NewClient(s.options(clientCtx)...); err != nil {
		return err
	}
	m.stats.update(func(stats *status.Member) { stats.ClientID, _ = s.client.OptValue(kgo.ClientID).(string) })
	m.setSession(s)
	s.tasks.Go(s.tend)
	if s.commitsItself() {
		s.tasks.Go(s.keepCommitting)
	}

	<-s.ctx.Done()
	m.setSession(nil)
	s.lose(func(*reading) bool { return true })
	s.tasks.Wait()
	leaving, cancel := context.WithTimeout(ctx, hastyTime)
	defer cancel()
	s.leave(leaving)
	abort()
	s.client.Close()
	m.predecessor = cmp.Or(s.memberID, m.predecessor)
	return context.Cause(s.ctx)
}

func (m *Member) setSession(s *session) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.session = s
}

func (s *session) options(ctx context.Context) []kgo.Opt {
	options := slices.Concat(s.ClientOptions, s.Consumer.FetchOptions, []kgo.Opt{
		kgo.WithContext(ctx),
		// A broker that restarts behind a proxy accepts connections and then closes them.
		kgo.AlwaysRetryEOF(),
		kgo.WithHooks(hooks{s}, &s.stats, &s.lease),
		kgo.WithPools(scratchPool{}),
		kgo.MaxDecompressBatchBytes(s.maxBatchBytes()),
	})
	if s.Group == "" {
		return options
	}
	return slices.Concat(options, []kgo.Opt{
		kgo.ConsumerGroup(s.Group),
		kgo.RebalanceTimeout(max(time.Minute, 2*s.Grace)),
		kgo.DisableAutoCommit(),
		kgo.OnPartitionsAssigned(s.onAssigned),
		kgo.OnPartitionsRevoked(s.onRevoked),
		kgo.OnPartitionsLost(s.onLost),
		// With no offsets to start from, the client's own fetching stays off.
		kgo.AdjustFetchOffsetsFn(func(context.Context, map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
			return map[string]map[int32]kgo.Offset{}, nil
		}),
	}, s.Consumer.GroupOptions)
}

// tend brings the session in line with the cluster, the subscriptions and the
// assignment. It looks at how things are, not at what happened, so that a step
// that fails or comes too early is simply done on a later round.
func (s *session) tend() {
	defer s.route(nil)
	var nextRefresh, lastRefresh time.Time
	for {
		if now := time.Now(); !now.Before(nextRefresh) {
			lastRefresh, nextRefresh = now, now.Add(s.refreshTopics())
			s.dismissPredecessor()
			s.resubscribe()
		}
		if soon := lastRefresh.Add(retryTime); !s.loadCommits() && soon.Before(nextRefresh) {
			nextRefresh = soon
		}
		s.route(s.routes())
		select {
		case <-s.changed:
		case <-s.refresh:
			nextRefresh = lastRefresh.Add(minRefreshTime)
		case <-time.After(time.Until(nextRefresh)):
		case <-s.ctx.Done():
			return
		}
	}
}

// hooks tells the session what the client meets on its own.
type hooks struct{ *session }

var (
	_ kgo.HookBrokerConnect    = hooks{}
	_ kgo.HookBrokerRead       = hooks{}
	_ kgo.HookGroupManageError = hooks{}
)

// OnBrokerConnect reports a failure at once, where a request would first retry for long.
func (h hooks) OnBrokerConnect(broker kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if errors.Is(err, context.Canceled) || h.ctx.Err() != nil {
		return
	}
	if err != nil {
		err = fmt.Errorf("connecting to the broker at %s: %w", net.JoinHostPort(broker.Host, fmt.Sprint(broker.Port)), err)
	}
	h.troubles.report(subject{aspect: connection}, err)
}

// OnBrokerRead reports a broker that lets the client connect and then hangs up, as
// one does that wants a login. The client would retry that in silence.
func (h hooks) OnBrokerRead(broker kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, err error) {
	switch {
	case key != kmsg.Metadata.Int16():
	case err == nil:
		h.answered.Store(true)
	case errors.Is(err, io.EOF) && !h.answered.Load():
		h.OnBrokerConnect(broker, 0, nil, err)
	}
}

func (h hooks) OnGroupManageError(err error) { h.fail(fmt.Errorf("in group %q: %w", h.Group, err)) }
