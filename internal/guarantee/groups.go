package guarantee

import (
	"context"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark"
)

// groupChecks are about several processes in one group.
func groupChecks() []check {
	assignor := func(class string) map[string]string {
		return map[string]string{"partition.assignment.strategy": "org.apache.kafka.clients.consumer." + class}
	}
	return []check{
		{"everything at once under key order", basicKinds, storm(hark.ByKey)},
		{"everything at once under partition order", batchKinds[:2], storm(hark.ByPartition)},
		{"cooperative rebalances repeat nothing", allKinds, rebalances(nil, "cooperative-sticky")},
		{"range rebalances repeat nothing", basicKinds, rebalances(assignor("RangeAssignor"), "range")},
		{"round-robin rebalances repeat nothing", basicKinds, rebalances(assignor("RoundRobinAssignor"), "roundrobin")},
		{"sticky rebalances repeat nothing", basicKinds, rebalances(assignor("StickyAssignor"), "sticky")},
		{"server-side rebalances repeat nothing", basicKinds, rebalances(map[string]string{"group.protocol": "consumer"}, "")},
		{"a static member keeps its partitions through a restart", basicKinds, staticRestart},
		{"a cooperative rebalance leaves kept partitions running", basicKinds, keptPartitionsRun},
	}
}

// busy is a behaviour that keeps calls in flight, and progress out of order, while
// partitions move: each call takes a moment, and key k0 fails until the latch opens.
func busy(mended latch) behaviour {
	return func(ctx context.Context, c call) error {
		select {
		case <-time.After(time.Duration(c.offset%5) * 4 * time.Millisecond):
		case <-ctx.Done():
		}
		return when(func(c call) bool { return c.key == "k0" }, mended.until(fail))(ctx, c)
	}
}

// awaitUnderLoad waits for a condition while records keep arriving on six partitions.
func (s *scene) awaitUnderLoad(what string, condition func() bool) {
	s.t.Helper()
	s.await(what, func() bool {
		if backlog := len(s.owed) - len(s.find(call.succeeded)); backlog < 300 {
			for partition := range int32(6) {
				s.produce(partition, "k1", "k2", "k1")
			}
		}
		return condition()
	})
}

// awaitShares waits until the processes own six partitions evenly, and each has
// handled a record.
func (s *scene) awaitShares(processes ...*process) {
	s.t.Helper()
	s.awaitUnderLoad("even shares", func() bool {
		for _, p := range processes {
			if report := p.report(); len(report.Partitions) != 6/len(processes) || report.Totals.Handled == 0 {
				return false
			}
		}
		return true
	})
}

func startBusy(s *scene) (start func() *process, mended latch) {
	s.t.Helper()
	s.create(s.topic, 6)
	for partition := range int32(6) {
		s.produce(partition, keys(9, 3)...)
	}
	mended = s.latch()
	listener := hark.Listener{Order: hark.ByKey, Concurrency: 8, BatchSize: 3, RetryMaxDelay: 300 * time.Millisecond}
	return func() *process { return s.start(listener, busy(mended)) }, mended
}

func rebalances(properties map[string]string, protocol string) func(*scene) {
	return func(s *scene) {
		maps.Copy(s.properties, properties)
		if protocol == "" {
			delete(s.properties, "heartbeat.interval.ms") // the broker decides
		}
		start, mended := startBusy(s)
		first := start()
		s.awaitShares(first)
		second := start()
		s.awaitShares(first, second)
		third := start()
		s.awaitShares(first, second, third)
		first.stop()
		s.awaitShares(second, third)
		if protocol == "" {
			expect(s, "requests of the classic protocol", second.link.count(kmsg.JoinGroup), 0)
		} else {
			expect(s, "the protocol", s.describe().Protocol, protocol)
		}
		third.stop()
		s.awaitShares(second)

		mended.open()
		s.finishOnce()
		s.expectOrder(hark.ByKey)
	}
}

func staticRestart(s *scene) {
	start, mended := startBusy(s)
	s.properties["group.instance.id"] = "leader"
	leader := start()
	s.awaitShares(leader)
	s.properties["group.instance.id"] = "restarting"
	old := start()
	s.awaitShares(leader, old)
	leader.settle()
	joins := leader.link.count(kmsg.JoinGroup)

	old.stop()
	leader.settle()
	expect(s, "the other member's requests to join", leader.link.count(kmsg.JoinGroup), joins)
	expect(s, "members", len(s.describe().Members), 2)
	s.awaitShares(leader, start())
	mended.open()
	s.finishOnce()
	s.expectOrder(hark.ByKey)
}

func keptPartitionsRun(s *scene) {
	s.config.Grace = 2 * time.Second
	s.create(s.topic, 2)
	s.produce(0, "a")
	s.produce(1, "a")
	slow := s.latch()
	first := s.start(hark.Listener{}, slow.wait)
	s.awaitCalls(2, call.running)
	second := s.start(hark.Listener{}, succeed)
	moved := s.awaitCalls(1, by(second))[0].partition

	first.settle()
	s.expectOffsets(s.find(in(1-moved), call.running), 0)
	s.expectOffsets(s.find(in(1-moved)), 0)
	slow.open()
	s.finishOnce()
}
