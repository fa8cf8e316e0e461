// Package ops tests what an operator uses, on the hark binary: metrics, probes,
// the steering commands, the console and tracing.
package ops

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/e2e/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }

var must = cluster.Must

// A shop is where testdata/app runs.
type shop struct {
	brokers, topic, deadLetter, group string
	client                            *kgo.Client
}

func newShop(t *testing.T, partitions int32) shop {
	c := cluster.Shared(t)
	return shop{c.Addr, c.Topic(t, partitions), c.Topic(t, 1), cluster.Name(t), c.Client(t, kgo.RecordPartitioner(kgo.ManualPartitioner()))}
}

// order makes a record that the handler fails on, unless the currency is EUR.
func order(partition int32, id int, currency string) *kgo.Record {
	return &kgo.Record{
		Partition: partition, Key: fmt.Appendf(nil, "A-%d", id),
		Value: fmt.Appendf(nil, `{"id":"A-%d","city":"Oslo","total":"71.50","currency":%q}`, id, currency),
	}
}

func orders(partition int32, count int) (records []*kgo.Record) {
	for id := range count {
		records = append(records, order(partition, id, "EUR"))
	}
	return records
}

func (s shop) produce(t *testing.T, records ...*kgo.Record) {
	t.Helper()
	for _, r := range records {
		r.Topic = s.topic
	}
	must(t, s.client.ProduceSync(t.Context(), records...).FirstErr())
}

// A process is a running hark.
type process struct {
	*cluster.Process
	t       *testing.T
	address string
}

// run starts the app, with more flags and environment variables.
func (s shop) run(t *testing.T, more ...string) *process {
	t.Helper()
	env := []string{"TOPIC=" + s.topic, "GROUP=" + s.group, "DEAD_LETTER=" + s.deadLetter}
	args := []string{"run", "testdata/app", "-b", s.brokers}
	for _, word := range more {
		if strings.HasPrefix(word, "-") {
			args = append(args, word)
		} else {
			env = append(env, word)
		}
	}
	return start(t, env, args...)
}

// start returns once the process is ready.
func start(t *testing.T, env []string, args ...string) *process {
	t.Helper()
	cmd := exec.Command(cluster.Hark(t), slices.Insert(args, 1, "--http=127.0.0.1:0")...)
	cmd.Env = append([]string{"TMPDIR=" + t.TempDir()}, env...)
	p := &process{Process: cluster.Launch(t, cmd), t: t}
	t.Cleanup(p.Stop)
	p.address = p.HTTPAddress()
	cluster.Await(t, "readiness", func() bool { return p.get("/internal/isReady") == "ready\n" })
	return p
}

func (p *process) get(path string) string {
	p.t.Helper()
	response, err := http.Get("http://" + p.address + path)
	must(p.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(p.t, err)
	return string(text)
}

// hark runs a steering command as the process's own user, and checks what it prints.
func (p *process) hark(want string, args ...string) string {
	p.t.Helper()
	cmd := exec.Command(p.Path, append(args, "--http", p.address)...)
	cmd.Env = p.Env
	out, _ := cmd.CombinedOutput()
	if !bytes.Contains(out, []byte(want)) {
		p.t.Fatalf("%s printed %q, want %q", cmd, out, want)
	}
	return string(out)
}

// byPartition scrapes one metric.
func (p *process) byPartition(name string) map[int]int {
	values := map[int]int{}
	for _, series := range regexp.MustCompile(`(?m)^`+name+`\{.*partition="(\d+)".*\} (\S+)$`).FindAllStringSubmatch(p.get("/metrics"), -1) {
		partition, _ := strconv.Atoi(series[1])
		value, _ := strconv.ParseFloat(series[2], 64)
		values[partition] = int(value)
	}
	return values
}
