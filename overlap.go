package hark

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// letterTopics is the dead-letter topics of all listeners that a runtime has ever
// started. A listener that stops leaves its letters behind, and no pattern may take them.
type letterTopics map[string]bool

// with returns a copy that has the topics of more listeners.
func (t letterTopics) with(listeners []*listening) letterTopics {
	all := letterTopics{}
	maps.Copy(all, t)
	for _, l := range listeners {
		all[l.DeadLetter] = true
	}
	return all
}

// clash returns why two listeners cannot run together, or nil.
func (l *listening) clash(other *listening, letters letterTopics) error {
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
		if l.takes(topic, letters) && other.takes(topic, letters) {
			return fmt.Errorf("listener %q reads topic %q in group %q too, so each would get only some of its records; "+
				"give one of them another group", other.Name, topic, l.Group)
		}
	}
	if id := l.Kafka.Consumer().InstanceID; id != "" && l.key != other.key && id == other.Kafka.Consumer().InstanceID {
		return fmt.Errorf("it cannot share a group member with listener %q, but has the same group.instance.id; give it another", other.Name)
	}
	return nil
}

// reads reports whether a listener names a topic, or its pattern matches it.
func (l *listening) reads(topic string) bool {
	if l.pattern == nil {
		return slices.Contains(l.Topics, topic)
	}
	return l.pattern.MatchString(topic) && topic != l.DeadLetter
}

// takes is reads for a listener that runs beside others.
func (l *listening) takes(topic string, letters letterTopics) bool {
	return l.reads(topic) && (l.pattern == nil || !letters[topic])
}

// matches reports whether a pattern takes a topic. Whether two patterns overlap
// shows only here. The listener that started first then keeps the topic.
func (rt *Runtime) matches(l *listening, topic string) bool {
	rt.mu.Lock()
	owner := slices.IndexFunc(rt.listeners, func(other *listening) bool {
		return other.Group == l.Group && !other.Disabled && other.takes(topic, rt.letters)
	})
	owns := owner >= 0 && rt.listeners[owner] == l
	overlap := !owns && l.takes(topic, rt.letters) && !l.overlaps[topic]
	if overlap {
		l.overlaps[topic] = true
	}
	rt.mu.Unlock()
	if overlap {
		l.feed.Logger.Error("another listener of the group reads a topic that the pattern matches; leaving it to that one", "topic", topic)
	}
	return owns
}
