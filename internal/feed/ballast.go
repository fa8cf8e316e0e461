package feed

import (
	"runtime/metrics"
	"sync"
	"time"
)

const (
	maxBallast = 48 << 20
	// Go clears all of a block that overlaps used pages, so small ones stay mostly untouched.
	ballastBlock = 1 << 20
	// torrent is the rate, in bytes a second, from which the ballast pays.
	torrent = 40 << 20
	// ballastTime is how long it is kept after that rate was last seen.
	ballastTime = 2 * time.Second
)

// A ballast is unused budget that is held untouched while records pour in.
//
// Go collects whenever the heap has doubled. A fast handler keeps so little buffered
// that this is after every response, and each time pages go back to the system only to
// fault again: a third of all CPU time. A library must not set GOGC or GOMEMLIMIT.
type ballast struct {
	mu     sync.Mutex
	inflow int64 // since then
	since  time.Time
	blocks [][]byte
	holds  int // timers that have not fired
}

// heapBallast serves all budgets, as they share one collector.
var heapBallast ballast

// adjust is told of bytes that have been buffered under a budget. The ballast makes way
// for records before the two together are more than the budget.
func (b *ballast) adjust(m *Memory, bytes int64) {
	switch {
	case m.plentiful():
		b.took(bytes, m.limit)
	case m.Free() < m.limit/2:
		b.mu.Lock()
		defer b.mu.Unlock()
		b.blocks = nil
	}
}

func (b *ballast) took(bytes, limit int64) {
	size := min(limit/8*3, maxBallast)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.inflow == 0 {
		b.since = time.Now()
	}
	if b.inflow += bytes; b.inflow < size/2 || size < ballastBlock {
		return
	}
	seconds := time.Since(b.since).Seconds()
	fast := seconds > 0 && float64(b.inflow)/seconds >= torrent
	if b.inflow = 0; !fast || collectorIsTuned() {
		return
	}
	if b.blocks == nil {
		for range size / ballastBlock {
			b.blocks = append(b.blocks, make([]byte, ballastBlock))
		}
	}
	// Not one timer that is reset: a test may have made that in a synctest bubble.
	b.holds++
	time.AfterFunc(ballastTime, b.release)
}

// collectorIsTuned reports whether the program has made its own trade of memory against time.
func collectorIsTuned() bool {
	gogc := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(gogc)
	return gogc[0].Value.Uint64() != 100
}

func (b *ballast) release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.holds--; b.holds == 0 {
		b.blocks = nil
	}
}
