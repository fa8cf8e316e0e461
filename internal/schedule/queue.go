// Package schedule owns the order of work: which of a partition's records may
// run next, and how long a failed one waits.
//
// The package has no goroutine, clock or I/O. It imports only batch.
package schedule

import (
	"container/heap"
	"hash/maphash"
	"slices"

	"github.com/hark/hark/internal/batch"
)

// Order says which records form a lane. A lane's records run one after another.
type Order uint8

// The orders. Under ByKey, a record without a key is in no lane.
const (
	ByPartition Order = iota
	ByKey
	Unordered
)

// A Task is a record on its way to being finished.
type Task struct {
	batch.Record
	// End is the offset of the next record. Markers and gaps before it are
	// finished along with this task.
	End int64
	// Attempts counts failed attempts. The queue does not use it.
	Attempts int32
	// Alone keeps the task out of runs with others.
	Alone bool

	state   state
	blocked bool   // an earlier task of its lane is unfinished
	slot    uint32 // its index in the run that took it
	lane    uint64 // its key's hash, or 0
	next    *Task  // the next task of its lane
	block   *block
}

// Body returns the bytes of a task that has been taken.
func (t *Task) Body() batch.Body { return t.block.data[t.At:] }

// Copy returns a task whose body can still be read once t is finished.
func (t *Task) Copy() Task {
	return Task{Record: t.Record, End: t.End, Attempts: t.Attempts, block: &block{data: t.block.data}}
}

type state uint8

const (
	idle state = iota
	taken
	finished
)

// A block is tasks that share their memory, and give it back together.
type block struct {
	tasks      []Task
	data       []byte
	unfinished int
	bytes      int64
}

// A Queue holds one partition's unfinished tasks. It is not safe for concurrent use.
//
// A task joins its lane only when [Queue.Take] reaches it. So the table of lanes
// holds the few keys that are busy, and not every key that is buffered.
type Queue struct {
	order  Order
	blocks []*block // ascending
	bytes  int64
	idle   int

	unseen      []*block // the blocks with tasks that have joined no lane
	cursor      int      // the first such task in unseen[0]
	unseenBytes int64

	tail  *Task            // the last task of the only lane, under ByPartition
	tails map[uint64]*Task // the last task of each lane, under ByKey
	ready taskHeap         // idle tasks before the cursor that nothing blocks
}

// Two keys with one hash share a lane, which is safe. The random seed makes it as
// good as impossible too.
var seed = maphash.MakeSeed()

// NewQueue returns an empty queue.
func NewQueue(order Order) *Queue {
	return &Queue{order: order, tails: map[uint64]*Task{}}
}

// Add appends tasks from [MakeTasks] with their span's data, and returns the memory
// that they take up. The queue keeps both.
func (q *Queue) Add(tasks []Task, data []byte) int64 {
	b := &block{tasks: tasks, data: data, unfinished: len(tasks), bytes: int64(cap(data) + cap(tasks)*taskBytes + blockBytes)}
	q.blocks, q.unseen = append(q.blocks, b), append(q.unseen, b)
	q.bytes += b.bytes
	q.unseenBytes += b.bytes
	q.idle += len(tasks)
	return b.bytes
}

// Bytes returns the memory that the queue keeps alive.
func (q *Queue) Bytes() int64 { return q.bytes }

// UnseenBytes returns the part of [Queue.Bytes] that no Take has needed yet.
func (q *Queue) UnseenBytes() int64 { return q.unseenBytes }

// Idle returns the number of tasks that are neither taken nor finished.
func (q *Queue) Idle() int { return q.idle }

// Ready reports whether [Queue.Take] might find a task.
func (q *Queue) Ready() bool { return len(q.ready) > 0 || q.mayAdvance(false) }

// Take returns a run of up to n tasks, appended to an empty slice. They must be
// run one after another: a task may follow its lane's previous one in the same
// run. Each stays taken, and holds its lane, until it is finished or returned.
//
// Lower offsets go first. The run ends at the first task that admit refuses.
func (q *Queue) Take(run []*Task, n int, admit func(*Task) bool) []*Task {
	for len(q.ready) > 0 {
		t := q.ready[0]
		if len(run) == n || t.Alone && len(run) > 0 || !admit(t) {
			return run
		}
		heap.Pop(&q.ready)
		if run = q.take(run, t); t.Alone {
			return run
		}
		for t = t.next; t != nil && len(run) < n && !t.Alone && admit(t); t = t.next {
			run = q.take(run, t)
		}
	}
	return q.advance(run, n, admit)
}

