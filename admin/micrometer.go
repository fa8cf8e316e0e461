package admin

import (
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hark/hark/status"
)

// sampleWindow is Java's metrics.sample.window.ms. As there, an average covers
// the last one or two windows.
const sampleWindow = 30 * time.Second

// micrometer reports group members under the names that Micrometer gives Java's consumer.
type micrometer struct {
	lags                                               []family
	lead, records, bytes, fetches, fetchLatency, poll  family
	assigned, commits, commitLatency, rebalances, beat family

	mu      sync.Mutex
	windows map[clientKey]window
}

// A clientKey is the labels of a client. Members that share them are added up.
type clientKey struct{ id, group string }

// A window holds a client's counters at the start of this window and of the last.
type window struct {
	began             time.Time
	current, previous status.Member
}

func newMicrometer(f *families) *micrometer {
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	declare := func(kind prometheus.ValueType, name, help string, more ...string) family {
		return f.declare(kind, "kafka_consumer_"+name, help, append([]string{"client_id", "group"}, more...)...)
	}
	m := &micrometer{
		lead:          declare(gauge, "fetch_manager_records_lead_min", "Offsets from the start of the log to the first unfinished record.", "topic", "partition"),
		records:       declare(counter, "fetch_manager_records_consumed_total", "Records fetched.", "topic"),
		bytes:         declare(counter, "fetch_manager_bytes_consumed_total", "Bytes fetched, once decompressed.", "topic"),
		fetches:       declare(counter, "fetch_manager_fetch_total", "Fetch requests answered."),
		fetchLatency:  declare(gauge, "fetch_manager_fetch_latency_avg", "Mean time of recent fetches, in milliseconds."),
		poll:          declare(gauge, "last_poll_seconds_ago", "Seconds since the client looked for records; -1 before it has."),
		assigned:      declare(gauge, "coordinator_assigned_partitions", "Partitions assigned."),
		commits:       declare(counter, "coordinator_commit_total", "Commit requests answered."),
		commitLatency: declare(gauge, "coordinator_commit_latency_avg", "Mean time of recent commits, in milliseconds."),
		rebalances:    declare(counter, "coordinator_rebalance_total", "Rebalances completed."),
		beat:          declare(gauge, "coordinator_last_heartbeat_seconds_ago", "Seconds since the last heartbeat; -1 before the first."),
	}
	for _, suffix := range []string{"", "_max", "_avg"} {
		m.lags = append(m.lags, declare(gauge, "fetch_manager_records_lag"+suffix, "The partition's lag behind finished work, now.", "topic", "partition"))
	}
	return m
}

func (m *micrometer) collect(s scrape, members []status.Member, listeners map[string]*status.Listener) {
	clients := addUp(members)
	windows := m.slide(clients, s.now)
	for key, client := range clients {
		add := func(f family, value float64, more ...string) {
			s.add(f, value, append([]string{key.id, key.group}, more...)...)
		}
		before := windows[key].previous
		add(m.fetches, float64(client.Fetches))
		add(m.fetchLatency, meanMilliseconds(client.FetchTime-before.FetchTime, client.Fetches-before.Fetches))
		add(m.commits, float64(client.Commits))
		add(m.commitLatency, meanMilliseconds(client.CommitTime-before.CommitTime, client.Commits-before.Commits))
		add(m.rebalances, float64(client.Rebalances))
		add(m.poll, secondsAgo(client.LastPoll, s.now))
		add(m.beat, secondsAgo(client.LastHeartbeat, s.now))
		for name, volume := range client.Consumed {
			for _, topic := range spellings(name) {
				add(m.records, float64(volume.Records), topic)
				add(m.bytes, float64(volume.Bytes), topic)
			}
		}
		var partitions []status.Partition
		for _, name := range client.Listeners {
			partitions = append(partitions, listeners[name].Partitions...)
		}
		assigned := 0.0
		for p := range distinct(partitions) {
			assigned++
			m.collectPartition(add, p)
		}
		add(m.assigned, assigned)
	}
}

func (m *micrometer) collectPartition(add func(family, float64, ...string), p *status.Partition) {
	index := strconv.Itoa(int(p.Partition))
	for _, topic := range spellings(p.Topic) {
		if p.Lag >= 0 {
			for _, lag := range m.lags {
				add(lag, float64(p.Lag), topic, index)
			}
		}
		if p.LogStart >= 0 && p.Position >= 0 {
			add(m.lead, float64(max(p.Position-p.LogStart, 0)), topic, index)
		}
	}
}

func addUp(members []status.Member) map[clientKey]status.Member {
	clients := map[clientKey]status.Member{}
	for _, member := range members {
		if member.ClientID == "" {
			continue // it has no client yet
		}
		key := clientKey{member.ClientID, member.Group}
		sum, known := clients[key]
		if !known {
			sum = status.Member{LastPoll: member.LastPoll, LastHeartbeat: member.LastHeartbeat, Consumed: map[string]status.Volume{}}
		}
		sum.Listeners = append(sum.Listeners, member.Listeners...)
		sum.Fetches += member.Fetches
		sum.FetchTime += member.FetchTime
		sum.Commits += member.Commits
		sum.CommitTime += member.CommitTime
		sum.Rebalances += member.Rebalances
		sum.LastPoll, sum.LastHeartbeat = earlier(sum.LastPoll, member.LastPoll), earlier(sum.LastHeartbeat, member.LastHeartbeat)
		for topic, more := range member.Consumed {
			volume := sum.Consumed[topic]
			sum.Consumed[topic] = status.Volume{Records: volume.Records + more.Records, Bytes: volume.Bytes + more.Bytes}
		}
		clients[key] = sum
	}
	return clients
}

// slide moves the windows on, and forgets those of clients that are gone or have restarted.
func (m *micrometer) slide(clients map[clientKey]status.Member, now time.Time) map[clientKey]window {
	m.mu.Lock()
	defer m.mu.Unlock()
	windows := make(map[clientKey]window, len(clients))
	for key, client := range clients {
		w, known := m.windows[key]
		switch {
		case !known || client.Fetches < w.current.Fetches || client.Commits < w.current.Commits:
			w = window{began: now, current: client}
		case now.Sub(w.began) >= sampleWindow:
			w = window{began: now, current: client, previous: w.current}
		}
		windows[key] = w
	}
	m.windows = windows
	return windows
}

// spellings returns a topic's label values. Java's client wrote dots as underscores,
// and since KIP-1109 reports both forms; an alert may name either. Kafka refuses
// two topics that differ only so.
func spellings(topic string) []string {
	if old := strings.ReplaceAll(topic, ".", "_"); old != topic {
		return []string{topic, old}
	}
	return []string{topic}
}

func meanMilliseconds(total time.Duration, count int64) float64 {
	if count <= 0 {
		return math.NaN()
	}
	return total.Seconds() * 1000 / float64(count)
}

func secondsAgo(then, now time.Time) float64 {
	if then.IsZero() {
		return -1
	}
	return max(now.Sub(then).Seconds(), 0)
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
