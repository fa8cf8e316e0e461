package feed

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/status"
)

const (
	// A run is sized to take about runTime, so a slow handler gets runs of one
	// and full concurrency, and a fast one pays for the lock rarely.
	runTime   = 200 * time.Microsecond
	maxStride = 512
	// patience is how long a run keeps its unstarted tasks.
	patience = 5 * time.Millisecond
	// hangTime is how long after its timeout a call is reported as not returning.
	hangTime = time.Second
)

var errGoexit = errors.New("the handler ended its goroutine without returning")

// A call is a run that a worker gives to the handler. All its tasks share one
// context and one timer.
type call struct {
	*run
	ctx     context.Context
	all     []*Task // the run's tasks as they were taken, for use without the lock
	began   time.Time
	timer   *time.Timer
	probe   bool
	sends   sends
	excused atomic.Bool
	err     error // of the last task that was started
}

func (f *Feed) work() {
	var c *call
	defer f.locked(func() {
		if c != nil { // runtime.Goexit, as t.Fatal does
			f.settle(c, time.Now())
		}
		f.workers--
	})
	for c = f.next(nil); c != nil; c = f.next(c) {
		f.execute(c)
	}
}

// next settles a worker's last call, and returns its next or nil.
func (f *Feed) next(last *call) *call {
	f.mu.Lock()
	defer f.unlock()
	now := time.Now()
	var spare []*Task
	if last == nil {
		f.starting = false
	} else {
		f.settle(last, now)
		spare = last.all
		clear(spare) // or it would keep finished records alive
	}
	if !f.mayStart() || f.rests(now) || f.workers >= f.Concurrency && f.aside.awaitsSlot(f) {
		return nil
	}
	probe := f.atLimit()
	var r *run
	if probe {
		r = f.takeProbe(now)
	} else {
		r = f.take(f.runSize(), spare, now)
	}
	if r == nil {
		return nil
	}
	f.spend(len(r.tasks), now)
	return f.begin(r, probe, now)
}

func (f *Feed) runSize() int {
	if f.BatchSize > 0 {
		return f.atRate(f.BatchSize, time.Second)
	}
	return f.atRate(f.stride, time.Millisecond)
}

func (f *Feed) begin(r *run, probe bool, now time.Time) *call {
	c := &call{run: r, all: r.tasks, began: now, probe: probe}
	timeout, alarm := f.Timeout, f.Timeout+hangTime
	if f.BatchSize == 0 && len(r.tasks) > 1 {
		// The last task to start does so within patience, and gets its full time.
		timeout, alarm = f.Timeout+patience, patience
	}
	c.ctx, r.cancel = context.WithDeadline(context.WithValue(context.Background(), callKey{}, c), now.Add(timeout))
	c.timer = time.AfterFunc(alarm, func() { f.locked(func() { f.overdue(c) }) })
	f.calls++
	return c
}

// execute calls the handler, without the lock, until the run ends, fails or is cut.
func (f *Feed) execute(c *call) {
	defer func() {
		if value := recover(); value != nil {
			c.err = &panicError{value: value, stack: string(debug.Stack())}
		}
		if errors.Is(c.ctx.Err(), context.DeadlineExceeded) {
			c.err = f.timedOut(c)
		}
	}()
	step := 1
	if f.BatchSize > 0 {
		step = len(c.all)
	}
	c.err = errGoexit
	for i := 0; ; i += step {
		err := f.Call(c.ctx, c.partition, c.all[i:i+step])
		if c.sends.used.Load() {
			err = c.sends.await(c.ctx, err)
		}
		if err != nil {
			c.err = vetted(err)
			return
		}
		if i+step == len(c.all) || !c.advance(i+step) {
			c.err = nil
			return
		}
	}
}

// vetted runs the methods of a handler's error once. Those of a nil pointer panic,
// which must happen here and not under the lock.
func vetted(err error) error {
	_, _ = failure.Classify(err)
	_, _ = err.Error(), failure.Stack(err)
	return err
}

// timedOut returns what replaces a late result. It uses an attempt, unless the time
// went on waiting for the schema registry or the broker.
func (f *Feed) timedOut(c *call) error {
	if failure.AwaitsSchema(c.err) {
		return c.err
	}
	if c.excused.Load() {
		return failure.Mark(fmt.Errorf("the call timed out after %v, having waited for the schema registry or the broker", f.Timeout), failure.Unavailable, 0)
	}
	if c.sends.pending.Load() > 0 {
		return failure.Mark(fmt.Errorf("a send was still waiting for the broker after %v", f.Timeout), failure.Unavailable, 0)
	}
	return fmt.Errorf("the call timed out after %v: %w", f.Timeout, context.DeadlineExceeded)
}

// Excuse says that the call that was given ctx, if any, has to wait for a schema.
// However little time that leaves it, its timeout then uses no attempt.
func Excuse(ctx context.Context) {
	if c, ok := ctx.Value(callKey{}).(*call); ok {
		c.excused.Store(true)
	}
}

// overdue acts on a call that is taking long.
func (f *Feed) overdue(c *call) {
	p := c.partition
	if c.probe { // or one call that hangs would keep the whole listener from probing
		c.probe = false
		f.probed(time.Now())
	}
	if _, running := p.runs[c.run]; !running {
		return
	}
	c.cut()
	f.stride = 1
	deadline, _ := c.ctx.Deadline()
	if left := time.Until(deadline) + hangTime; left > hangTime/2 {
		c.timer.Reset(left)
	} else {
		h := p.hold(c.current(), fmt.Errorf("the call timed out after %v and has not returned", f.Timeout))
		p.report(h, "a call does not return")
	}
	p.changed()
}

// settle acts on the outcome of a call that has returned.
func (f *Feed) settle(c *call, now time.Time) {
	c.timer.Stop()
	c.cancel()
	f.calls--
	if p := c.partition; !p.closed {
		c.cut()
		if c.err == nil {
			c.succeed(len(c.tasks))
		} else {
			c.release(len(c.current()))
			p.fail(c.current(), c.err)
		}
		delete(p.runs, c.run)
		p.changed()
	}
	if c.probe {
		f.probed(now)
	}
	f.measure(c, now.Sub(c.began))
}

// measure counts a run's time, and sizes the next runs by it.
func (f *Feed) measure(c *call, took time.Duration) {
	calls := len(c.tasks)
	if f.BatchSize > 0 {
		calls = 1
	}
	each := max(took/time.Duration(calls), 1)
	bucket, _ := slices.BinarySearch(status.CallBounds[:], each)
	f.totals.Calls[bucket] += int64(calls)
	f.totals.HandlerTime += took
	if f.stride = max(min(int(runTime/each), 2*f.stride, maxStride), 1); c.err != nil {
		f.stride = 1 // a failure ends its run, and may be the first of many
	}
}

type panicError struct {
	value any
	stack string
}

func (e *panicError) Error() string { return fmt.Sprintf("panic: %v", e.value) }
func (e *panicError) Stack() string { return e.stack }
