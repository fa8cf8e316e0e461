// Package scale tests that memory stays within its bound on large inputs and over time.
package scale

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/hark/hark/e2e/cluster"
)

const mebibyte = 1 << 20

func TestMain(m *testing.M) { cluster.Main(m) }

var must = cluster.Must

func start(t *testing.T, env []string, line ...string) *cluster.Process {
	t.Helper()
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Env = env
	return cluster.Launch(t, cmd)
}

// peakMemory returns the most resident memory that a process has had, in bytes.
func peakMemory(t *testing.T, p *cluster.Process) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprint("/proc/", p.Process.Pid, "/status"))
	must(t, err)
	return int(numberAfter(t, string(status), "VmHWM:")) << 10
}

func numberAfter(t *testing.T, text, label string) (number float64) {
	t.Helper()
	_, rest, _ := strings.Cut(text, label)
	if _, err := fmt.Sscan(rest, &number); err != nil {
		t.Fatalf("there is no number after %q: %v", label, err)
	}
	return number
}
