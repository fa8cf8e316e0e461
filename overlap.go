package hark

import (
	"errors"
	"fmt"
	"slices"
)

// clash returns why two listeners cannot run together, or nil.
func (l *listening) clash(other *listening) error {
	if l.Name == other.Name {
		return errors.New("a listener of that name is running already")
	}
	if l.Group != other.Group || l.Disabled || other.Disabled {
		return nil
	}
	if l.Pattern != "" && l.Pattern == other.Pattern {
		return fmt.Errorf("listener %q has the same pattern in group %q; give one of them another group", other.Name, l.Group)
	}
	for _, topic := range slices.Concat(l.Topics, other.Topics) {
		if l.reads(topic, other) && other.reads(topic, l) {
			return fmt.Errorf("listener %q reads topic %q in group %q too, so each would get only some of its records; "+
				"give one of them another group", other.Name, topic, l.Group)
		}
	}
	if id := l.Kafka.Consumer().InstanceID; id != "" && l.key != other.key && id == other.Kafka.Consumer().InstanceID {
		return fmt.Errorf("it cannot share a group member with listener %q, but has the same group.instance.id; give it another", other.Name)
	}
	return nil
}

// reads reports whether a listener takes a topic when it runs beside others.
func (l *listening) reads(topic string, others ...*listening) bool {
	if l.pattern == nil {
		return slices.Contains(l.Topics, topic)
	}
	isDeadLetter := func(other *listening) bool { return other.DeadLetter == topic }
	return l.pattern.MatchString(topic) && !isDeadLetter(l) && !slices.ContainsFunc(others, isDeadLetter)
}

// matches reports whether a pattern takes a topic. Whether two patterns overlap
// shows only here. The listener that started first then keeps the topic.
func (rt *Runtime) matches(l *listening, topic string) bool {
	rt.mu.Lock()
	listeners := rt.listeners
	owner := slices.IndexFunc(listeners, func(other *listening) bool {
		return other.Group == l.Group && !other.Disabled && other.reads(topic, listeners...)
	})
	owns := owner >= 0 && listeners[owner] == l
	overlap := !owns && l.reads(topic, listeners...) && !l.overlaps[topic]
	if overlap {
		l.overlaps[topic] = true
	}
	rt.mu.Unlock()
	if overlap {
		l.feed.Logger.Error("another listener of the group reads a topic that the pattern matches; leaving it to that one", "topic", topic)
	}
	return owns
}
