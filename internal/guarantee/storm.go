package guarantee

import (
	"bytes"
	"math/rand/v2"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark"
)

const stormPartitions = 4

// storm mixes what the other cases show one at a time: transactions and aborts,
// compression, too little memory, held keys, failures, outages, elections,
// rebalances and restarts. None of those may lose, repeat or reorder a record.
func storm(order hark.Order) func(*scene) {
	return func(s *scene) {
		seed := rand.Uint64()
		s.t.Logf("seed %d", seed)
		random := rand.New(rand.NewPCG(seed, 0))
		s.config.Memory = 1 << 20
		s.create(s.topic, stormPartitions)
		producer := s.connect(kgo.TransactionalID(s.topic), kgo.ProducerBatchCompression(kgo.Lz4Compression()))

		stumble, away := firstTimes(2, fail), firstTimes(1, unavailable(0))
		start := func() *process {
			// Each process has a key that only another can finish.
			stuck := "k" + strconv.Itoa(len(s.processes)%3)
			listener := hark.Listener{Order: order, Concurrency: 1 + random.IntN(16), BatchSize: 1 + random.IntN(20)}
			return s.start(listener, either(
				when(func(c call) bool { return c.key == stuck && c.offset%5 == 0 }, fail),
				when(func(c call) bool { return c.offset%29 == 0 }, stumble),
				when(func(c call) bool { return c.offset%31 == 0 }, away),
			))
		}
		running := []*process{start()}
		for range 5 {
			for range 3 {
				s.writeTransaction(producer, random)
			}
			if s.cluster.MoveLeader != nil {
				partition := random.Int32N(stormPartitions)
				s.cluster.MoveLeader(s.t, s.topic, partition, func() { s.produce(partition, "k0") })
			}
			joiner := start()
			s.await("a share of the partitions", func() bool { return len(joiner.report().Partitions) > 0 })
			if running = append(running, joiner); len(running) > 2 {
				running[0].stop()
				running = running[1:]
			}
		}
		s.start(hark.Listener{Order: order}, succeed)
		for _, p := range running {
			p.stop()
		}
		s.finishOnce()
		s.expectOrder(order)
	}
}

// writeTransaction writes records of many sizes in a transaction, which it may abort.
func (s *scene) writeTransaction(producer *kgo.Client, random *rand.Rand) {
	s.t.Helper()
	all := make([]*kgo.Record, 100)
	for i := range all {
		all[i] = &kgo.Record{
			Partition: random.Int32N(stormPartitions), Key: []byte("k" + strconv.Itoa(random.IntN(12))),
			Value: bytes.Repeat([]byte(contents), 1<<random.IntN(11)),
		}
	}
	owed, commit := len(s.owed), random.IntN(4) > 0
	s.must(producer.BeginTransaction())
	s.write(producer, all...)
	s.must(producer.EndTransaction(s.ctx, kgo.TransactionEndTry(commit)))
	if !commit {
		s.owed = s.owed[:owed]
	}
}
