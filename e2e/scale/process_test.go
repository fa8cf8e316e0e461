// Package scale tests that memory stays within its bound on large inputs and over time.
package scale

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hark/hark/e2e/cluster"
)

const mebibyte = 1 << 20

func TestMain(m *testing.M) { cluster.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A process lasts as long as its test, at most.
type process struct {
	*exec.Cmd
	t   *testing.T
	log string
}

func start(t *testing.T, env []string, line ...string) *process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer log.Close()
	p := &process{exec.CommandContext(t.Context(), line[0], line[1:]...), t, log.Name()}
	p.Env, p.Stdout, p.Stderr = env, log, log
	must(t, p.Start())
	t.Cleanup(func() {
		_ = p.Wait() // the test's context has killed it, if it still ran
		if output := p.output(); t.Failed() {
			t.Log(output[max(0, len(output)-3000):])
		}
	})
	return p
}

func (p *process) output() string {
	output, err := os.ReadFile(p.log)
	must(p.t, err)
	return string(output)
}

// peak returns the most resident memory that the process has had, in bytes.
func (p *process) peak() int {
	status, err := os.ReadFile(fmt.Sprint("/proc/", p.Process.Pid, "/status"))
	must(p.t, err)
	return int(numberAfter(p.t, string(status), "VmHWM:")) << 10
}

func numberAfter(t *testing.T, text, label string) (number float64) {
	t.Helper()
	_, rest, _ := strings.Cut(text, label)
	if _, err := fmt.Sscan(rest, &number); err != nil {
		t.Fatalf("there is no number after %q: %v", label, err)
	}
	return number
}
