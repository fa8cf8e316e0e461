package admin

import (
	"iter"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hark/hark"
	"github.com/hark/hark/status"
)

var states = []status.State{status.Disabled, status.Gated, status.Joining, status.Running, status.Paused, status.Stopping}

// NewCollector returns a runtime's metrics, for any [prometheus.Registerer]. Each
// scrape takes a new snapshot, so a series goes away with its partition or listener.
func NewCollector(rt *hark.Runtime) prometheus.Collector { return newCollector(rt.Status) }

// A family is one metric's name, help and labels.
type family struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

// families keeps what has been declared, for Describe.
type families []*prometheus.Desc

func (f *families) declare(kind prometheus.ValueType, name, help string, labels ...string) family {
	desc := prometheus.NewDesc(name, help, labels, nil)
	*f = append(*f, desc)
	return family{desc, kind}
}

func (f *families) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range *f {
		out <- desc
	}
}

// A scrape is one collection in progress.
type scrape struct {
	out chan<- prometheus.Metric
	now time.Time
}

func (s scrape) add(f family, value float64, labels ...string) {
	metric, err := prometheus.NewConstMetric(f.desc, f.kind, value, labels...)
	s.send(f, metric, err)
}

func (s scrape) send(f family, metric prometheus.Metric, err error) {
	if err != nil { // a name that is not UTF-8
		metric = prometheus.NewInvalidMetric(f.desc, err)
	}
	s.out <- metric
}

type collector struct {
	families
	snapshot   func() status.Runtime
	micrometer *micrometer

	ready, memoryUsed, memoryLimit                           family
	state, problem, calls, records, failures, retries, gaps  family
	handlerTime, lag, oldest, held, bufferedBytes, committed family
}

func newCollector(snapshot func() status.Runtime) *collector {
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	c := &collector{snapshot: snapshot}
	c.micrometer = newMicrometer(&c.families)
	c.ready = c.declare(gauge, "hark_ready", "1 once every enabled listener has joined its group.")
	c.memoryUsed = c.declare(gauge, "hark_memory_used_bytes", "Memory that buffered records take up.")
	c.memoryLimit = c.declare(gauge, "hark_memory_limit_bytes", "The budget for buffered records.")

	listener := func(kind prometheus.ValueType, name, help string, more ...string) family {
		return c.declare(kind, name, help, append([]string{"listener", "group"}, more...)...)
	}
	c.state = listener(gauge, "hark_listener_state", "1 for the state that the listener is in, else 0.", "state")
	c.problem = listener(gauge, "hark_listener_problem", "1 while the listener waits for a broker or a topic, or is at its dead-letter limit.")
	c.calls = listener(gauge, "hark_calls_in_progress", "Handler calls that have not returned.")
	c.records = listener(counter, "hark_records_total", "Finished records, by outcome.", "outcome")
	c.failures = listener(counter, "hark_failures_total", "Calls that failed, or found something unavailable.", "kind")
	c.retries = listener(counter, "hark_retries_total", "Times that a held record was let run again.")
	c.gaps = listener(counter, "hark_missed_offsets_total", "Offsets that left the log before they were read.")
	c.handlerTime = listener(prometheus.UntypedValue, "hark_handler_duration_seconds", "How long handler calls took.")

	partition := func(name, help string) family { return listener(gauge, name, help, "topic", "partition") }
	c.lag = partition("hark_lag", "Offsets from the first unfinished record to the last stable offset.")
	c.oldest = partition("hark_oldest_unfinished_age_seconds", "Age of the first unfinished record by its timestamp; 0 when none is buffered.")
	c.held = partition("hark_held_records", "Records that have failed and hold their key or partition.")
	c.bufferedBytes = partition("hark_buffered_bytes", "Memory that the partition's buffered records take up.")
	c.committed = partition("hark_committed_offset", "The last commit that the broker acknowledged.")
	return c
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	runtime, s := c.snapshot(), scrape{out: out, now: time.Now()}
	s.add(c.ready, oneIf(runtime.Ready))
	s.add(c.memoryUsed, float64(runtime.BufferedBytes))
	s.add(c.memoryLimit, float64(runtime.MemoryLimit))

	// A listener may share its name with a successor that waits for it to stop,
	// and one repeated series would fail the whole scrape.
	listeners := map[string]*status.Listener{}
	for i := range runtime.Listeners {
		if l := &runtime.Listeners[i]; listeners[l.Name] == nil {
			listeners[l.Name] = l
			c.collectListener(s, l)
		}
	}
	c.micrometer.collect(s, runtime.Members, listeners)
}

func (c *collector) collectListener(s scrape, l *status.Listener) {
	add := func(f family, value int64, more ...string) {
		s.add(f, float64(value), append([]string{l.Name, l.Group}, more...)...)
	}
	for _, state := range states {
		s.add(c.state, oneIf(l.State == state), l.Name, l.Group, string(state))
	}
	s.add(c.problem, oneIf(l.Problem != ""), l.Name, l.Group)
	add(c.calls, int64(l.Calls))
	add(c.records, l.Totals.Handled, "handled")
	add(c.records, l.Totals.DeadLettered, "dead_lettered")
	add(c.records, l.Totals.Skipped, "skipped")
	add(c.failures, l.Totals.Failures, "failed")
	add(c.failures, l.Totals.Outages, "unavailable")
	add(c.retries, l.Totals.Retries)
	add(c.gaps, l.Totals.MissedOffsets)

	count, buckets := uint64(0), map[float64]uint64{}
	for i, calls := range l.Totals.Calls {
		if count += uint64(calls); i < len(status.CallBounds) {
			buckets[status.CallBounds[i].Seconds()] = count
		}
	}
	histogram, err := prometheus.NewConstHistogram(c.handlerTime.desc, count, l.Totals.HandlerTime.Seconds(), buckets, l.Name, l.Group)
	s.send(c.handlerTime, histogram, err)

	for p := range distinct(l.Partitions) {
		index := strconv.Itoa(int(p.Partition))
		if p.Lag >= 0 {
			add(c.lag, p.Lag, p.Topic, index)
		}
		if p.Committed >= 0 {
			add(c.committed, p.Committed, p.Topic, index)
		}
		add(c.held, int64(p.HeldCount), p.Topic, index)
		add(c.bufferedBytes, p.BufferedBytes, p.Topic, index)
		var age time.Duration
		if !p.Oldest.IsZero() {
			age = max(s.now.Sub(p.Oldest), 0)
		}
		s.add(c.oldest, age.Seconds(), l.Name, l.Group, p.Topic, index)
	}
}

// distinct yields each partition once. One that is lost and regained may be
// listed twice while the old one drains.
func distinct(partitions []status.Partition) iter.Seq[*status.Partition] {
	type key struct {
		topic string
		index int32
	}
	return func(yield func(*status.Partition) bool) {
		seen := map[key]bool{}
		for i := range partitions {
			p := &partitions[i]
			if k := (key{p.Topic, p.Partition}); !seen[k] {
				if seen[k] = true; !yield(p) {
					return
				}
			}
		}
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
