package guarantee

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark"
	"github.com/hark/hark/status"
)

// retryChecks are about the outcomes of a call.
var retryChecks = []check{
	{"a failure is logged before the wait and named in status", allKinds, failureIsVisible},
	{"an operator's skip finishes a held record", basicKinds, operatorSkips},
	{"a flood of failures is summarised", oneKind, floodIsSummarised},
	{"a failing record is retried in place for ever", allKinds, retriedForEver},
	{"the retry delay doubles", basicKinds, delayDoubles},
	{"a panic is a failed attempt", goKinds, panicIsAttempt},
	{"a permanent failure is held at the longest delay", allKinds, permanentIsHeld},
	{"an outage uses no attempt", allKinds, outageUsesNoAttempt},
	{"an outage waits for the time it names", allKinds, outageWaits},
	{"a timeout cancels the call and uses an attempt", allKinds, timeoutUsesAttempt},
	{"max.poll.interval.ms is the default timeout", basicKinds, defaultTimeout},
	{"a timed-out call holds its key until it returns", goKinds, timeoutHoldsKey},
	{"a record waits for its sends", sendingKinds, waitsForSends},
	{"a timeout during a send uses no attempt", sendingKinds, timeoutDuringSend},
}

func failureIsVisible(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, keys(9, 9)...)
	p := s.start(hark.Listener{RetryDelay: never}, when(at(7), fail))
	p.awaitLog(s.topic, "partition=0", "offset=7", s.cause())
	held := p.awaitHeld(s.cause())
	expect(s, "the held offset", held.Offset, 7)
	expect(s, "its attempts", held.Attempts, 1)
	expect(s, "failures", p.report().Totals.Failures, 1)
	s.awaitCommit(7)
	expect(s, "lag", p.partition().Lag, 2)
}

func operatorSkips(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a", "b", "c")
	p := s.start(hark.Listener{Name: "held", RetryDelay: never}, when(at(1), fail))
	p.awaitHeld()
	s.expectError(p.Skip("held", status.Coordinates{Topic: s.topic, Offset: 2}, true))
	s.skipped = append(s.skipped, place{s.topic, 0, 1})
	s.must(p.Skip("held", status.Coordinates{Topic: s.topic, Offset: 1}, true))
	s.awaitFinished()
	s.expectOffsets(s.find(), 0, 1, 2)
	expect(s, "skipped records", p.report().Totals.Skipped, 1)
}

func floodIsSummarised(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, keys(300, 300)...)
	p := s.start(hark.Listener{Order: hark.ByKey}, firstTimes(10, fail))
	s.finishOnce()
	p.awaitLog(s.cause())
	if lines := len(p.logLines()); lines > 1000 {
		s.t.Errorf("3,000 failures took %d lines of log", lines)
	}
}

func retriedForEver(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a")
	// Without the longest delay, thirty doublings would take days.
	p := s.start(hark.Listener{RetryDelay: time.Millisecond, RetryMaxDelay: 4 * time.Millisecond}, firstTimes(30, fail))
	s.awaitCalls(1)
	joins := p.link.count(kmsg.JoinGroup)
	s.finishOnce()
	attempts := make([]int, 31)
	for i := range attempts {
		attempts[i] = i + 1
	}
	s.expectAttempts(s.find(), attempts...)
	expect(s, "requests to join", p.link.count(kmsg.JoinGroup), joins)
}

func delayDoubles(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a")
	s.start(hark.Listener{RetryDelay: 10 * time.Millisecond, RetryMaxDelay: never}, firstTimes(6, fail))
	s.finishOnce()
	calls := s.find()
	// The sixth wait is 320 ms, less its jitter.
	if wait := calls[6].at.Sub(calls[5].at); wait < 160*time.Millisecond {
		s.t.Errorf("the sixth wait was %v", wait)
	}
}

func panicIsAttempt(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a", "b")
	s.start(s.withDeadLetters(2, hark.Listener{}), when(at(0), func(context.Context, call) error { panic(cause) }))
	s.awaitFinished()
	s.expectAttempts(s.find(at(0), call.alone), 1, 2)
	s.expectDeadLetters(0)
	s.expectText("the dead letter's error", s.deadLetters()[0].Error, s.cause())
}

