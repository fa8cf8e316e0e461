package admin

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/hark/hark/status"
)

func sampleStatus() status.Runtime {
	orders := status.Listener{Name: "orders", Group: "g", State: status.Running, Partitions: []status.Partition{
		{Topic: "shop.orders", Partition: 0, Position: 12, Committed: 10, LogStart: 2, End: 19, Lag: 7, HeldCount: 1},
		{Topic: "shop.orders", Partition: 1, Position: -1, Committed: -1, LogStart: -1, End: -1, Lag: -1},
	}}
	orders.Totals = status.Totals{Handled: 9, DeadLettered: 2, Skipped: 1}
	orders.Totals.Calls[1], orders.Totals.Calls[len(status.CallBounds)] = 3, 1
	refunds := status.Listener{Name: "refunds", Group: "g", Partitions: []status.Partition{{Topic: "refunds", Lag: 1}}}
	return status.Runtime{
		Listeners: []status.Listener{orders, refunds, {Name: "orders", Group: "g", State: status.Joining}},
		Members: []status.Member{
			{ClientID: "hark", Group: "g", Listeners: []string{"orders"}, Fetches: 3, FetchTime: 30 * time.Millisecond},
			{ClientID: "hark", Group: "g", Listeners: []string{"refunds"}, Fetches: 1, FetchTime: 50 * time.Millisecond},
		},
	}
}

// values returns each series of a scrape by its name and its labels' values.
func values(t *testing.T, c prometheus.Collector) map[string]float64 {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(c)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	values := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			words := []string{family.GetName()}
			for _, label := range m.GetLabel() {
				words = append(words, label.GetValue())
			}
			values[strings.Join(words, " ")] = m.GetGauge().GetValue() + m.GetCounter().GetValue() + float64(m.GetHistogram().GetSampleCount())
		}
	}
	return values
}

func TestMetricsOfASnapshot(t *testing.T) {
	snapshot := sampleStatus()
	c := newCollector(func() status.Runtime { return snapshot })
	got := values(t, c)
	for series, want := range map[string]float64{
		"hark_lag g orders 0 shop.orders":                                    7,
		"hark_held_records g orders 0 shop.orders":                           1,
		"hark_records_total g orders dead_lettered":                          2,
		"hark_listener_state g orders running":                               1,
		"hark_handler_duration_seconds g orders":                             4,
		"kafka_consumer_fetch_manager_records_lag_max hark g 0 shop.orders":  7,
		"kafka_consumer_fetch_manager_records_lag_max hark g 0 shop_orders":  7,
		"kafka_consumer_fetch_manager_records_lead_min hark g 0 shop.orders": 10,
		"kafka_consumer_fetch_manager_fetch_total hark g":                    4,
		"kafka_consumer_fetch_manager_fetch_latency_avg hark g":              20,
		"kafka_consumer_coordinator_assigned_partitions hark g":              3,
		"kafka_consumer_last_poll_seconds_ago hark g":                        -1,
	} {
		if value, ok := got[series]; !ok || value != want {
			t.Errorf("%s = %v (%v), want %v", series, value, ok, want)
		}
	}
	if _, ok := got["hark_lag g orders 1 shop.orders"]; ok {
		t.Error("a lag that is not known has a series")
	}
	if problems, err := testutil.CollectAndLint(c); len(problems) > 0 || err != nil {
		t.Errorf("lint: %v, %v", problems, err)
	}

	snapshot.Listeners[0].Partitions = nil
	for series := range values(t, c) {
		if strings.Contains(series, "shop") {
			t.Errorf("%s outlives its partition", series)
		}
	}
}

func TestLatenciesCoverOnlyRecentRequests(t *testing.T) {
	m, key, began := newMicrometer(new(families)), clientKey{"hark", "g"}, time.Now()
	for i, step := range []struct {
		fetches int64
		spent   time.Duration
		want    float64
	}{{1, time.Second, 1000}, {2, 1010 * time.Millisecond, 10}, {2, 1010 * time.Millisecond, math.NaN()}, {1, time.Millisecond, 1}} {
		now := status.Member{Fetches: step.fetches, FetchTime: step.spent}
		before := m.slide(map[clientKey]status.Member{key: now}, began.Add(time.Duration(i)*sampleWindow))[key].previous
		if got := meanMilliseconds(now.FetchTime-before.FetchTime, now.Fetches-before.Fetches); math.IsNaN(got) != math.IsNaN(step.want) || math.Abs(got-step.want) > 0.01 {
			t.Errorf("window %d: %v ms, want %v", i, got, step.want)
		}
	}
}
