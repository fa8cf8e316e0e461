package script

import (
	"cmp"
	"container/heap"
	"time"
)

type timer struct {
	id    int
	due   time.Time
	holds bool // the call waits for it
	place int  // in the queue
}

type timers struct {
	queue   timerQueue
	byID    map[int]*timer
	holding int
}

func (ts *timers) set(id int, delay time.Duration, holds bool) {
	t := &timer{id: id, due: time.Now().Add(delay)}
	ts.byID[id] = t
	heap.Push(&ts.queue, t)
	ts.hold(id, holds)
}

func (ts *timers) hold(id int, holds bool) {
	t := ts.byID[id]
	if t == nil || t.holds == holds {
		return
	}
	if t.holds = holds; holds {
		ts.holding++
	} else {
		ts.holding--
	}
}

func (ts *timers) clear(id int) bool {
	t := ts.byID[id]
	if t == nil {
		return false
	}
	ts.hold(id, false)
	heap.Remove(&ts.queue, t.place)
	delete(ts.byID, id)
	return true
}

// timerQueue is a heap of timers, by when they are due and then by age.
type timerQueue []*timer

func (q timerQueue) Len() int { return len(q) }

func (q timerQueue) Less(i, j int) bool {
	return cmp.Or(q[i].due.Compare(q[j].due), q[i].id-q[j].id) < 0
}

func (q timerQueue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].place, q[j].place = i, j
}

func (q *timerQueue) Push(x any) {
	t, _ := x.(*timer)
	t.place, *q = len(*q), append(*q, t)
}

func (q *timerQueue) Pop() any {
	last := len(*q) - 1
	t := (*q)[last]
	*q = (*q)[:last]
	return t
}
