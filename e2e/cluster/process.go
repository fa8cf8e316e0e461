package cluster

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// A Process is a command that runs beside a test.
type Process struct {
	*exec.Cmd
	t   testing.TB
	log string
}

// Launch starts a command, and keeps its standard output, with its standard error
// unless that is set. When the test ends, the process is killed if it still runs.
func Launch(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	Must(t, err)
	defer log.Close()
	if cmd.Stdout = log; cmd.Stderr == nil {
		cmd.Stderr = log
	}
	Must(t, cmd.Start())
	p := &Process{cmd, t, log.Name()}
	t.Cleanup(func() {
		_, _ = cmd.Process.Kill(), cmd.Wait() // it may have ended
		if t.Failed() {
			t.Logf("%s printed:\n%s", cmd, tail(p.Printed()))
		}
	})
	return p
}

func tail(text string) string { return text[max(0, len(text)-3000):] }

// Printed returns what the process has written so far.
func (p *Process) Printed() string {
	p.t.Helper()
	text, err := os.ReadFile(p.log)
	Must(p.t, err)
	return string(text)
}

// Await waits until the process has printed a text so many times.
func (p *Process) Await(text string, count int) {
	p.t.Helper()
	Await(p.t, fmt.Sprintf("%q to be printed %d times", text, count), func() bool { return strings.Count(p.Printed(), text) >= count })
}

var loggedAddress = regexp.MustCompile(`"address":"([^"]+)"`)

// HTTPAddress waits until hark logs where it serves HTTP. By then it heeds signals.
func (p *Process) HTTPAddress() string {
	p.t.Helper()
	Await(p.t, "the HTTP address", func() bool { return loggedAddress.MatchString(p.Printed()) })
	return loggedAddress.FindStringSubmatch(p.Printed())[1]
}

// Stop sends SIGTERM, and fails the test unless the process exits with 0. It may be repeated.
func (p *Process) Stop() {
	p.t.Helper()
	if p.ProcessState == nil {
		Must(p.t, cmp.Or(p.Process.Signal(syscall.SIGTERM), p.Wait()))
	}
}
