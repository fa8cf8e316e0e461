package guarantee

import "github.com/hark/hark"

var batchChecks = []check{
	{"a batch is one partition's records in order", batchKinds, batchShape},
	{"a short batch waits for more records", batchKinds, shortBatchWaits},
	{"one bad record in a batch is isolated", batchKinds, badRecordIsolated(fail, 1, 2)},
	{"one rejected record in a batch is isolated", batchKinds, badRecordIsolated(reject, 1)},
	{"a failed batch uses no attempt", batchKinds, failedBatchUsesNoAttempt},
	{"an unavailable batch is retried whole", batchKinds, unavailableBatch},
}

func batchShape(s *scene) {
	s.create(s.topic, 3)
	for partition := range int32(3) {
		s.produce(partition, keys(40, 5)...)
	}
	s.start(hark.Listener{BatchSize: 10, BatchWait: never}, succeed)
	s.finishOnce()
	s.expectOrder(hark.ByPartition)
	for _, c := range s.find() {
		expect(s, "the size of the batch with "+c.String(), c.batch, 10)
	}
}

func shortBatchWaits(s *scene) {
	s.create(s.topic, 1)
	s.produce(0, "a", "b")
	p := s.start(hark.Listener{BatchSize: 3, BatchWait: never}, succeed)
	s.await("the records to be fetched", func() bool { return p.partition().BufferedBytes > 0 })
	p.settle()
	s.expectOffsets(s.find())
	s.produce(0, "c")
	s.finishOnce()
	expect(s, "the batch's size", s.find()[0].batch, 3)
}

// oneBatch writes six records, and returns a listener that takes them as one
// batch and dead-letters after so many attempts.
func oneBatch(s *scene, attempts int) hark.Listener {
	s.t.Helper()
	s.create(s.topic, 1)
	s.produce(0, keys(6, 6)...)
	return s.withDeadLetters(attempts, hark.Listener{BatchSize: 6, BatchWait: never})
}

func badRecordIsolated(bad behaviour, attempts ...int) func(*scene) {
	return func(s *scene) {
		s.start(oneBatch(s, 2), when(at(3), bad))
		s.awaitFinished()
		expect(s, "the first batch's size", s.find()[0].batch, 6)
		s.expectOffsets(s.find(call.succeeded, call.alone), 0, 1, 2, 4, 5)
		s.expectAttempts(s.find(at(3), call.alone), attempts...)
		s.expectDeadLetters(3)
		s.expectOrder(hark.ByPartition)
	}
}

func failedBatchUsesNoAttempt(s *scene) {
	s.start(oneBatch(s, 1), when(func(c call) bool { return !c.alone() }, fail))
	s.finishOnce()
	s.expectAttempts(s.find(call.alone), 1, 1, 1, 1, 1, 1)
	s.expectDeadLetters()
}

func unavailableBatch(s *scene) {
	s.start(oneBatch(s, 1), when(at(3), firstTimes(2, unavailable(0))))
	s.finishOnce()
	expect(s, "records given to the handler", len(s.find()), 18)
	s.expectOffsets(s.find(call.alone))
	s.expectDeadLetters()
}
