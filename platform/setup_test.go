package platform_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/testoutput"
	"github.com/hark/hark/platform"
)

// files maps the paths of an app folder to their contents.
type files map[string]string

func (f files) write(tb testing.TB, dir string) string {
	tb.Helper()
	for name, text := range f {
		path := filepath.Join(dir, name)
		must(tb, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	}
	return dir
}

func (f files) load(t *testing.T, env map[string]string) (*platform.Folder, error) {
	t.Helper()
	return platform.Load(f.write(t, t.TempDir()), platform.LoadOptions{LookupEnv: lookupIn(env)})
}

func lookupIn(env map[string]string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		value, ok := env[name]
		return value, ok
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("\n got %v\nwant %s", err, text)
		}
	}
}

// A rig is an app on an embedded broker.
type rig struct {
	*platform.App
	t           *testing.T
	ctx         context.Context
	dir         string
	broker      *harktest.Broker
	stdout, log testoutput.Buffer
}

func startApp(t *testing.T, f files, topics ...string) *rig {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	r := &rig{t: t, ctx: ctx, dir: f.write(t, t.TempDir()), broker: harktest.NewBroker(t)}
	for _, topic := range topics {
		must(t, r.broker.CreateTopic(topic, 1))
	}
	env := map[string]string{"DIRIGIBLE_KAFKA_BOOTSTRAP_SERVER": r.broker.Addr()}
	folder, err := platform.Load(r.dir, platform.LoadOptions{LookupEnv: lookupIn(env)})
	must(t, err)
	r.App = platform.New(folder, platform.Options{Logger: slog.New(slog.NewTextHandler(&r.log, nil)), Stdout: &r.stdout})
	t.Cleanup(func() { must(t, r.Shutdown(context.WithoutCancel(ctx))) })
	must(t, r.Start(ctx))
	return r
}

func (r *rig) produce(topic string, values ...string) {
	r.t.Helper()
	var messages []hark.Message
	for _, value := range values {
		messages = append(messages, hark.Message{Topic: topic, Value: []byte(value)})
	}
	must(r.t, r.broker.Produce(r.ctx, messages...))
}

func (r *rig) finish(group string, topics ...string) {
	r.t.Helper()
	if err := r.broker.WaitFinished(r.ctx, group, topics...); err != nil {
		r.t.Fatalf("%v\n%s", err, &r.log)
	}
}

func (r *rig) await(what string, holds func() bool) {
	r.t.Helper()
	for !holds() {
		select {
		case <-r.ctx.Done():
			r.t.Fatalf("waiting until %s\n%s\n%s", what, &r.stdout, &r.log)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (r *rig) wantPrinted(want string) {
	r.t.Helper()
	if got := r.stdout.String(); got != want {
		r.t.Errorf("printed\n%s\nwant\n%s\nlog\n%s", got, want, &r.log)
	}
}

// printer is a handler that prints a label and each value.
func printer(label string) string {
	return `export function onRecord(r: {value: string}): void { console.log("` + label + `", r.value) }`
}
