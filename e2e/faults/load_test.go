package faults

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// A producer writes a burst at each tick while faults are injected, and then the rest at once.
	burst = 250
	tick  = 50 * time.Millisecond
	keys  = 5000
)

// load is the state that a round's producers share.
type load struct {
	ids      atomic.Int64
	written  atomic.Int64 // acknowledged, and not aborted
	inMain   atomic.Int64 // those of them that no fault removes
	schemaID atomic.Int32
	flatOut  atomic.Bool // the faults are over
}

// evolve has records written with a schema that no consumer has cached.
func (r *round) evolve() {
	id, err := r.registry.Register(r.group, fmt.Sprintf(
		`{"type": "record", "name": "Event%d", "fields": [{"name": "id", "type": "long"}]}`, rand.Uint64()))
	must(r.T, err)
	r.schemaID.Store(int32(id))
}

// record returns a new record. A tenth have no key, and a tenth share a hot one.
func (r *round) record(random *rand.Rand, topic string, aborted bool) *kgo.Record {
	id := r.ids.Add(1)
	if aborted {
		id = -id
	}
	record := &kgo.Record{Topic: topic, Key: fmt.Append(nil, "key", random.IntN(keys))}
	record.Value = binary.AppendVarint(binary.BigEndian.AppendUint32([]byte{0}, uint32(r.schemaID.Load())), id)
	switch kind := random.IntN(10); {
	case kind == 0:
		record.Key = []byte("hot")
	case kind == 1 && topic != r.topics.compacted:
		record.Key = nil
	}
	return record
}

func idOf(value []byte) int64 {
	id, _ := binary.Varint(value[5:])
	return id
}

func (r *round) loading() bool {
	if !r.flatOut.Load() {
		time.Sleep(tick)
	}
	return r.Context().Err() == nil && (!r.flatOut.Load() || r.written.Load() < int64(r.records))
}

func (r *round) count(record *kgo.Record, err error) {
	if err != nil {
		return
	}
	if r.written.Add(1); record.Topic == r.topics.main {
		r.inMain.Add(1)
	}
}

// producePlain writes to every topic. Those whose log is rewritten get a client of
// their own, without sequence numbers, and what it fails to write does not matter.
func (r *round) producePlain(random *rand.Rand) {
	sturdy := r.client(r.T, kgo.ProducerBatchCompression(kgo.Lz4Compression()))
	loose := r.looseClient()
	for round := 0; r.loading(); round++ {
		for range burst {
			topic := r.topics.main
			switch random.IntN(20) {
			case 0:
				topic = r.topics.compacted
			case 1:
				topic = r.topics.trimmed
			}
			sturdy.Produce(r.Context(), r.record(random, topic, false), r.count)
		}
		if round%100 == 99 { // a client does not follow a topic that is created again
			loose.Close()
			loose = r.looseClient()
		}
		for range burst / 50 {
			loose.TryProduce(r.Context(), r.record(random, r.topics.recreated, false), nil)
			loose.TryProduce(r.Context(), r.record(random, r.topics.unclean, false), nil)
		}
	}
	loose.Close()
	must(r.T, sturdy.Flush(r.Context()))
}

func (r *round) looseClient() *kgo.Client {
	return r.client(r.T, kgo.DisableIdempotentWrite(), kgo.RecordDeliveryTimeout(2*time.Second))
}

// produceTransactions commits two transactions in three, and aborts the third.
func (r *round) produceTransactions(random *rand.Rand) {
	for healthy := false; !healthy && r.Context().Err() == nil; {
		client := r.client(r.T, kgo.TransactionalID(r.group), kgo.TransactionTimeout(10*time.Second),
			kgo.ProducerBatchCompression(kgo.ZstdCompression()))
		for healthy = true; healthy && r.loading(); time.Sleep(4 * tick) {
			healthy = r.transact(client, random) == nil
		}
		client.Close()
	}
}

func (r *round) transact(client *kgo.Client, random *rand.Rand) error {
	ctx, cancel := context.WithTimeout(r.Context(), 20*time.Second)
	defer cancel()
	if err := client.BeginTransaction(); err != nil {
		time.Sleep(time.Second)
		return err
	}
	aborted, records := random.IntN(3) == 0, make([]*kgo.Record, 1+random.IntN(2*burst))
	for i := range records {
		records[i] = r.record(random, r.topics.main, aborted)
	}
	if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return err
	}
	err := client.EndTransaction(ctx, kgo.TransactionEndTry(!aborted))
	if !aborted {
		for _, record := range records {
			r.count(record, err)
		}
	}
	return err
}
