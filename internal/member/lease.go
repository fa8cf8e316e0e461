package member

import (
	"fmt"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A lease is the time until which the group is sure to count on this member. A member
// that is frozen or cut off learns only late that its partitions have gone to
// another, and until then would run their records beside the new owner.
type lease struct {
	session *session

	mu    sync.Mutex
	until time.Time // zero before the first contact
	timer *time.Timer
}

var (
	_ kgo.HookBrokerWrite = (*lease)(nil)
	_ kgo.HookBrokerE2E   = (*lease)(nil)
)

// holds reports whether a call may start. Once it is false, the session is ending.
func (l *lease) holds(now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.until.IsZero() || now.Before(l.until)
}

// OnBrokerWrite covers the wait for a rebalance, in which no heartbeat is expected.
func (l *lease) OnBrokerWrite(_ kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, err error) {
	if key := kmsg.Key(key); err == nil && (key == kmsg.JoinGroup || key == kmsg.SyncGroup) {
		l.renew(l.session.client.OptValue(kgo.RebalanceTimeout).(time.Duration))
	}
}

// OnBrokerE2E renews the lease with each answer. If that is a refusal, the client
// gives its partitions up at once anyway.
func (l *lease) OnBrokerE2E(_ kgo.BrokerMetadata, key int16, request kgo.BrokerE2E) {
	if request.Err() == nil && isHeartbeat(key) {
		l.renew(l.session.client.OptValue(kgo.SessionTimeout).(time.Duration))
	}
}

func isHeartbeat(key int16) bool {
	return key == kmsg.Heartbeat.Int16() || key == kmsg.ConsumerGroupHeartbeat.Int16() || key == kmsg.SyncGroup.Int16()
}

func (l *lease) renew(term time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if l.timer != nil && (!now.Before(l.until) || !l.timer.Stop()) {
		return // too late
	}
	l.until = now.Add(term)
	l.timer = time.AfterFunc(term, func() {
		l.session.fail(fmt.Errorf("group %q has not been heard from for %v, so it has given the partitions to others", l.session.Group, term))
	})
}

// end stops the timer of a session that is over.
func (l *lease) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer != nil {
		l.timer.Stop()
	}
}
