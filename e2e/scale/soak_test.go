package scale

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/e2e/cluster"
	"github.com/hark/hark/harktest"
)

var soak = flag.Duration("soak", 12*time.Second, "how long the soak lasts")

// A gauge may rise by so much from the second quarter of the soak to the last.
var gauges = []struct {
	name  string
	slack float64
}{
	{"go_goroutines", 5},
	{"process_open_fds", 2},
	{"go_memstats_next_gc_bytes", 4 * mebibyte},
	{"process_resident_memory_bytes", 16 * mebibyte},
}

// One process gets 2,000 records a second, while another keeps joining and leaving its group.
func TestSoakIsFlat(t *testing.T) {
	const burst, tick, ticksForEachVisit = 200, 100 * time.Millisecond, 30
	kafka := cluster.Shared(t)
	topic := kafka.Topic(t, 8)
	env := []string{"BROKERS=" + kafka.Addr, "TOPIC=" + topic, "DEAD_LETTERS=" + kafka.Topic(t, 1), "RESULTS=" + kafka.Topic(t, 2)}
	run := func() *cluster.Process {
		return start(t, env, cluster.Hark(t), "run", "testdata/soak", "--http", "127.0.0.1:0")
	}
	p, producer := run(), kafka.Client(t, kgo.DefaultProduceTopic(topic))
	address := p.HTTPAddress()

	var visitor *cluster.Process
	samples, ticks, clock := map[string][]float64{}, int(*soak/tick), time.Tick(tick)
	for i := range ticks {
		for id := i * burst; id < (i+1)*burst; id++ {
			producer.Produce(t.Context(), kgo.KeyStringRecord(fmt.Sprint(id/3), fmt.Sprintf(`{"id":%d}`, id)), nil)
		}
		switch i % ticksForEachVisit {
		case 0:
			visitor = run()
		case ticksForEachVisit / 2:
			visitor.HTTPAddress()
			visitor.Stop()
		}
		if <-clock; i%5 == 0 {
			metrics := scrape(t, address)
			for _, g := range gauges {
				samples[g.name] = append(samples[g.name], numberAfter(t, metrics, "\n"+g.name+" "))
			}
		}
	}
	must(t, producer.Flush(t.Context()))
	must(t, harktest.Connect(kafka.Addr).WaitFinished(t.Context(), topic, topic))

	t.Logf("%d records and %d visits in %v", ticks*burst, ticks/ticksForEachVisit, *soak)
	for _, g := range gauges {
		// A leak raises the floor, and a busy moment does not.
		quarter := len(samples[g.name]) / 4
		early, late := samples[g.name][quarter:2*quarter], samples[g.name][3*quarter:]
		t.Logf("%s: from %.0f to %.0f, and then from %.0f to %.0f", g.name, slices.Min(early), slices.Max(early), slices.Min(late), slices.Max(late))
		if slices.Min(late) > slices.Max(early)+g.slack {
			t.Errorf("%s has grown", g.name)
		}
	}
}

func scrape(t *testing.T, address string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+"/metrics", nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	must(t, err)
	return string(metrics)
}
