package pull

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hark/hark/e2e/cluster"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/testdocs"
)

// examples joins a page's code in one language, with addr for its addresses. It
// leaves out what needs ZooKeeper.
func examples(t *testing.T, page, language, addr string) string {
	t.Helper()
	var code strings.Builder
	for _, b := range testdocs.Blocks(t, language) {
		if b.Page == "docs/"+page && !strings.Contains(b.Code, "zookeeper.connect") {
			code.WriteString(b.Code)
		}
	}
	if code.Len() == 0 {
		t.Fatalf("%s has no %s", page, language)
	}
	return strings.NewReplacer("kafka:9092", addr, "localhost:9092", addr, "127.0.0.1:2181", addr).Replace(code.String())
}

func TestTheManualsExamplesRun(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ page, language, after, want string }{
		{"pull.md", "sh", `hark consume orders-copy -e --value avro -F client.properties`, `{"id":7}` + "\n" + `{"id":7}`},
		{"r.md", "r", "", "Mean   :7"},
		{"from-rkafka.md", "r", "", "character(0)"},
	} {
		t.Run(c.page, func(t *testing.T) {
			t.Parallel()
			broker, registry, dir := harktest.NewBroker(t), harktest.NewRegistry(t), t.TempDir()
			for _, topic := range []string{"orders", "orders-copy", "greetings", "events", "clicks", "test123"} {
				must(t, broker.CreateTopic(topic, 1))
			}
			_, err := registry.Register("orders-value", `{"type":"record","name":"Order","fields":[{"name":"id","type":"int"}]}`)
			must(t, err)
			config := filepath.Join(dir, "client.properties")
			must(t, os.WriteFile(config, fmt.Appendf(nil, "bootstrap.servers=%s\nschema.registry.url=%s\n", broker.Addr(), registry.URL()), 0o600))
			cluster.Output(t, command(t, `{"id":7}`, "produce", "orders", "--value", "avro", "-F", config))

			code := examples(t, c.page, c.language, broker.Addr()) + c.after
			cmd := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", code)
			if c.language == "r" {
				cmd = rscript(t, code)
			}
			cmd.Dir = dir
			cmd.Env = append(cmd.Environ(), "KAFKA_BROKERS="+broker.Addr(), "PATH="+filepath.Dir(cluster.Hark(t))+":"+os.Getenv("PATH"))
			if out := cluster.Output(t, cmd); !strings.Contains(out, c.want) {
				t.Errorf("the examples printed %q, want %q in that", out, c.want)
			}
		})
	}
}
