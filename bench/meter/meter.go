// Package meter is a Go contender's side of the benchmark: it runs the warm-up,
// counts what the handler saw and prints the marks. It imports no Kafka client.
package meter

import (
	"context"
	"encoding/binary"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync/atomic"
)

// A Pass is one reading of some topics from their start, by a new client in a
// new group. The warm-up is a pass of its own, so that nothing that it fetched
// ahead is counted as free.
type Pass struct {
	Brokers, Group string
	Topics         []string
	// Tallies has an entry for each of the Topics.
	Tallies []*Tally

	records    int
	unfinished atomic.Int64 // partitions
	finish     func()
}

// Main parses the flags and calls consume for the warm-up and then for the
// measured pass. Consume must go on until its context ends.
func Main(consume func(context.Context, *Pass) error) {
	flag.Parse()
	ctx, cancel := context.WithCancel(context.Background())
	if warm := newPass("BENCH_WARM_", "-warm"); warm.records > 0 {
		warm.finish = cancel
		if err := consume(ctx, warm); ctx.Err() == nil {
			log.Fatal("the warm-up ended early: ", err)
		}
	}
	cancel()

	pass := newPass("BENCH_", "")
	pass.finish = func() {
		pprof.StopCPUProfile()
		fmt.Println("saw", pass.records, pass.checksum())
	}
	if path := os.Getenv("BENCH_PROFILE"); path != "" {
		file, err := os.Create(path)
		if err == nil {
			err = pprof.StartCPUProfile(file)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println("start 0")
	log.Fatal("the measured pass ended: ", consume(context.Background(), pass))
}

func newPass(prefix, suffix string) *Pass {
	p := &Pass{
		Brokers: os.Getenv("BENCH_BROKERS"), Group: os.Getenv("BENCH_GROUP") + suffix,
		Topics: strings.Split(os.Getenv(prefix+"TOPIC"), ","), records: number(prefix + "RECORDS"),
	}
	partitions := number("BENCH_PARTITIONS")
	for range p.Topics {
		p.Tallies = append(p.Tallies, &Tally{p, uint32(p.records / len(p.Topics) / partitions), make([]slot, partitions)})
	}
	p.unfinished.Store(int64(len(p.Topics) * partitions))
	return p
}

func number(variable string) int {
	n, err := strconv.Atoi(os.Getenv(variable))
	if err != nil {
		log.Fatalf("%s is not a number; this program is for the benchmark to start", variable)
	}
	return n
}

func (p *Pass) checksum() (sum uint32) {
	for _, t := range p.Tallies {
		for i := range t.slots {
			sum += uint32(atomic.LoadUint64(&t.slots[i].packed) >> 32)
		}
	}
	return sum
}

// Weigh is the weight of a record that is not parsed. Its value has at least four bytes.
func Weigh(key, value []byte) uint32 {
	return binary.LittleEndian.Uint32(value) + uint32(len(key)+len(value))
}

// A Tally counts one topic's records. The handlers under test do almost
// nothing, so a shared counter would be most of what was measured.
type Tally struct {
	pass  *Pass
	share uint32
	slots []slot
}

// A slot has a partition's checksum in its upper half and its count in the
// lower, and a cache line to itself.
type slot struct {
	packed uint64
	_      [56]byte
}

// See counts a record. Calls for one partition must not overlap.
func (t *Tally) See(partition int32, weight uint32) {
	s := &t.slots[partition]
	s.packed += uint64(weight)<<32 | 1
	if uint32(s.packed) == t.share {
		t.finishPartition()
	}
}

// SeeConcurrently is [Tally.See] for calls that may overlap.
func (t *Tally) SeeConcurrently(partition int32, weight uint32) {
	if uint32(atomic.AddUint64(&t.slots[partition].packed, uint64(weight)<<32|1)) == t.share {
		t.finishPartition()
	}
}

func (t *Tally) finishPartition() {
	if t.pass.unfinished.Add(-1) == 0 {
		t.pass.finish()
	}
}