func permanentIsHeld(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a")
	p := s.start(hark.Listener{RetryDelay: time.Millisecond, RetryMaxDelay: never}, reject)
	p.awaitHeld(s.cause())
	p.settle()
	s.expectOffsets(s.find(), 0)
	s.expectCommit(0)
	if wait := time.Until(p.awaitHeld().RetryAt); wait < never/3 || wait > 2*never {
		s.t.Errorf("the retry is in %v, want about %v", wait, never)
	}
}

func outageUsesNoAttempt(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a")
	p := s.start(s.withDeadLetters(1, hark.Listener{}), firstTimes(4, unavailable(0)))
	s.finishOnce()
	s.expectAttempts(s.find(), 1, 1, 1, 1, 1)
	s.expectDeadLetters()
	expect(s, "outages", p.report().Totals.Outages, 4)
	expect(s, "failures", p.report().Totals.Failures, 0)
	p.awaitLog(s.topic, "offset=0", s.cause())
}

func outageWaits(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a")
	s.start(hark.Listener{}, firstTimes(1, unavailable(time.Second)))
	s.finishOnce()
	calls := s.find()
	if wait := calls[1].at.Sub(calls[0].at); wait < time.Second {
		s.t.Errorf("it waited %v, want a second", wait)
	}
}

func timeoutUsesAttempt(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a")
	s.start(s.withDeadLetters(2, hark.Listener{Timeout: 300 * time.Millisecond}), hang)
	s.awaitFinished()
	s.expectDeadLetters(0)
	expect(s, "attempts", s.deadLetters()[0].Attempts, 2)
	s.await("the calls to be cancelled", func() bool { return len(s.find(call.running)) == 0 })
}

func defaultTimeout(s *scene) {
	s.properties["max.poll.interval.ms"] = "2000"
	s.config.Grace = time.Second
	s.create(s.topic, 1)
	s.produce(0, "a")
	s.start(s.withDeadLetters(1, hark.Listener{}), hang)
	s.awaitFinished()
	s.expectDeadLetters(0)
}

func timeoutHoldsKey(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "slow", "slow")
	cancelled, late := s.latch(), s.latch()
	listener := hark.Listener{Order: hark.ByKey, BatchSize: 1, Timeout: time.Second}
	p := s.start(listener, when(at(0), firstTimes(1, func(ctx context.Context, _ call) error {
		<-ctx.Done()
		cancelled.open()
		<-late.opened
		return nil
	})))
	s.await("the timeout", cancelled.isOpen)
	s.produce(0, "other")
	s.awaitCalls(1, at(2), call.succeeded)
	p.settle()
	s.expectOffsets(s.find(at(0, 1)), 0)
	expect(s, "the held offset", p.awaitHeld().Offset, 0)

	late.open()
	s.finishOnce()
	s.expectAttempts(s.find(at(0)), 1, 2)
	s.expectOrder(hark.ByKey)
}

// stallProduce keeps the process's produce requests from the broker until the latch opens.
func (p *process) stallProduce() latch {
	stall := p.s.latch()
	p.link.inject(faults{request: func(request kmsg.Request) {
		if request.Key() == kmsg.Produce.Int16() {
			<-stall.opened
		}
	}})
	return stall
}

// startStalledSend starts a listener whose one record sends another, and waits
// until that send is stalled.
func startStalledSend(s *scene, l hark.Listener) (p *process, stall latch, output string) {
	s.t.Helper()
	output = s.topic + "-output"
	s.create(s.topic, 1)
	s.create(output, 1)
	s.produce(0, "a")
	p = s.launch()
	stall = p.stallProduce()
	s.must(p.Start(p.listener(l, send(output))))
	s.await("the send", func() bool { return p.link.count(kmsg.Produce) > 0 })
	return p, stall, output
}

func waitsForSends(s *scene) {
	p, stall, output := startStalledSend(s, hark.Listener{})
	p.settle()
	s.expectCommit(0)
	stall.open()
	s.finishOnce()
	sent, err := s.reader.Records(s.ctx, output)
	s.must(err)
	expect(s, "records sent", len(sent), 1)
}

func timeoutDuringSend(s *scene) {
	p, stall, _ := startStalledSend(s, s.withDeadLetters(1, hark.Listener{Timeout: 2 * time.Second}))
	s.expectAttempts(s.awaitCalls(2)[:2], 1, 1)
	s.expectCommit(0)
	stall.open()
	s.awaitFinished()
	s.expectDeadLetters()
	expect(s, "failures", p.report().Totals.Failures, 0)
}
