package schedule

import (
	"container/heap"
	"slices"
)

// Trim drops the highest tasks until the queue takes up at most so many bytes,
// and returns the offset from which they must be added again. It keeps its first
// block, and every block up to the last one with a task that is taken or has failed.
func (q *Queue) Trim(bytes int64) (from int64, trimmed bool) {
	for len(q.blocks) > 1 && q.bytes > bytes {
		last := len(q.blocks) - 1
		b := q.blocks[last]
		if slices.ContainsFunc(b.tasks, func(t Task) bool { return t.state == taken || t.state == idle && t.Alone }) {
			break
		}
		q.blocks = slices.Delete(q.blocks, last, last+1)
		q.bytes -= b.bytes
		q.idle -= b.unfinished
		if n := len(q.unseen); n > 0 {
			q.unseen = slices.Delete(q.unseen, n-1, n)
			q.unseenBytes -= b.bytes
		}
		from, trimmed = b.tasks[0].Offset, true
	}
	if trimmed && len(q.unseen) == 0 {
		q.cursor = 0
		q.forget(from)
	}
	return from, trimmed
}

// forget takes the tasks from an offset on out of their lanes.
func (q *Queue) forget(from int64) {
	q.ready = slices.DeleteFunc(q.ready, func(t *Task) bool { return t.Offset >= from })
	heap.Init(&q.ready)
	q.tail = nil
	clear(q.tails)
	for _, b := range q.blocks {
		for i := range b.tasks {
			if t := &b.tasks[i]; t.state != finished && (t.next == nil || t.next.Offset >= from) {
				t.next = nil
				q.swapTail(t)
			}
		}
	}
}
