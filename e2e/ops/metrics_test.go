package ops

import (
	"encoding/json"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/hark/hark/e2e/cluster"
)

// toolsLag returns the LAG column of kafka-consumer-groups.
func (s shop) toolsLag(t *testing.T) map[int]int {
	lags := map[int]int{}
	for line := range strings.Lines(cluster.Output(t, cluster.Tool(t, "consumer-groups", "--bootstrap-server", s.brokers, "--describe", "--group", s.group))) {
		if columns := strings.Fields(line); len(columns) > 5 && columns[1] == s.topic {
			partition, _ := strconv.Atoi(columns[2])
			lag, err := strconv.Atoi(columns[5])
			must(t, err)
			lags[partition] = lag
		}
	}
	return lags
}

func TestLagAgreesWithKafkasToolWhileHeldAndPaused(t *testing.T) {
	t.Parallel()
	s := newShop(t, 3)
	s.produce(t, orders(0, 5)...)
	s.produce(t, append(append(orders(1, 3), order(1, 3, "NOK")), orders(1, 6)...)...)
	s.produce(t, orders(2, 1)...)
	p := s.run(t)
	cluster.Await(t, "the commits", func() bool { return maps.Equal(p.byPartition("hark_committed_offset"), map[int]int{0: 5, 1: 3, 2: 1}) })
	p.hark("Paused", "pause", "orders")
	s.produce(t, orders(2, 40)...)

	want := map[int]int{0: 0, 1: 7, 2: 40}
	if got := s.toolsLag(t); !maps.Equal(got, want) {
		t.Fatalf("kafka-consumer-groups gives %v, want %v", got, want)
	}
	for _, name := range []string{"hark_lag", "kafka_consumer_fetch_manager_records_lag", "kafka_consumer_fetch_manager_records_lag_max"} {
		cluster.Await(t, name, func() bool { return maps.Equal(p.byPartition(name), want) })
	}
}

// With its share of memory full, a paused partition fetches nothing that would tell it the end.
func TestLagOfAPausedPartitionGrowsPastItsBuffer(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1)
	p := s.run(t, "MEMORY=1MiB")
	p.hark("Paused", "pause", "orders")
	s.produce(t, orders(0, 30_000)...)
	cluster.Await(t, "a full buffer", func() bool { return strings.Contains(p.hark("", "status"), "memory is full") })
	s.produce(t, orders(0, 7)...)
	cluster.Await(t, "the whole lag", func() bool { return p.byPartition("hark_lag")[0] == 30_007 })
}

func readDeployed(t *testing.T, name string) []byte {
	text, err := os.ReadFile(cluster.Path("deploy", name))
	must(t, err)
	return text
}

type rule struct {
	Record string `json:"record"`
	Expr   string `json:"expr"`
}

func TestPromtoolAcceptsAllAndEveryNamedMetricExists(t *testing.T) {
	t.Parallel()
	s := newShop(t, 1)
	s.produce(t, orders(0, 1)...)
	p := s.run(t)
	cluster.Await(t, "a commit", func() bool { return p.byPartition("hark_committed_offset")[0] == 1 })
	scrape := p.get("/internal/metrics")
	lint := exec.Command("promtool", "check", "metrics")
	lint.Stdin = strings.NewReader(scrape)
	cluster.Output(t, lint)

	// As recording rules, the dashboard's queries go through Prometheus's parser too.
	var dashboard struct{ Panels []struct{ Targets []rule } }
	grafanasOwn := strings.NewReplacer("$__rate_interval", "1m", "$__range", "1h")
	must(t, json.Unmarshal([]byte(grafanasOwn.Replace(string(readDeployed(t, "dashboard.json")))), &dashboard))
	var queries []rule
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, rule{"query" + strconv.Itoa(len(queries)), target.Expr})
		}
	}
	rules, err := json.Marshal(map[string]any{"groups": []any{map[string]any{"name": "dashboard", "rules": queries}}})
	must(t, err)
	file := filepath.Join(t.TempDir(), "dashboard.yaml")
	must(t, os.WriteFile(file, rules, 0o600))
	cluster.Output(t, exec.Command("promtool", "check", "rules", cluster.Path("deploy/alerts.yaml"), file))

	for _, file := range []string{"deploy/alerts.yaml", "deploy/dashboard.json", "docs/operations.md"} {
		text, err := os.ReadFile(cluster.Path(file))
		must(t, err)
		names := regexp.MustCompile(`\b(hark|kafka_consumer)_\w+`).FindAllString(string(text), -1)
		if len(names) < 8 || len(queries) < 8 {
			t.Errorf("found only %v in %s, and %d queries", names, file, len(queries))
		}
		for _, name := range names {
			if !regexp.MustCompile(`(?m)^` + name + `(_bucket)?[{ ]`).MatchString(scrape) {
				t.Errorf("%s names %s, which the scrape lacks", file, name)
			}
		}
	}
}

func TestAlertsSeeWhatHappenedBeforeTheFirstScrape(t *testing.T) {
	t.Parallel()
	cluster.Output(t, exec.Command("promtool", "test", "rules", "testdata/alerts.yaml"))
}

func TestTheKubernetesExamplesProbesMatchWhatIsServed(t *testing.T) {
	t.Parallel()
	type probe struct {
		HTTPGet struct{ Path, Port string } `yaml:"httpGet"`
	}
	var deployment struct {
		Spec struct {
			Template struct {
				Spec struct {
					Containers []struct {
						Args  []string
						Ports []struct {
							Name   string
							Number string `yaml:"containerPort"`
						}
						Liveness  probe `yaml:"livenessProbe"`
						Readiness probe `yaml:"readinessProbe"`
					}
				}
			}
		}
	}
	must(t, yaml.Unmarshal(readDeployed(t, "kubernetes.yaml"), &deployment))
	container := deployment.Spec.Template.Spec.Containers[0]
	address := container.Args[len(container.Args)-1]
	host, port, err := net.SplitHostPort(address)
	if err != nil || host != "" || port != container.Ports[0].Number || !strings.Contains(string(readDeployed(t, "Dockerfile")), `"--http", "`+address+`"`) {
		t.Fatalf("the container listens on %q (%v), and declares %v", address, err, container.Ports)
	}
	p := newShop(t, 1).run(t, "--http="+host+":0")
	p.hark("running", "status")
	for want, probe := range map[string]probe{"alive\n": container.Liveness, "ready\n": container.Readiness} {
		if got := p.get(probe.HTTPGet.Path); got != want || probe.HTTPGet.Port != container.Ports[0].Name {
			t.Errorf("%+v gives %q", probe, got)
		}
	}
}
