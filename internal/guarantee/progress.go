package guarantee

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
)

// progressChecks are about what is committed, and when.
var progressChecks = []check{
	{"a crash repeats only the running record", allKinds, crashRepeatsOnlyRunning},
	{"a revoke commits no record that was only polled", basicKinds, revokeCommitsNothingPolled},
	{"a result after a revoke is ignored", goKinds, resultAfterRevoke},
	{"lost membership cancels the call and uses no attempt", allKinds, lostMembership},
	{"a call outlasts the session timeout", basicKinds, callOutlastsSession},
	{"a member that is cut off stops before its partitions move", oneKind, cutOff},
	{"a forgotten fetch session costs nothing", oneKind, forgottenFetchSession},
	{"a broker that hangs up costs nothing", allKinds, brokerOutage((*link).cut)},
	{"a broker that refuses connections costs nothing", basicKinds, brokerOutage((*link).refuse)},
	{"only partitions that changed are committed", oneKind, onlyChanges},
	{"a refused commit is made again", basicKinds, refusedCommit},
	{"a client failure is logged and the member subscribes again", basicKinds, clientFailure},
	{"lag reaches zero across a transaction marker", allKinds, transactionMarker},
	{"aborted and open transactions are not read", basicKinds, abortedAndOpen},
	{"read_uncommitted is refused", oneKind, readUncommitted},
	{"lag reaches zero across compacted gaps", basicKinds, compactedGaps},
}

func crashRepeatsOnlyRunning(s *scene) {
	s.create(s.topic, 2)
	s.produce(0, "a", "b", "c", "d")
	listener := hark.Listener{Order: hark.ByKey, BatchSize: 1}
	first := s.start(listener, when(at(2), hang))
	first.awaitHandled(3)
	// One committer sends all that has changed, so when this later record is
	// committed, so is the note about offset 3.
	s.produce(1, "fence")
	s.await("the later commit", func() bool { return s.committed(1).At == 1 })
	s.expectCommit(2)
	first.crash()

	second := s.start(listener, succeed)
	s.finishOnce()
	s.expectOffsets(s.find(by(second)), 2)
}

func revokeCommitsNothingPolled(s *scene) {
	s.properties["partition.assignment.strategy"] = "org.apache.kafka.clients.consumer.RangeAssignor"
	s.create(s.topic, 2)
	s.produce(0, keys(50, 50)...)
	running, mended := s.latch(), s.latch()
	behave := func(ctx context.Context, c call) error {
		if c.offset == 0 {
			return running.wait(ctx, c)
		}
		return mended.until(fail)(ctx, c)
	}
	first := s.start(hark.Listener{}, behave)
	s.awaitCalls(1)
	second := s.start(hark.Listener{}, behave)
	s.await("the rebalance", func() bool { return s.describe().State == "PreparingRebalance" })
	first.settle()

	running.open()
	second.awaitAssigned(1)
	s.awaitCommit(1)
	mended.open()
	s.finishOnce()
	s.expectOrder(hark.ByPartition)
}

func resultAfterRevoke(s *scene) {
	s.properties["partition.assignment.strategy"] = "org.apache.kafka.clients.consumer.RangeAssignor"
	s.config.Grace = 3 * time.Second
	s.create(s.topic, 1)
	s.produce(0, "a", "b", "c")
	cancelled, late, mended := s.latch(), s.latch(), s.latch()
	listener := hark.Listener{BatchSize: 1}
	first := s.start(listener, when(at(1), func(ctx context.Context, c call) error {
		if cancelled.isOpen() {
			return mended.until(fail)(ctx, c)
		}
		<-ctx.Done()
		cancelled.open()
		<-late.opened
		return nil
	}))
	s.awaitCalls(1, at(1))

	second := s.start(listener, mended.until(fail))
	s.await("the revoke to cancel the call", cancelled.isOpen)
	s.await("the rebalance to end without it", func() bool { return second.report().Joined && s.describe().State == "Stable" })
	s.expectCommit(1)
	second.stop()
	first.awaitAssigned(1)

	late.open()
	s.awaitCalls(3, at(1), by(first), call.failed)
	first.settle()
	s.expectCommit(1)
	mended.open()
	s.finishOnce()
}

