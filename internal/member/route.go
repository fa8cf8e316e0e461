package member

import (
	"context"
	"maps"
	"time"
)

// A route says which broker a partition is fetched from.
type route struct {
	topicID [16]byte
	leader  leader
	broker  int32
}

// routes returns, for each broker, the readings to fetch from it.
func (s *session) routes() map[int32]map[*reading]route {
	s.mu.Lock()
	defer s.mu.Unlock()
	routes := map[int32]map[*reading]route{}
	for _, r := range s.readings(func(r *reading) bool { return int(r.index) < len(r.topic.leaders) }) {
		leader := r.topic.leaders[r.index]
		if leader.broker < 0 {
			continue
		}
		broker := leader.broker
		if f := r.follower.Load(); f != nil && time.Now().Before(f.until) {
			broker = f.broker
		}
		if routes[broker] == nil {
			routes[broker] = map[*reading]route{}
		}
		routes[broker][r] = route{r.topic.id, leader, broker}
	}
	return routes
}

// route replaces the fetchers whose work has changed. A fetcher's partitions are
// fixed for its life, and it has ended before they go to another, so it needs no lock.
func (s *session) route(routes map[int32]map[*reading]route) {
	for broker, f := range s.fetchers {
		if !maps.Equal(f.routes, routes[broker]) {
			f.stop()
			<-f.stopped
			delete(s.fetchers, broker)
		}
	}
	for broker := range routes {
		if s.fetchers[broker] == nil {
			ctx, stop := context.WithCancel(s.ctx)
			s.fetchers[broker] = newFetcher(s, broker, routes[broker], stop)
			go s.fetchers[broker].run(ctx)
		}
	}
}
