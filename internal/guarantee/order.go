package guarantee

import (
	"slices"
	"time"

	"github.com/hark/hark"
)

// orderChecks are about which records run, and how many at once.
var orderChecks = []check{
	{"partition order holds through retries", allKinds, orderHolds(hark.ByPartition)},
	{"key order holds through retries", allKinds, orderHolds(hark.ByKey)},
	{"no order still finishes each record once", allKinds, orderHolds(hark.Unordered)},
	{"a held record holds its partition only", allKinds, heldPartition},
	{"a held record holds its key only", allKinds, heldKey},
	{"records without a key are unordered", basicKinds, reachesConcurrency(hark.ByKey, "")},
	{"concurrency is reached and not passed", allKinds, reachesConcurrency(hark.Unordered, "same")},
	{"concurrency 1 is serial across partitions", basicKinds, serial},
	{"a waiting retry takes no slot", basicKinds, retryTakesNoSlot},
	{"rate limits records", allKinds, rateLimit},
	{"max.poll.records caps uncommitted records", allKinds, maxPollRecords},
}

func orderHolds(order hark.Order) func(*scene) {
	return func(s *scene) {
		s.create(s.topic, 3)
		for partition := range int32(3) {
			s.produce(partition, keys(60, 7)...)
		}
		stumble := firstTimes(2, fail)
		s.start(hark.Listener{Order: order, Concurrency: 8, BatchSize: 5}, when(func(c call) bool { return c.offset%11 == 3 }, stumble))
		s.finishOnce()
		s.expectOrder(order)
	}
}

func heldPartition(s *scene) {
	s.create(s.topic, 2)
	s.produce(0, "a", "b", "c")
	mended := s.latch()
	p := s.start(hark.Listener{}, when(at(1), mended.until(fail)))
	p.awaitHeld()
	s.produce(1, "a", "b", "c")
	s.await("the other partition", func() bool { return s.committed(1).At == 3 })
	s.expectCommit(1)
	s.expectOffsets(s.find(in(0), call.succeeded), 0)
	mended.open()
	s.finishOnce()
	s.expectOrder(hark.ByPartition)
}

func heldKey(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a", "held", "b", "held", "a", "")
	mended := s.latch()
	p := s.start(hark.Listener{Order: hark.ByKey}, when(at(1), mended.until(fail)))
	p.awaitHandled(4)
	p.settle()
	s.expectOffsets(s.find(call.succeeded), 0, 2, 4, 5)
	s.awaitCommit(1)
	mended.open()
	s.finishOnce()
	s.expectOrder(hark.ByKey)
}

func reachesConcurrency(order hark.Order, key string) func(*scene) {
	return func(s *scene) {
		s.create(s.topic, 2)
		s.produce(0, slices.Repeat([]string{key}, 20)...)
		s.produce(1, slices.Repeat([]string{key}, 20)...)
		slow := s.latch()
		p := s.start(hark.Listener{Order: order, Concurrency: 5, BatchSize: 1}, slow.wait)
		s.awaitCalls(5, call.running)
		p.settle()
		expect(s, "calls in status", p.report().Calls, 5)
		slow.open()
		s.finishOnce()
		expect(s, "the most calls at once", s.mostAtOnce(), 5)
	}
}

func serial(s *scene) {
	s.create(s.topic, 4)
	for partition := range int32(4) {
		s.produce(partition, keys(10, 10)...)
	}
	slow := s.latch()
	p := s.start(hark.Listener{Concurrency: 1}, slow.wait)
	s.awaitCalls(1)
	p.settle()
	slow.open()
	s.finishOnce()
	expect(s, "the most calls at once", s.mostAtOnce(), 1)
}

func retryTakesNoSlot(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a", "b", "c", "d")
	p := s.start(hark.Listener{Order: hark.ByKey, Concurrency: 1, RetryDelay: never}, when(at(0, 1), fail))
	p.awaitHandled(2)
	s.expectOffsets(s.find(), 0, 1, 2, 3)
}

func rateLimit(s *scene) {
	s.create(s.topic, 2)
	s.produce(0, keys(40, 40)...)
	s.produce(1, keys(40, 40)...)
	began := time.Now()
	s.start(hark.Listener{Order: hark.Unordered, Rate: 40}, succeed)
	s.finishOnce()
	// Load can only make this slower. A second's worth may go at once.
	for i, c := range s.find() {
		if allowed := 40 * (1 + c.at.Sub(began).Seconds()); float64(i) > allowed {
			s.t.Fatalf("record %d began after %v, at a rate of 40 a second", i+1, c.at.Sub(began))
		}
	}
}

func maxPollRecords(s *scene) {
	s.properties["max.poll.records"] = "5"
	s.config.CommitInterval = never // so that only reaching the cap can commit
	s.create(s.topic, 1)
	s.produce(0, keys(40, 40)...)
	p := s.start(hark.Listener{Order: hark.ByKey}, succeed)
	p.awaitHandled(40)
	p.stop()
	s.expectCommit(40)
	s.expectOnce()

	commits := s.sentCommits()
	for i, c := range s.find() {
		// A commit covers its note too, so count what had finished when it was sent.
		sent := 0
		for _, earlier := range commits {
			if earlier.sent < c.began {
				sent = earlier.sent
			}
		}
		covered := len(s.find(func(c call) bool { return c.ended < sent }))
		if uncommitted := i + 1 - covered; uncommitted > 5 {
			s.t.Fatalf("%v began with %d records started and not committed", c.place, uncommitted)
		}
	}
}