// advance moves the cursor on, and fills the run with what it passes.
func (q *Queue) advance(run []*Task, n int, admit func(*Task) bool) []*Task {
	for len(run) < n && q.mayAdvance(len(run) > 0 && run[len(run)-1] == q.tail) {
		t, previous := q.see()
		switch {
		case previous != nil && !inRun(previous, run):
		case admit(t):
			run = q.take(run, t)
		default:
			q.offer(t)
			return run
		}
	}
	return run
}

// mayAdvance reports whether a task at or after the cursor might run.
func (q *Queue) mayAdvance(tailInRun bool) bool {
	return len(q.unseen) > 0 && (q.tail == nil || tailInRun)
}

// see puts the task at the cursor in its lane, and returns the task before it there.
func (q *Queue) see() (t, previous *Task) {
	b := q.unseen[0]
	t = &b.tasks[q.cursor]
	t.block = b
	if q.cursor++; q.cursor == len(b.tasks) {
		q.unseen[0] = nil
		q.unseen, q.cursor = q.unseen[1:], 0
		q.unseenBytes -= b.bytes
	}
	if q.order == ByKey {
		if key := t.Body().Key(); key != nil {
			t.lane = maphash.Bytes(seed, key) | 1
		}
	}
	if previous = q.swapTail(t); previous != nil {
		previous.next, t.blocked = t, true
	}
	return t, previous
}

// swapTail makes t the last task of its lane, and returns the one that was.
func (q *Queue) swapTail(t *Task) (previous *Task) {
	switch {
	case q.order == ByPartition:
		previous, q.tail = q.tail, t
	case t.lane != 0:
		previous = q.tails[t.lane]
		q.tails[t.lane] = t
	}
	return previous
}

func inRun(t *Task, run []*Task) bool {
	return t.state == taken && int(t.slot) < len(run) && run[t.slot] == t
}

func (q *Queue) take(run []*Task, t *Task) []*Task {
	t.state, t.slot = taken, uint32(len(run))
	q.idle--
	return append(run, t)
}

// offer makes an idle task ready, unless its lane is busy.
func (q *Queue) offer(t *Task) {
	if t.state == idle && !t.blocked {
		heap.Push(&q.ready, t)
	}
}

// Return makes a taken task idle again. It keeps its place in its lane.
func (q *Queue) Return(t *Task) {
	t.state = idle
	q.idle++
	q.offer(t)
}

// Reclaim takes one task out of turn, and reports whether it could: the task must
// be idle, and the first of its lane.
func (q *Queue) Reclaim(t *Task) bool {
	i := slices.Index(q.ready, t)
	if i >= 0 {
		heap.Remove(&q.ready, i)
		q.take(nil, t)
	}
	return i >= 0
}

// Finish removes a taken task, and lets the next one of its lane run. A lane's
// tasks must finish in order. The task's memory may be reused at once.
func (q *Queue) Finish(t *Task) {
	t.state = finished
	switch next := t.next; {
	case next != nil:
		t.next, next.blocked = nil, false
		q.offer(next)
	case q.order == ByPartition:
		q.tail = nil
	case t.lane != 0:
		delete(q.tails, t.lane)
	}
	b := t.block
	t.block = nil // so that the collector has nothing to follow in recycled tasks
	if b.unfinished--; b.unfinished == 0 {
		i := slices.Index(q.blocks, b)
		q.blocks = slices.Delete(q.blocks, i, i+1)
		q.bytes -= b.bytes
		recycle(b.tasks)
	}
}

// First returns the unfinished task with the lowest offset, or nil.
func (q *Queue) First() *Task {
	if len(q.blocks) == 0 {
		return nil
	}
	tasks := q.blocks[0].tasks
	return &tasks[slices.IndexFunc(tasks, func(t Task) bool { return t.state != finished })]
}

// Extend makes the unfinished task that ends at from end at to instead, and
// reports whether there was one.
func (q *Queue) Extend(from, to int64) bool {
	if len(q.blocks) == 0 {
		return false
	}
	tasks := q.blocks[len(q.blocks)-1].tasks
	last := &tasks[len(tasks)-1]
	if last.state == finished || last.End != from {
		return false
	}
	last.End = to
	return true
}
