package schedule

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hark/hark/internal/batch"
)

// world drives a queue beside a naive model: a list of all records, and their states.
type world struct {
	queue    *Queue
	order    Order
	keys     []string // by offset; "" is no key
	buffered int      // the offsets below this have been added
	finished map[int64]bool
	taken    map[int64]*Task
	runs     [][]*Task
}

func (w *world) sameLane(a, b int64) bool {
	return w.order == ByPartition || w.order == ByKey && w.keys[a] != "" && w.keys[a] == w.keys[b]
}

// blocker returns an unfinished earlier record of the same lane that is not in ahead, or -1.
func (w *world) blocker(offset int64, ahead []*Task) int64 {
	for earlier := range offset {
		if w.sameLane(earlier, offset) && !w.finished[earlier] && !slices.Contains(ahead, w.taken[earlier]) {
			return earlier
		}
	}
	return -1
}

func (w *world) runnable() (offsets []int64) {
	for offset := range int64(w.buffered) {
		if !w.finished[offset] && w.taken[offset] == nil && w.blocker(offset, nil) < 0 {
			offsets = append(offsets, offset)
		}
	}
	return offsets
}

func (w *world) add(t *rapid.T) {
	var span batch.Span
	for range rapid.IntRange(1, 5).Draw(t, "records") {
		if w.buffered == len(w.keys) {
			w.keys = append(w.keys, rapid.SampledFrom([]string{"", "a", "a", "b", "c"}).Draw(t, "key"))
		}
		offset, key := int64(w.buffered), w.keys[w.buffered]
		if w.buffered++; w.finished[offset] {
			continue
		}
		span.Records = append(span.Records, batch.Record{Offset: offset, At: uint32(len(span.Data))})
		span.Data = append(binary.AppendVarint(span.Data, cmp.Or(int64(len(key)), -1)), key...)
	}
	if len(span.Records) > 0 {
		w.queue.Add(MakeTasks(span), span.Data)
	}
}

func (w *world) take(t *rapid.T) {
	n, horizon := rapid.IntRange(1, 6).Draw(t, "n"), rapid.Int64Range(0, 2*int64(w.buffered)).Draw(t, "horizon")
	runnable := w.runnable()
	if len(runnable) > 0 && !w.queue.Ready() {
		t.Fatalf("the queue is not ready, but %v could run", runnable)
	}
	run := w.queue.Take(nil, n, func(task *Task) bool { return task.Offset <= horizon })
	if len(runnable) > 0 && runnable[0] <= horizon && (len(run) == 0 || run[0].Offset != runnable[0]) {
		t.Fatalf("the run does not start with %d, the lowest that could", runnable[0])
	}
	for i, task := range run {
		switch offset := task.Offset; {
		case i >= n || offset > horizon || task.Alone && len(run) > 1:
			t.Fatalf("%d is not allowed in this run", offset)
		case w.finished[offset] || w.taken[offset] != nil:
			t.Fatalf("%d is given out twice", offset)
		case w.blocker(offset, run[:i]) >= 0:
			t.Fatalf("%d overtakes %d", offset, w.blocker(offset, run[:i]))
		}
		w.taken[task.Offset] = task
	}
	if len(run) > 0 {
		w.runs = append(w.runs, run)
	}
}

// settle finishes the start of a run, and returns the rest, perhaps after a failure.
func (w *world) settle(t *rapid.T) {
	if len(w.runs) == 0 {
		t.Skip("no run")
	}
	i := rapid.IntRange(0, len(w.runs)-1).Draw(t, "run")
	run := w.runs[i]
	w.runs = slices.Delete(w.runs, i, i+1)
	succeeded := len(run) - rapid.IntRange(0, len(run)).Draw(t, "returned")
	for j, task := range run {
		delete(w.taken, task.Offset)
		if j < succeeded {
			w.queue.Finish(task)
			w.finished[task.Offset] = true
			continue
		}
		task.Alone = task.Alone || j == succeeded && rapid.Bool().Draw(t, "failed")
		w.queue.Return(task)
	}
}

func (w *world) trim(t *rapid.T) {
	if from, trimmed := w.queue.Trim(rapid.Int64Range(0, 1500).Draw(t, "bytes")); trimmed {
		if taken := slices.Collect(maps.Keys(w.taken)); len(taken) > 0 && slices.Max(taken) >= from {
			t.Fatalf("trimming from %d dropped a taken task", from)
		}
		w.buffered = int(from)
	}
}

func (w *world) check(t *rapid.T) {
	first, idle := int64(-1), 0
	for offset := int64(w.buffered) - 1; offset >= 0; offset-- {
		if !w.finished[offset] {
			first = offset
			if w.taken[offset] == nil {
				idle++
			}
		}
	}
	if got := w.queue.First(); (got == nil) != (first < 0) || got != nil && got.Offset != first {
		t.Fatalf("First is %v, want offset %d", got, first)
	}
	if w.queue.Idle() != idle {
		t.Fatalf("%d tasks are idle, want %d", w.queue.Idle(), idle)
	}
	if kept := w.queue.Bytes() + w.queue.UnseenBytes() + int64(len(w.queue.tails)); first < 0 && kept != 0 {
		t.Fatalf("an empty queue keeps %d bytes and %d lanes", w.queue.Bytes(), len(w.queue.tails))
	}
}

func TestQueueAgreesWithAListOfRecords(t *testing.T) {
	for name, order := range map[string]Order{"partition": ByPartition, "key": ByKey, "none": Unordered} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			w := &world{queue: NewQueue(order), order: order, finished: map[int64]bool{}, taken: map[int64]*Task{}}
			for range 4 { // longer histories than one Repeat draws
				t.Repeat(map[string]func(*rapid.T){"add": w.add, "take": w.take, "settle": w.settle, "trim": w.trim, "": w.check})
			}
		}))
	}
}

func TestBackoffDoublesUpToItsLimit(t *testing.T) {
	b := Backoff{First: time.Second, Max: time.Minute}
	for failures, want := range map[int]time.Duration{1: time.Second, 2: 2 * time.Second, 6: 32 * time.Second, 7: time.Minute, 1 << 30: time.Minute} {
		if longest, shorter := b.After(failures, 0), b.After(failures, 0.5); longest != want || shorter != want/10*9 {
			t.Errorf("after %d failures: %v and %v, want %v and a tenth less", failures, longest, shorter, want)
		}
	}
}