func lostMembership(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a", "b")
	p := s.start(s.withDeadLetters(1, hark.Listener{BatchSize: 1}), when(at(0), firstTimes(1, hang)))
	s.awaitCalls(1)
	p.evict()
	s.finishOnce()
	s.expectAttempts(s.find(at(0)), 1, 1)
	s.expectDeadLetters()
}

func callOutlastsSession(s *scene) {
	s.properties["session.timeout.ms"] = "6000" // the least that a broker allows
	s.create(s.topic, 1)
	s.produce(0, "a", "b")
	slow := s.latch()
	p := s.start(hark.Listener{}, slow.wait)
	began := s.awaitCalls(1)[0].at
	member := s.describe().Members[0].MemberID
	s.await("the session timeout to pass", func() bool { return time.Since(began) > 6*time.Second })
	p.settle()

	slow.open()
	s.finishOnce()
	s.expectOffsets(s.find(), 0, 1)
	expect(s, "the member", s.describe().Members[0].MemberID, member)
}

// cutOff loses the group's answers with no error, so only a clock can tell the member.
func cutOff(s *scene) {
	s.properties["session.timeout.ms"] = "6000"
	s.create(s.topic, 1)
	s.produce(0, "a", "b")
	p := s.start(s.withDeadLetters(1, hark.Listener{}), when(at(0), firstTimes(1, hang)))
	s.awaitCalls(1)
	reconnected := s.latch()
	p.link.inject(faults{request: func(request kmsg.Request) {
		if request.Key() == kmsg.Heartbeat.Int16() {
			<-reconnected.opened
		}
	}})
	p.awaitLog("partitions were lost")
	p.awaitLog("has not been heard from")
	s.awaitCalls(1, call.failed)

	reconnected.open()
	s.finishOnce()
	s.expectDeadLetters()
}

func forgottenFetchSession(s *scene) {
	s.create(s.topic, 2)
	s.produce(0, "a")
	p := s.start(hark.Listener{}, succeed)
	s.awaitFinished()
	forgotten := s.latch()
	p.link.inject(faults{request: func(request kmsg.Request) {
		if r, ok := request.(*kmsg.FetchRequest); ok && r.SessionEpoch > 0 && !forgotten.isOpen() {
			r.SessionID ^= 1 << 30
			forgotten.open()
		}
	}})
	s.await("a fetch in a session", forgotten.isOpen)
	s.produce(0, "b")
	s.produce(1, "c")
	s.finishOnce()
}

// brokerOutage takes the cluster away for much less than the session timeout.
func brokerOutage(takeAway func(*link)) func(*scene) {
	return func(s *scene) {
		s.create(s.topic, 1)
		s.produce(0, "a", "b")
		away := s.latch()
		p := s.start(s.withDeadLetters(1, hark.Listener{}), away.wait)
		s.awaitCalls(1)
		member := s.describe().Members[0].MemberID
		takeAway(p.link)
		began := time.Now()
		away.open()
		s.produce(0, "c", "d")
		p.awaitProblem()
		p.awaitLog("level=WARN")
		s.await("many heartbeats to fail", func() bool { return time.Since(began) > 2*time.Second })

		p.link.restore()
		s.finishOnce()
		s.expectDeadLetters()
		expect(s, "the member", s.describe().Members[0].MemberID, member)
		s.await("the problem to clear", func() bool { return p.report().Problem == "" })
	}
}

func onlyChanges(s *scene) {
	s.create(s.topic, 2)
	s.produce(0, "a")
	s.produce(1, "a")
	p := s.start(hark.Listener{}, succeed)
	s.awaitFinished()
	before := len(s.sentCommits())
	p.settle()
	s.produce(0, "b")
	s.finishOnce()
	expect(s, "partitions committed for one more record", len(s.sentCommits())-before, 1)
}

func refusedCommit(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a", "b")
	p := s.launch()
	// A commit from a generation that the broker does not know is not stored.
	p.link.inject(faults{request: func(request kmsg.Request) {
		if r, ok := request.(*kmsg.OffsetCommitRequest); ok {
			r.Generation += 100
		}
	}, response: func(response kmsg.Response) {
		if r, ok := response.(*kmsg.OffsetCommitResponse); ok {
			r.Topics[0].Partitions[0].ErrorCode = kerr.RebalanceInProgress.Code
		}
	}})
	s.must(p.Start(p.listener(hark.Listener{}, succeed)))
	p.awaitHandled(2)
	refused := p.link.count(kmsg.OffsetCommit)
	s.await("more commits", func() bool { return p.link.count(kmsg.OffsetCommit) >= refused+2 })
	s.expectCommit(0)
	if reported := p.partition().Committed; reported > 0 {
		s.t.Errorf("status says that %d is committed", reported)
	}
	p.link.inject(faults{})
	s.finishOnce()
}

