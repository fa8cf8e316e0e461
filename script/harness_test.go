package script_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/format"
	"github.com/hark/hark/script"
)

type (
	files  = map[string]string
	record = hark.Record[[]byte]
)

// world is a script's surroundings. It notes all that the script does, in order.
type world struct {
	// acknowledge ends a send. Without it, each succeeds at once.
	acknowledge func(m hark.Message, done func(error))
	env         []string

	mu    sync.Mutex
	lines []string
	sent  []hark.Message
}

func (w *world) note(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lines = append(w.lines, fmt.Sprintf(format, args...))
}

// output returns, and forgets, what has been noted.
func (w *world) output() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := strings.Join(w.lines, "\n")
	w.lines = nil
	return text
}

func (w *world) Write(line []byte) (int, error) {
	w.note("%s", strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}

func (w *world) Enqueue(_ context.Context, config string, m hark.Message, done func(error)) {
	w.mu.Lock()
	w.sent = append(w.sent, m)
	w.mu.Unlock()
	if config != "" {
		w.note("send with %s", config)
	}
	if w.acknowledge == nil {
		done(nil)
		return
	}
	w.acknowledge(m, done)
}

func (*world) Format(name string) (format.Format, error) { return format.Named(name, nil) }

func (w *world) StartListening(_ context.Context, topic, handler string, timeout time.Duration, config string) error {
	w.note("start %s %s %v %s", topic, handler, timeout, config)
	return nil
}

func (*world) StopListening(ctx context.Context, topic, config string) error {
	if topic == "slow" {
		<-ctx.Done()
	}
	return fmt.Errorf("cannot stop %s %s", topic, config)
}

func (w *world) CloseProducer(_ context.Context, config string) error {
	w.note("close %s", config)
	return nil
}

func (*world) Configuration(key string) (string, bool) { return "configured", key == "known" }

func (w *world) options() script.Options {
	withoutTime := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return a
	}
	return script.Options{Host: w, Stdout: w, Stderr: w, Env: w.env, Logger: slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{ReplaceAttr: withoutTime}))}
}

// compile writes a folder, and compiles its main.ts or main.js.
func compile(tb testing.TB, folder files) (*script.Program, error) {
	tb.Helper()
	dir, entry := tb.TempDir(), "main.ts"
	for name, text := range folder {
		if name == "main.js" {
			entry = name
		}
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			tb.Fatal(err)
		}
	}
	return script.Compile(dir, entry)
}

func mustCompile(tb testing.TB, folder files) *script.Program {
	tb.Helper()
	p, err := compile(tb, folder)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func (w *world) open(tb testing.TB, folder files) *script.Script {
	tb.Helper()
	s, err := script.Open(tb.Context(), mustCompile(tb, folder), w.options())
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(s.Close)
	return s
}

// handler returns an async onRecord with that body, whose values are JSON.
func (w *world) handler(tb testing.TB, body string) hark.Handler {
	tb.Helper()
	source := `import { send, PermanentError, UnavailableError } from "hark"; export async function onRecord(record: any) {` + body + "\n}"
	return w.open(tb, files{"main.ts": source}).Handler(script.Input{Value: format.JSON})
}

func order(value string) record {
	return record{Topic: "orders", Partition: 2, Offset: 7, Timestamp: time.UnixMilli(1700000000123), Key: []byte("k"), Value: []byte(value), Attempt: 1}
}

// expect calls h, and wants it to succeed with that output.
func (w *world) expect(t *testing.T, h hark.Handler, want string, records ...record) {
	t.Helper()
	if err := h.Call(t.Context(), records...); err != nil {
		t.Errorf("%v\n%s", err, failure.Stack(err))
	}
	if got := w.output(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func expectFailure(t *testing.T, err error, kind failure.Kind, text string) {
	t.Helper()
	if got, _ := failure.Classify(err); err == nil || got != kind || !strings.Contains(err.Error(), text) {
		t.Errorf("got kind %d, %v\nwant kind %d, %s", got, err, kind, text)
	}
}
