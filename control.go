package hark

import (
	"slices"

	"github.com/hark/hark/status"
)

// Status returns a snapshot of the runtime. It asks Kafka nothing.
func (rt *Runtime) Status() status.Runtime {
	open := rt.gateOpen()
	s := status.Runtime{Ready: open, MemoryLimit: rt.memory.Limit(), BufferedBytes: rt.memory.Limit() - rt.memory.Free()}
	rt.mu.Lock()
	listeners := slices.Clone(rt.listeners)
	s.Ready = s.Ready && !rt.closed
	s.Members = describeMembers(listeners)
	rt.mu.Unlock()
	s.Listeners = make([]status.Listener, len(listeners))
	for i, l := range listeners {
		s.Listeners[i] = rt.describe(l, open)
		s.Ready = s.Ready && (l.Disabled || s.Listeners[i].Joined)
	}
	return s
}

func (rt *Runtime) gateOpen() bool { return rt.options.Gate == nil || isClosed(rt.options.Gate) }

// describeMembers lists the members of some listeners. The caller holds the lock.
func describeMembers(listeners []*listening) []status.Member {
	members, index := []status.Member{}, map[*sharedMember]int{}
	for _, l := range listeners {
		if l.member == nil {
			continue
		}
		i, listed := index[l.member]
		if !listed {
			i, index[l.member] = len(members), len(members)
			members = append(members, l.member.Stats())
		}
		members[i].Listeners = append(members[i].Listeners, l.Name)
	}
	return members
}

func (rt *Runtime) describe(l *listening, open bool) status.Listener {
	s := status.Listener{
		Name: l.Name, Group: l.Group, Topics: slices.Clone(l.Topics), Pattern: l.Pattern, DeadLetter: l.DeadLetter,
		State: status.Joining,
	}
	switch {
	case l.stopping():
		s.State = status.Stopping
	case l.Disabled:
		s.State = status.Disabled
	case !open:
		s.State = status.Gated
	}
	rt.mu.Lock()
	m := l.member
	rt.mu.Unlock()
	if m != nil {
		m.Describe(l.subscription, &s)
	}
	l.feed.Describe(&s)
	return s
}

// Pause starts no more calls for a listener until [Runtime.Resume]. It stays in its
// group and keeps its partitions, and the pause outlasts rebalances.
func (rt *Runtime) Pause(name string) error { return rt.setPaused(name, true) }

// Resume ends a pause.
func (rt *Runtime) Resume(name string) error { return rt.setPaused(name, false) }

func (rt *Runtime) setPaused(name string, paused bool) error {
	l, err := rt.find(name)
	if err == nil {
		l.feed.SetPaused(paused || l.stopping()) // a stop pauses, too
	}
	return err
}

// Retry ends the wait of a listener's held records, and returns how many there were.
func (rt *Runtime) Retry(name string) (int, error) {
	l, err := rt.find(name)
	if err != nil {
		return 0, err
	}
	return l.feed.Retry(), nil
}

// Skip gives up a record that a listener holds, and logs that. The record goes to
// the dead-letter topic, if there is one and discard is false. A pause does not
// delay that. If a call for it is in progress, the skip takes effect when that fails.
// If another process has the partition, the error names its host.
func (rt *Runtime) Skip(name string, at status.Coordinates, discard bool) error {
	l, err := rt.find(name)
	if err != nil {
		return err
	}
	return rt.nameOwner(l, at, l.feed.Skip(at.Topic, at.Partition, at.Offset, !discard))
}

// Held returns a record that a listener holds.
func (rt *Runtime) Held(name string, at status.Coordinates) (r Record[[]byte], err error) {
	l, err := rt.find(name)
	if err != nil {
		return r, err
	}
	p, task, err := l.feed.Held(at.Topic, at.Partition, at.Offset)
	if err == nil {
		fill(&r, p, &task)
	}
	return r, err
}