func clientFailure(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a", "b")
	p := s.start(hark.Listener{}, succeed)
	s.awaitFinished()
	joins := p.link.count(kmsg.JoinGroup)
	p.link.inject(faults{response: func(response kmsg.Response) {
		if r, ok := response.(*kmsg.HeartbeatResponse); ok {
			r.ErrorCode = kerr.GroupAuthorizationFailed.Code
		}
	}})
	p.awaitLog("GROUP_AUTHORIZATION_FAILED")
	s.await("the member to leave", func() bool { return p.link.count(kmsg.LeaveGroup) > 0 })
	p.link.inject(faults{})

	s.await("the member to join again", func() bool { return p.link.count(kmsg.JoinGroup) > joins })
	s.produce(0, "c", "d")
	s.finishOnce()
}

func transactionMarker(s *scene) {
	s.create(s.topic, 1)
	producer := s.connect(kgo.TransactionalID(s.topic))
	s.must(producer.BeginTransaction())
	s.write(producer, records(s.topic, 0, "a")...)
	s.must(producer.EndTransaction(s.ctx, kgo.TryCommit))

	p := s.start(hark.Listener{}, succeed)
	p.awaitNoLag(2)
	s.expectOnce()
}

func abortedAndOpen(s *scene) {
	s.create(s.topic, 1)
	producer := s.connect(kgo.TransactionalID(s.topic), kgo.TransactionTimeout(patience))
	s.produce(0, "a")
	s.must(producer.BeginTransaction())
	s.writeUnowed(producer, 3)
	s.must(producer.EndTransaction(s.ctx, kgo.TryAbort))
	s.must(producer.BeginTransaction())
	s.write(producer, records(s.topic, 0, "open")...)
	s.produce(0, "behind the open one")

	p := s.start(hark.Listener{}, succeed)
	p.awaitNoLag(5)
	p.settle()
	s.expectOffsets(s.find(), 0)

	s.must(producer.EndTransaction(s.ctx, kgo.TryCommit))
	p.awaitNoLag(8)
	s.expectOnce()
}

func readUncommitted(s *scene) {
	properties, err := config.NewProperties(map[string]string{"isolation.level": "read_uncommitted"})
	if err == nil {
		p := s.launch()
		err = p.Start(p.listener(hark.Listener{Kafka: properties}, succeed))
	}
	s.expectError(err, "read_uncommitted")
}

func compactedGaps(s *scene) {
	s.create(s.topic, 1, "cleanup.policy", "compact", "segment.ms", "100", "min.cleanable.dirty.ratio", "0")
	s.produce(0, append([]string{"kept"}, keys(30, 3)...)...)
	// The cleaner leaves the active segment alone, and only a write closes one.
	s.write(s.client, &kgo.Record{Key: []byte("last"), Value: []byte(contents), Timestamp: time.Now().Add(time.Second)})
	var kept []hark.Record[[]byte]
	s.await("compaction", func() bool {
		if s.cluster.Compact != nil {
			s.cluster.Compact()
		}
		var err error
		kept, err = s.reader.Records(s.ctx, s.topic)
		s.must(err)
		return len(kept) == 5
	})
	s.owed = slices.DeleteFunc(s.owed, func(r owedRecord) bool { return r.offset > 0 && r.offset < kept[1].Offset })

	p := s.start(hark.Listener{Order: hark.ByKey}, succeed)
	p.awaitNoLag(32)
	s.expectOnce()
	expect(s, "missed offsets", p.report().Totals.MissedOffsets, 0)
}

// awaitNoLag waits until both the broker and status have partition 0 finished at end.
func (p *process) awaitNoLag(end int64) {
	p.s.t.Helper()
	p.s.awaitCommit(end)
	p.s.await("status to show no lag", func() bool {
		partition := p.partition()
		return partition.Lag == 0 && partition.End == end && partition.Committed == end
	})
}
