package hark

import (
	"slices"
	"sync"

	"github.com/hark/hark/internal/member"
)

// memberKey is equal for listeners that share a group member.
type memberKey struct{ properties, group, pattern string }

type sharedMember struct {
	*member.Member
	closing bool
	close   func() error // returns once the member is closed
}

// live is a listener's life: it joins when it may, and leaves when it is stopped.
func (rt *Runtime) live(l *listening) {
	if l.Disabled {
		l.feed.Logger.Info("the listener is disabled, so it does not connect")
	}
	for _, awaited := range l.awaits {
		select {
		case <-awaited:
		case <-l.stopped:
		}
	}
	if rt.join(l) {
		<-l.stopped
		l.err = rt.leave(l)
	}
	<-l.stopped
	rt.awaitReplay(l)
	rt.mu.Lock()
	rt.listeners = slices.DeleteFunc(rt.listeners, func(other *listening) bool { return other == l })
	rt.mu.Unlock()
	close(l.done)
}

// join subscribes a listener through its group member, and reports whether it did.
func (rt *Runtime) join(l *listening) bool {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	// Wait for a member that is leaving: a static one and its successor would fence each other.
	for m := rt.members[l.key]; m != nil && m.closing; m = rt.members[l.key] {
		rt.mu.Unlock()
		_ = m.close() // its own listeners report the error
		rt.mu.Lock()
	}
	if l.Disabled || l.stopping() {
		return false
	}
	if rt.members[l.key] == nil {
		rt.members[l.key] = rt.startMember(l)
	}
	l.member = rt.members[l.key]
	l.member.Subscribe(l.subscription)
	return true
}

func (rt *Runtime) startMember(l *listening) *sharedMember {
	m, key := member.Start(member.Settings{
		Group: l.Group, ClientOptions: l.connect, Consumer: l.Kafka.Consumer(),
		Grace: rt.config.Grace, CommitInterval: rt.config.CommitInterval,
		Memory: rt.memory, Logger: rt.options.Logger.With("group", l.Group),
	}), l.key
	return &sharedMember{Member: m, close: sync.OnceValue(func() error {
		err := m.Close(rt.patience)
		rt.mu.Lock()
		defer rt.mu.Unlock()
		delete(rt.members, key)
		return err
	})}
}

// leave takes a stopping listener off its member, and closes that if no other needs it.
func (rt *Runtime) leave(l *listening) error {
	m := l.member
	rt.mu.Lock()
	m.closing = !slices.ContainsFunc(rt.listeners, func(other *listening) bool { return other.member == m && !other.stopping() })
	last := m.closing
	rt.mu.Unlock()
	if last {
		return m.close()
	}
	return m.Unsubscribe(rt.patience, l.subscription)
}
