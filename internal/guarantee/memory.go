package guarantee

import (
	"bytes"
	"runtime"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark"
)

// memoryChecks are about back-pressure.
var memoryChecks = []check{
	{"held partitions never starve the others", basicKinds, heldNeverStarves(hark.ByPartition, fail)},
	{"held keys never starve other partitions", basicKinds, heldNeverStarves(hark.ByKey, fail)},
	{"slow partitions never starve the others", basicKinds, heldNeverStarves(hark.ByPartition, nil)},
	{"a paused partition that is lost and regained is fetched again", basicKinds, pausedAndRegained},
	{"a record larger than memory is handled", basicKinds, largerThanMemory},
}

// heapChecks measure the heap, so each runs alone.
var heapChecks = []check{
	{"memory is bounded however well the data compresses", oneKind, compressedLag},
}

// fill writes n records with one key and values of a size.
func (s *scene) fill(client *kgo.Client, partition int32, n, size int) {
	s.t.Helper()
	all, value := records(s.topic, partition, keys(n, 1)...), bytes.Repeat([]byte("x"), size)
	for _, r := range all {
		r.Value = value
	}
	s.write(client, all...)
}

// heldNeverStarves has three partitions stuck, each with more lag than all of
// memory. They fail with b or, if that is nil, are in a call that does not end.
func heldNeverStarves(order hark.Order, b behaviour) func(*scene) {
	return func(s *scene) {
		s.config.Memory = 1 << 20
		s.create(s.topic, 4)
		for partition := range int32(3) {
			s.fill(s.client, partition, 60, 20<<10)
		}
		mended := s.latch()
		stuck := mended.wait
		if b != nil {
			stuck = mended.until(b)
		}
		p := s.start(hark.Listener{Order: order}, when(func(c call) bool { return c.partition < 3 }, stuck))
		p.awaitWaiting()
		p.settle()

		s.fill(s.client, 3, 120, 20<<10)
		s.await("the healthy partition", func() bool { return s.committed(3).At == 120 })
		if report := p.Status(); report.BufferedBytes > 2*report.MemoryLimit {
			s.t.Errorf("%d bytes are buffered under a limit of %d", report.BufferedBytes, report.MemoryLimit)
		}
		mended.open()
		s.finishOnce()
		s.expectOrder(order)
		s.await("the buffers to empty", func() bool { return p.Status().BufferedBytes == 0 })
	}
}

func pausedAndRegained(s *scene) {
	s.config.Memory = 1 << 20
	s.create(s.topic, 1)
	s.fill(s.client, 0, 150, 20<<10)
	mended := s.latch()
	p := s.start(hark.Listener{}, mended.until(fail))
	p.awaitWaiting()
	p.settle()
	synced := p.link.count(kmsg.SyncGroup)
	p.evict()
	s.await("the member to join again", func() bool { return p.link.count(kmsg.SyncGroup) > synced })
	mended.open()
	s.finishOnce()
	s.expectOrder(hark.ByPartition)
}

func largerThanMemory(s *scene) {
	s.config.Memory = 1 << 20
	s.create(s.topic, 1)
	s.fill(s.connect(kgo.ProducerBatchMaxBytes(4<<20), kgo.ProducerBatchCompression(kgo.ZstdCompression())), 0, 2, 3<<20)
	s.produce(0, "small")
	s.start(hark.Listener{}, succeed)
	s.finishOnce()
	expect(s, "the value's size", s.find()[0].size, 3<<20)
}

func compressedLag(s *scene) {
	const memory = 4 << 20
	s.config.Memory = memory
	s.create(s.topic, 8)
	// These 64 MiB compress to so little that one fetch returns them all.
	producer := s.connect(kgo.ProducerBatchCompression(kgo.ZstdCompression()))
	for partition := range int32(8) {
		s.fill(producer, partition, 256, 32<<10)
	}
	producer.Close()

	before := liveHeap()
	first, halfway := s.latch(), s.latch()
	p := s.start(hark.Listener{}, either(first.wait, when(func(c call) bool { return c.offset == 128 }, halfway.wait)))
	// The heap is read at rest, as all that is allocated during a collection counts as live.
	for i, stall := range []latch{first, halfway} {
		s.awaitCalls(8, func(c call) bool { return c.offset == int64(i)*128 })
		s.await("fetching to stop", func() bool {
			fetches := p.link.count(kmsg.Fetch)
			p.settle()
			return p.link.count(kmsg.Fetch) == fetches
		})
		if grown := liveHeap() - before; grown > 3*memory {
			s.t.Errorf("the heap grew by %d MiB, with memory at %d MiB", grown>>20, memory>>20)
		}
		stall.open()
	}
	s.finishOnce()
	s.expectOrder(hark.ByPartition)
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // the first only moves pooled buffers aside
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
