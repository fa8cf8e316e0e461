package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hark/hark/internal/testoutput"
)

// A testProcess is a command running in this process.
type testProcess struct {
	t              *testing.T
	stdout, stderr testoutput.Buffer
	stops, reloads chan os.Signal
	exited         chan struct{}
	code           int
}

const patience = 2 * time.Minute

// startHark starts a command, which is asked to stop when the test ends. It takes
// Stdin and Environ from p.
func startHark(t *testing.T, p Process, args ...string) *testProcess {
	t.Helper()
	h := &testProcess{t: t, stops: make(chan os.Signal, 2), reloads: make(chan os.Signal, 1), exited: make(chan struct{})}
	p.Stdout, p.Stderr, p.Stops = &h.stdout, &h.stderr, h.stops
	p.Reloads = func() <-chan os.Signal { return h.reloads }
	if p.Stdin == nil {
		p.Stdin = strings.NewReader("")
	}
	// The default port may be anyone's.
	if len(args) > 0 && (args[0] == "run" || args[0] == "dev") && !slices.Contains(args, "--http") {
		args = append(slices.Clip(args), "--http", "off")
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	go func() {
		defer close(h.exited)
		h.code = Main(ctx, args, p)
	}()
	t.Cleanup(func() {
		stop()
		h.wait()
	})
	return h
}

// runHark runs a command to its end.
func runHark(t *testing.T, args ...string) *testProcess {
	t.Helper()
	h := startHark(t, Process{}, args...)
	h.wait()
	return h
}

func (h *testProcess) String() string {
	return "stdout:\n" + h.stdout.String() + "stderr:\n" + h.stderr.String()
}

// wait returns the exit code.
func (h *testProcess) wait() int {
	h.t.Helper()
	select {
	case <-h.exited:
	case <-time.After(patience):
		h.t.Fatalf("the command did not exit\n%s", h)
	}
	return h.code
}

// await waits until the two streams hold text count times.
func (h *testProcess) await(text string, count int) {
	h.t.Helper()
	deadline := time.After(patience)
	for exited := false; strings.Count(h.String(), text) < count; {
		if exited {
			h.t.Fatalf("the command exited with %d before printing %q %d times\n%s", h.code, text, count, h)
		}
		select {
		case <-h.exited:
			exited = true
		case <-deadline:
			h.t.Fatalf("the command did not print %q %d times\n%s", text, count, h)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// expect waits for the exit, and checks its code and that each text was printed.
func (h *testProcess) expect(code int, texts ...string) {
	h.t.Helper()
	if h.wait() != code {
		h.t.Errorf("exit code = %d, want %d\n%s", h.code, code, h)
	}
	for _, text := range texts {
		if !strings.Contains(h.String(), text) {
			h.t.Errorf("missing %q\n%s", text, h)
		}
	}
}

func TestCommandLine(t *testing.T) {
	runHark(t).expect(exitDone, "Available Commands")
	runHark(t, "version").expect(exitDone, "hark version ")
	runHark(t, "versionn").expect(exitUsage, "unknown command", "version")
	runHark(t, "version", "extra").expect(exitUsage, "Run 'hark version --help'")
	runHark(t, "version", "--nope").expect(exitUsage, "unknown flag")
	runHark(t, "version", "--log-format", "xml").expect(exitUsage, "use text or json")
}

func TestLogIsJSONUnlessAPersonReadsIt(t *testing.T) {
	for forPeople, want := range map[bool]string{false: `"msg":"a\u001b[2J"`, true: `WRN a\x1b[2J`} {
		var stderr testoutput.Buffer
		log, err := new(logFlags).logger(&invocation{Stderr: &stderr}, forPeople)
		if err != nil {
			t.Fatal(err)
		}
		log.Warn("a\x1b[2J", "error", errors.New("b\x1b[2J"))
		if got := stderr.String(); !strings.Contains(got, want) || strings.Contains(got, "\x1b") {
			t.Errorf("logged %q, want %q", got, want)
		}
	}
}
