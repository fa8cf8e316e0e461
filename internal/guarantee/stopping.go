package guarantee

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark"
)

// stopChecks are about draining.
var stopChecks = []check{
	{"a stop lets calls finish and starts no more", allKinds, stopDrains},
	{"a stop leaves a waiting retry unfinished", allKinds, stopDuringRetryWait},
	{"the end of grace cancels a call and uses no attempt", allKinds, graceCancels},
	{"a stop does not outwait grace for a call that ignores it", goKinds, graceAbandons},
	{"a shutdown can be cut short", basicKinds, shutdownCutShort},
	{"a stop needs no broker", basicKinds, stopWithoutBroker},
	{"a stop does not wait for a join, and leaves the group", oneKind, stopWhileJoining},
	{"a stop that loses its partitions before the last commit says so", oneKind, stopEvicted},
	{"Run returns nil after draining", oneKind, runDrains},
}

func stopDrains(s *scene) {
	s.config.CommitInterval = never
	s.create(s.topic, 1)
	s.produce(0, "a", "b", "c", "d")
	slow := s.latch()
	p := s.start(hark.Listener{BatchSize: 1}, when(at(1), slow.wait))
	s.awaitCalls(1, at(1))
	stopped := p.beginStop()
	p.settle()
	s.expectOffsets(s.find(call.running), 1)

	slow.open()
	stopped()
	s.expectOffsets(s.find(), 0, 1)
	s.expectCommit(2)
	expect(s, "members left in the group", len(s.describe().Members), 0)
	s.must(p.Close())
	s.must(p.Close())
}

func stopDuringRetryWait(s *scene) {
	s.config.Grace = 2 * patience // a stop that waited for the retry would fail the case
	s.properties["max.poll.interval.ms"] = "600000"
	s.create(s.topic, 1)
	s.produce(0, "a", "b", "c")
	listener := s.withDeadLetters(2, hark.Listener{RetryDelay: never})
	p := s.start(listener, when(at(1), fail))
	p.awaitHeld()
	p.stop()
	s.expectCommit(1)
	s.expectDeadLetters()

	s.start(listener, succeed)
	s.finishOnce()
}

// stopDuring stops a process while b has offset 1, and checks that the record is
// left for the next process and that what finished around it is not.
func stopDuring(s *scene, b behaviour) {
	s.t.Helper()
	s.config.Grace = 3 * time.Second
	s.create(s.topic, 1)
	s.produce(0, "a", "b", "c")
	p := s.start(s.withDeadLetters(1, byKeySingly), when(at(1), b))
	p.awaitHandled(2)
	s.awaitCalls(1, at(1))
	p.stop()
	s.expectCommit(1)
	s.expectDeadLetters()
	s.expectRerun(1)
}

func graceCancels(s *scene) {
	stopDuring(s, hang)
	s.await("the call to be cancelled", func() bool { return len(s.find(call.running)) == 0 })
}

func graceAbandons(s *scene) {
	late := s.latch()
	stopDuring(s, func(context.Context, call) error {
		<-late.opened
		return nil
	})
}

func shutdownCutShort(s *scene) {
	s.config.Grace = 2 * patience
	s.properties["max.poll.interval.ms"] = "600000"
	s.create(s.topic, 1)
	s.produce(0, "a")
	p := s.start(s.withDeadLetters(1, hark.Listener{}), hang)
	s.awaitCalls(1)
	ctx, cancel := context.WithTimeout(s.ctx, 100*time.Millisecond)
	defer cancel()
	_ = p.Shutdown(ctx) // it may say that it was cut short
	s.awaitCalls(1, call.failed)
	s.expectCommit(0)
	s.expectDeadLetters()
}

func stopWithoutBroker(s *scene) {
	s.config.Grace = 2 * patience
	s.properties["max.poll.interval.ms"] = "600000"
	p := s.launch()
	p.link.cut()
	s.must(p.Start(p.listener(hark.Listener{}, succeed)))
	p.awaitProblem()
	p.awaitLog("level=WARN")
	expect(s, "ready", p.Status().Ready, false)
	p.stop()
	expect(s, "requests", p.link.count(kmsg.Metadata), 0)
}

func stopWhileJoining(s *scene) {
	s.config.Grace = 2 * patience
	s.properties["max.poll.interval.ms"], s.properties["session.timeout.ms"] = "600000", "300000"
	s.create(s.topic, 1)
	p, joined, answered := s.launch(), s.latch(), s.latch()
	defer answered.open()
	p.link.inject(faults{response: func(response kmsg.Response) {
		if r, ok := response.(*kmsg.JoinGroupResponse); ok && r.ErrorCode == 0 {
			joined.open()
			_ = answered.wait(s.ctx, call{})
		}
	}})
	s.must(p.Start(p.listener(hark.Listener{}, succeed)))
	s.await("the join", joined.isOpen)
	p.stop()
	s.await("the group to be empty", func() bool { return len(s.describe().Members) == 0 })
}

func stopEvicted(s *scene) {
	s.config.CommitInterval = never
	s.create(s.topic, 1)
	s.produce(0, "a")
	slow := s.latch()
	p := s.start(hark.Listener{}, slow.wait)
	s.awaitCalls(1, at(0))
	s.awaitCommit(0)
	p.link.inject(faults{response: func(response kmsg.Response) {
		if r, ok := response.(*kmsg.OffsetCommitResponse); ok {
			r.Topics[0].Partitions[0].ErrorCode = kerr.RebalanceInProgress.Code
		}
	}})
	slow.open()
	p.awaitHandled(1)
	commits, stopped := p.link.count(kmsg.OffsetCommit), make(chan error)
	go func() { stopped <- p.Close() }()
	s.await("the last commit to be refused", func() bool { return p.link.count(kmsg.OffsetCommit) > commits })
	p.evict()
	expect(s, "the stop failed", <-stopped != nil, true)
	p.awaitLog("the last commit failed")
}

func runDrains(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a", "b")
	ctx, stop := context.WithCancel(s.ctx)
	defer stop()
	listener := s.launch().listener(hark.Listener{}, when(at(1), func(ctx context.Context, _ call) error {
		stop()
		return ctx.Err()
	}))
	s.must(hark.Run(ctx, s.reader.Config(), listener))
	s.expectCommit(2)
	s.expectOnce()
}
