package feed

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// Memory is the budget for buffered records that all feeds of a runtime share.
type Memory struct {
	limit int64
	used  atomic.Int64
	share atomic.Int64

	mu         sync.Mutex
	partitions map[*Partition]struct{}
}

// NewMemory returns a budget of so many bytes.
func NewMemory(limit int64) *Memory {
	return &Memory{limit: limit, partitions: map[*Partition]struct{}{}}
}

// Limit returns the size of the budget.
func (m *Memory) Limit() int64 { return m.limit }

// Free returns what is left of the budget. It can fall below zero by one span for each fetcher.
func (m *Memory) Free() int64 { return m.limit - m.used.Load() }

// plentiful reports whether so little is in use that all partitions could still get their shares.
func (m *Memory) plentiful() bool { return m.used.Load() < m.limit/8 }

// Reclaim makes every partition drop the unstarted records that are beyond its
// share. They are fetched again later.
//
// A partition may take more than its share, because a batch is read whole when
// memory allows. If such partitions then stall, this keeps them from starving the rest.
func (m *Memory) Reclaim() {
	m.mu.Lock()
	partitions := slices.Collect(maps.Keys(m.partitions))
	m.mu.Unlock()
	for _, p := range partitions {
		p.trim(m.share.Load())
	}
}

// enrol adds or removes a partition. The shares add up to less than the limit, so
// that there is room to fetch once every partition is within its own.
func (m *Memory) enrol(p *Partition, open bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if open {
		m.partitions[p] = struct{}{}
	} else {
		delete(m.partitions, p)
	}
	m.share.Store(max(m.limit/4*3/int64(max(len(m.partitions), 1)), 1))
}
