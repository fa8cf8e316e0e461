package schedule

import (
	"reflect"
	"sync"

	"github.com/hark/hark/internal/batch"
)

const (
	// blockBytes is a generous guess at the bookkeeping for a block.
	blockBytes = 128
	// Arrays of tasks are reused if they have a multiple of poolStep, and longer ones are rounded up to that.
	poolStep = 32
)

var taskBytes = int(reflect.TypeFor[Task]().Size())

// pools holds arrays of finished tasks, by capacity. No handler ever sees a task,
// and for small records tasks would be most of what the collector has to do.
var pools [batch.SpanRecords/poolStep + 1]sync.Pool

// MakeTasks returns a task for each of a span's records.
func MakeTasks(span batch.Span) []Task {
	n := len(span.Records)
	var tasks []Task
	class := (n + poolStep - 1) / poolStep
	if n < poolStep {
		tasks = make([]Task, n)
	} else if reused, ok := pools[class].Get().(*[]Task); ok {
		tasks = (*reused)[:n]
	} else {
		tasks = make([]Task, n, class*poolStep)
	}
	end := span.To
	for i := n - 1; i >= 0; i-- {
		// Field by field, as storing the pointers would cost a write barrier. A
		// finished task has no next, and block is set before it is used.
		t := &tasks[i]
		t.Record, t.End, end = span.Records[i], end, span.Records[i].Offset
		t.Attempts, t.Alone, t.state, t.lane = 0, false, idle, 0
	}
	return tasks
}

func recycle(tasks []Task) {
	if cap(tasks)%poolStep == 0 {
		pools[cap(tasks)/poolStep].Put(&tasks)
	}
}
