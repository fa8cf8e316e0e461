package member

import (
	"maps"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark/status"
)

// stats counts a member's requests, over all its sessions.
type stats struct {
	mu sync.Mutex
	status.Member
}

var _ kgo.HookBrokerE2E = (*stats)(nil)

func (s *stats) update(change func(*status.Member)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.Member)
}

func (s *stats) OnBrokerE2E(_ kgo.BrokerMetadata, key int16, request kgo.BrokerE2E) {
	if request.Err() != nil {
		return
	}
	s.update(func(m *status.Member) {
		switch {
		case key == kmsg.Fetch.Int16():
			m.Fetches++
			m.FetchTime += request.DurationE2E()
		case key == kmsg.OffsetCommit.Int16():
			m.Commits++
			m.CommitTime += request.DurationE2E()
		case isHeartbeat(key):
			m.LastHeartbeat = time.Now()
		}
	})
}

func (s *stats) consume(topic string, more status.Volume) {
	s.update(func(m *status.Member) {
		sum := m.Consumed[topic]
		m.Consumed[topic] = status.Volume{Records: sum.Records + more.Records, Bytes: sum.Bytes + more.Bytes}
	})
}

// Stats returns what the member has done, without the names of its listeners.
func (m *Member) Stats() (stats status.Member) {
	m.stats.update(func(current *status.Member) {
		stats = *current
		stats.Consumed = maps.Clone(current.Consumed)
	})
	return stats
}
