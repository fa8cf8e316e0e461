// Package pull tests hark consume, produce and offsets and the R package, on
// Apache Kafka, ZooKeeper and R.
package pull

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/hark/hark/e2e/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }

var must = cluster.Must

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %.500q, want %.500q", got, want)
	}
}

func command(t *testing.T, input string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), cluster.Hark(t), args...)
	cmd.Stdin = strings.NewReader(input)
	return cmd
}

// hark runs a command on a cluster, and returns its output.
func hark(t *testing.T, c *cluster.Cluster, input string, args ...string) string {
	t.Helper()
	return cluster.Output(t, command(t, input, append(args, "-b", c.Addr)...))
}

// numbers returns a line for each number from first to last.
func numbers(first, last int) string {
	var lines strings.Builder
	for n := first; n <= last; n++ {
		fmt.Fprintln(&lines, n)
	}
	return lines.String()
}

func topicOf(t *testing.T, c *cluster.Cluster, lines string) string {
	t.Helper()
	topic := c.Topic(t, 1)
	hark(t, c, lines, "produce", topic)
	return topic
}

// committed returns a group's commit in a topic's first partition, or -1.
func committed(t *testing.T, c *cluster.Cluster, group, topic string) int64 {
	t.Helper()
	commits, err := kadm.NewClient(c.Client(t)).FetchOffsets(t.Context(), group)
	must(t, err)
	if commit, ok := commits.Lookup(topic, 0); ok {
		return commit.At
	}
	return -1
}

func awaitEmpty(t *testing.T, c *cluster.Cluster, group string) {
	t.Helper()
	admin := kadm.NewClient(c.Client(t))
	cluster.Await(t, "the member to leave", func() bool {
		groups, err := admin.DescribeGroups(t.Context(), group)
		return err == nil && groups[group].State == "Empty"
	})
}

var installing sync.Mutex

// rscript prepares a script in testdata, or R code, with the package installed beside the binary.
func rscript(t *testing.T, script string, args ...string) *exec.Cmd {
	t.Helper()
	binary := cluster.Hark(t)
	library := filepath.Join(filepath.Dir(binary), "library")
	installing.Lock()
	defer installing.Unlock()
	if os.Mkdir(library, 0o700) == nil {
		cluster.Output(t, exec.Command("R", "CMD", "INSTALL", "--no-docs", "--no-test-load", "-l", library, cluster.Path("r")))
	}
	path := filepath.Join("testdata", script)
	if !strings.HasSuffix(script, ".R") {
		path = filepath.Join(t.TempDir(), "script.R")
		must(t, os.WriteFile(path, []byte("library(hark)\nargs <- commandArgs(TRUE)\n"+script), 0o600))
	}
	cmd := exec.CommandContext(t.Context(), "Rscript", append([]string{"--vanilla", path}, args...)...)
	// A killed R leaves its temporary folder behind.
	cmd.Env = append(os.Environ(), "R_LIBS="+library, "HARK_BINARY="+binary, "TMPDIR="+filepath.Dir(binary), "LC_ALL=C.UTF-8")
	return cmd
}

// A running is a command whose output is read line by line.
type running struct {
	*exec.Cmd
	t     *testing.T
	lines *bufio.Scanner
}

func start(t *testing.T, cmd *exec.Cmd) running {
	t.Helper()
	out, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = t.Output()
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
	return running{cmd, t, bufio.NewScanner(out)}
}

func (r running) expect(line string) {
	r.t.Helper()
	if !r.lines.Scan() || r.lines.Text() != line {
		r.t.Fatalf("got the line %q, want %q", r.lines.Text(), line)
	}
}

func (r running) signal(s syscall.Signal) {
	r.t.Helper()
	must(r.t, r.Process.Signal(s))
}
