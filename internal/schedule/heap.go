package schedule

// taskHeap is a [container/heap] of tasks, lowest offset first.
type taskHeap []*Task

func (h *taskHeap) Len() int           { return len(*h) }
func (h *taskHeap) Less(i, j int) bool { return (*h)[i].Offset < (*h)[j].Offset }
func (h *taskHeap) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *taskHeap) Push(t any)         { *h = append(*h, t.(*Task)) }

func (h *taskHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	return t
}
