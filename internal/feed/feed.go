// Package feed owns the records between the fetch and the commit. It buffers one
// listener's partitions, calls the handler, and decides what each outcome means.
//
// A [Feed] has one lock, which covers its partitions, their ledgers and their
// queues. Records move in runs, so that the lock, the clock and the context cost
// little for each. Nothing here speaks to Kafka.
//
// It imports batch, ledger, schedule, failure and status.
package feed

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/hark/hark/internal/schedule"
	"github.com/hark/hark/status"
)

// Task is a record on its way to being finished.
type Task = schedule.Task

// Settings describes a feed. All defaults have been applied.
type Settings struct {
	// Call runs the handler on one task or, if BatchSize is set, on a batch.
	Call        func(ctx context.Context, p *Partition, tasks []*Task) error
	Order       schedule.Order
	Concurrency int
	Timeout     time.Duration
	Rate        float64 // 0: no limit
	BatchSize   int     // 0: no batches
	BatchWait   time.Duration
	// MaxUncommitted caps a partition's started but uncommitted records, held
	// ones aside. 0 means no cap.
	MaxUncommitted int

	Backoff schedule.Backoff
	// DeadLetter returns once the letter is acknowledged. Without it, Attempts
	// and DeadLetterLimit have no effect.
	DeadLetter      func(ctx context.Context, l Letter) error
	Attempts        int
	DeadLetterLimit int // 0 or less: no limit

	Memory *Memory
	Logger *slog.Logger
}

// A Feed gives the records of its partitions to one handler.
type Feed struct {
	Settings
	failures *floodLog

	mu         sync.Mutex
	partitions map[*Partition]struct{}
	turns      []*Partition // those that may have a task to start, in turn
	afterwards []func()     // to do once the lock is released
	totals     status.Totals
	paused     bool

	workers  int  // goroutines that take runs
	starting bool // one of them has not looked for work yet
	calls    int  // runs in progress
	stride   int  // how many tasks the next run takes

	pace  pace
	limit letterLimit
	aside *aside

	watcher chan struct{} // of a [Puller], which has no workers
}

// New returns a feed with no partitions. It uses no goroutine while it has no work.
func New(s Settings) *Feed {
	return &Feed{
		Settings:   s,
		failures:   &floodLog{logger: s.Logger},
		partitions: map[*Partition]struct{}{},
		stride:     1,
	}
}

// unlock releases the lock, and first starts a worker if there is work for one.
// Each new worker does the same, so workers multiply only as fast as they find
// work: a handler that never blocks has about one for each core.
func (f *Feed) unlock() {
	if f.aside != nil {
		f.tendAside()
	}
	if !f.starting && f.workers < f.Concurrency && f.mayStart() {
		f.starting = true
		f.workers++
		go f.work()
	}
	select {
	case f.watcher <- struct{}{}:
	default:
	}
	afterwards := f.afterwards
	f.afterwards = nil
	f.mu.Unlock()
	for _, do := range afterwards {
		do()
	}
}

// locked runs change under the lock.
func (f *Feed) locked(change func()) {
	f.mu.Lock()
	defer f.unlock()
	change()
}

// later defers work that may block or call back, such as logging, until the lock is released.
func (f *Feed) later(do func()) { f.afterwards = append(f.afterwards, do) }

// mayStart reports whether a worker might find a run.
func (f *Feed) mayStart() bool {
	if f.paused || f.pace.resting || f.limit.probing {
		return false
	}
	return len(f.turns) > 0 || len(f.limit.parked) > 0
}
