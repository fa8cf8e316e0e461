package guarantee

import (
	"context"
	"regexp"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark"
	"github.com/hark/hark/status"
)

// listenerChecks are about what listeners subscribe to, and how they start and stop.
var listenerChecks = []check{
	{"a listener reads several topics", basicKinds, severalTopics},
	{"a pattern matches whole names and no dead-letter topic", basicKinds, pattern},
	{"a pattern leaves a stopped listener's dead letters alone", oneKind, lettersOfStopped},
	{"listeners share a member and stop independently", basicKinds, sharedMember},
	{"one topic's trouble leaves the others alone", basicKinds, troubleStaysLocal},
	{"a topic belongs to one listener in a group", oneKind, overlap},
	{"a handler can stop its own listener", oneKind, stopsItself},
	{"nothing connects before the gate opens", basicKinds, gate},
	{"a disabled listener never connects", oneKind, disabled},
}

// createFilled creates topics named after the scene's, with two records each.
func (s *scene) createFilled(suffixes ...string) (topics []string) {
	s.t.Helper()
	for _, suffix := range suffixes {
		topics = append(topics, s.topic+suffix)
		s.create(s.topic+suffix, 1)
		s.write(s.client, records(s.topic+suffix, 0, "a", "a")...)
	}
	return topics
}

func severalTopics(s *scene) {
	topics := s.createFilled("-a", "-b")
	mended := s.latch()
	// The same key on the same partition of another topic is another key.
	s.start(hark.Listener{Topics: topics, Order: hark.ByKey}, when(on(topics[0]), mended.until(fail)))
	s.awaitFinished(topics[1])
	mended.open()
	s.finishOnce(topics...)
	s.expectOrder(hark.ByKey)
}

func pattern(s *scene) {
	topics := s.createFilled("-a", "-b")
	for _, other := range []string{"x" + s.topic + "-a", s.topic + "-a1"} {
		s.create(other, 1)
		s.must(s.client.ProduceSync(s.ctx, records(other, 0, "a")...).FirstErr())
	}
	listener := s.withDeadLetters(1, hark.Listener{Pattern: regexp.QuoteMeta(s.topic) + "-[a-z]+"})
	p := s.start(listener, when(at(0), fail))
	s.awaitFinished(topics...)
	s.awaitFinished(s.createFilled("-later")...)
	p.settle()
	s.expectDeadLetters(0, 0, 0)
	s.expectOffsets(s.find(call.succeeded), 1, 1, 1)
	expect(s, "partitions", len(p.report().Partitions), 3)
}

func lettersOfStopped(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a")
	p := s.start(s.withDeadLetters(1, hark.Listener{Name: "stopped"}), fail)
	s.awaitFinished()
	s.must(p.Stop(s.ctx, "stopped"))

	topics := s.createFilled("-a")
	s.must(p.Start(p.listener(hark.Listener{Pattern: regexp.QuoteMeta(s.topic) + "-[a-z]+"}, succeed)))
	s.awaitFinished(topics...)
	p.settle()
	expect(s, "partitions", len(p.report().Partitions), 1)
}

func sharedMember(s *scene) {
	topics := s.createFilled("-a", "-b")
	p := s.launch()
	slow := s.latch()
	stays := p.listener(hark.Listener{Name: "stays", Topics: topics[:1]}, slow.wait)
	goes := p.listener(hark.Listener{Name: "goes", Topics: topics[1:]}, succeed)
	s.must(p.Start(stays))
	s.awaitCalls(1)
	s.must(p.Start(goes))
	s.awaitFinished(topics[1])
	members := s.describe().Members
	expect(s, "members", len(members), 1)

	s.must(p.Stop(s.ctx, "goes"))
	s.write(s.client, records(topics[1], 0, "while stopped")...)
	p.settle()
	s.expectOffsets(s.find(on(topics[1])), 0, 1)
	// A stop releases the topic, so another process can take it.
	other := s.start(hark.Listener{Topics: topics[1:]}, succeed)
	s.awaitFinished(topics[1])
	other.stop()

	s.write(s.client, records(topics[1], 0, "after the restart")...)
	s.must(p.Start(goes))
	s.awaitFinished(topics[1])
	slow.open()
	s.finishOnce(topics...)
	s.expectOffsets(s.find(on(topics[0])), 0, 1)
	expect(s, "the member", s.describe().Members[0].MemberID, members[0].MemberID)
}

func troubleStaysLocal(s *scene) {
	topics := s.createFilled("-healthy", "-deleted")
	p := s.launch()
	s.must(p.Start(
		p.listener(hark.Listener{Topics: topics[:1]}, succeed),
		p.listener(hark.Listener{Topics: topics[1:]}, succeed),
		p.listener(hark.Listener{Topics: []string{s.topic + "-missing"}}, succeed),
	))
	s.awaitFinished(topics...)
	member := s.describe().Members[0].MemberID
	_, err := s.admin.DeleteTopic(s.ctx, topics[1])
	s.must(err)
	s.await("two listeners with a problem", func() bool {
		troubled := 0
		for _, l := range p.Status().Listeners {
			if l.Problem != "" && l.Topics[0] != topics[0] {
				troubled++
			}
		}
		return troubled == 2
	})
	s.write(s.client, records(topics[0], 0, "b")...)
	s.finishOnce(topics[0])
	expect(s, "the member", s.describe().Members[0].MemberID, member)
}

func overlap(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a")
	p := s.start(hark.Listener{Name: "first"}, succeed)
	s.expectError(p.Start(p.listener(hark.Listener{Name: "second", Topics: []string{"other", s.topic}}, succeed)), s.topic, "first")
	s.must(p.Start(p.listener(hark.Listener{Name: "third", Group: s.group + "-other"}, succeed)))
	s.awaitCalls(2, call.succeeded)
	s.awaitFinished()
}

func stopsItself(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a", "b")
	p := s.start(hark.Listener{Name: "own"}, func(ctx context.Context, c call) error { return c.by.Stop(ctx, "own") })
	s.awaitCommit(1)
	s.await("the listener to go", func() bool { return len(p.Status().Listeners) == 0 })
	s.expectOffsets(s.find(), 0)
}

// expectSilent checks that p makes no request in the time that another process
// takes to join a group and run.
func expectSilent(p *process, state status.State) {
	s := p.s
	s.t.Helper()
	s.gate = nil
	s.start(hark.Listener{Topics: s.createFilled("-other"), Group: s.group + "-other"}, succeed).settle()
	expect(s, "requests", p.link.count(kmsg.ApiVersions), 0)
	expect(s, "the state", p.report().State, state)
}

func gate(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a")
	ready := s.latch()
	s.gate = ready.opened
	p, closed := s.start(hark.Listener{}, succeed), s.start(hark.Listener{}, succeed)
	expectSilent(p, status.Gated)
	expect(s, "ready", p.Status().Ready, false)
	closed.stop()

	ready.open()
	s.awaitFinished()
	expect(s, "ready", p.Status().Ready, true)
	expect(s, "the state", p.report().State, status.Running)
	expect(s, "requests of a runtime closed behind its gate", closed.link.count(kmsg.ApiVersions), 0)
}

func disabled(s *scene) {
	p := s.start(hark.Listener{Disabled: true}, succeed)
	expectSilent(p, status.Disabled)
	expect(s, "ready", p.Status().Ready, true)
}
