package cli

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/format"
	"github.com/hark/hark/internal/sample"
	"github.com/hark/hark/platform"
)

// These stand in for a listener's own settings, where it has none.
const (
	testTimeout   = 30 * time.Second
	testBatchSize = 500
)

func testCommand(in *invocation) *cobra.Command {
	return &cobra.Command{
		Use:   "test [DIR]",
		Short: "Run an app folder's handlers on its samples, with no cluster",
		Long: "Call each listener's handler once for each sample of its topics, and show what it sent.\n" +
			"Nothing connects to Kafka, but HTTP requests are real. The exit code is 1 if a call fails.",
		Args:        cobra.MaximumNArgs(1),
		Annotations: readByPeople,
		RunE: func(command *cobra.Command, args []string) error {
			sandbox, err := openSandbox(folderArg(args))
			if err != nil {
				return err
			}
			defer sandbox.Close()
			folder, err := new(connection).folder(in, args, sandbox.Properties())
			if err != nil {
				return err
			}
			t := &trial{in: in, sandbox: sandbox}
			options := appOptions(in)
			options.Gate, options.OnSend = make(chan struct{}), t.take // the gate never opens
			app := platform.New(folder, options)
			return errors.Join(t.run(command.Context(), app), app.Shutdown(in.hurry))
		},
	}
}

// A trial is a running hark test.
type trial struct {
	in             *invocation
	sandbox        *sandbox
	passed, failed int

	mu   sync.Mutex
	sent []hark.Message // since the last report
}

func (t *trial) take(_ context.Context, m hark.Message) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sent = append(t.sent, m)
	return true
}

func (t *trial) takeSent() (sent []hark.Message) {
	t.mu.Lock()
	defer t.mu.Unlock()
	sent, t.sent = t.sent, nil
	return sent
}

func (t *trial) run(ctx context.Context, app *platform.App) error {
	files, err := sample.Files(t.sandbox.dir)
	if err != nil {
		return badUsage(err)
	}
	if err := startApp(ctx, app); err != nil {
		return err
	}
	if sent := t.takeSent(); len(sent) > 0 {
		t.print("ok    startup")
		t.printSent(ctx, sent)
	}
	listeners := app.Listeners()
	offsets := map[string]int64{}
	for _, file := range files {
		if !slices.ContainsFunc(listeners, func(l platform.ListenerConfig) bool { return l.Reads(file.Topic) }) {
			return badUsage(fmt.Errorf("%s: no listener reads the topic %q; name the file after a listener's topic", file.Path, file.Topic))
		}
		samples, err := t.sandbox.read(ctx, file, listeners)
		if err != nil {
			return err
		}
		for i := range samples {
			s := &samples[i]
			s.Partition, s.Offset, s.Attempt = max(s.Partition, 0), offsets[file.Topic], 1
			s.Timestamp = cmp.Or(s.Timestamp, time.Now())
			offsets[file.Topic]++
		}
		for _, l := range listeners {
			if l.Reads(file.Topic) {
				t.runListener(ctx, l, file, samples)
			}
		}
	}
	return t.verdict(ctx)
}

func (t *trial) verdict(ctx context.Context) error {
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted")
	case t.passed+t.failed == 0:
		return badUsage(fmt.Errorf("no handler was called; enable a listener, and put values in %s, one on each line",
			filepath.Join(t.sandbox.dir, sample.Dir, "TOPIC.jsonl")))
	}
	t.print("\n%d passed, %d failed", t.passed, t.failed)
	if t.failed > 0 {
		return errors.New("a handler failed on a sample")
	}
	return nil
}

func (t *trial) runListener(ctx context.Context, l platform.ListenerConfig, file sample.File, samples []sample.Sample) {
	if l.Disabled {
		t.print("skip  %s  %s: the listener is disabled", l.Name, file.Path)
		return
	}
	size := 1
	if l.Batch {
		size = cmp.Or(l.BatchSize, testBatchSize)
	}
	for len(samples) > 0 && ctx.Err() == nil {
		n := 1
		for n < min(size, len(samples)) && samples[n].Partition == samples[0].Partition {
			n++
		}
		t.call(ctx, l, file, samples[:n])
		samples = samples[n:]
	}
}

// call runs a failed batch again singly, as a listener does, to find the sample at fault.
func (t *trial) call(ctx context.Context, l platform.ListenerConfig, file sample.File, samples []sample.Sample) {
	records := make([]hark.Record[[]byte], len(samples))
	for i, s := range samples {
		records[i] = s.Record
	}
	timeout := cmp.Or(l.Timeout, testTimeout)
	bounded, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the call took more than %v; raise the listener's timeout", timeout))
	defer cancel()
	err := l.Handler.Call(bounded, records...)
	if err != nil && bounded.Err() != nil {
		err = context.Cause(bounded)
	}

	where := fmt.Sprintf("%s  %s:%d", l.Name, file.Path, samples[0].Line)
	if len(samples) > 1 {
		where += fmt.Sprintf("-%d", samples[len(samples)-1].Line)
	}
	if err == nil {
		t.passed += len(samples)
		t.print("ok    %s", where)
	} else {
		t.print("FAIL  %s", where)
		t.printIndented(err.Error() + "\n" + failure.Stack(err))
	}
	t.printSent(ctx, t.takeSent())
	if err == nil {
		return
	}
	failedBefore := t.failed
	for i := 0; len(samples) > 1 && i < len(samples) && ctx.Err() == nil; i++ {
		t.call(ctx, l, file, samples[i:i+1])
	}
	t.failed = max(t.failed, failedBefore+1) // a batch can fail though each of its samples passes
}

func (t *trial) printSent(ctx context.Context, sent []hark.Message) {
	for _, m := range sent {
		formats, _ := t.sandbox.formats(m.Topic, nil) // without listeners it cannot fail
		var parts []string
		if m.Key != nil {
			parts = append(parts, "key "+display(ctx, formats.Key, hark.Payload{Topic: m.Topic, IsKey: true, Bytes: m.Key}))
		}
		for _, h := range m.Headers {
			parts = append(parts, "header "+h.Key+"="+display(ctx, nil, hark.Payload{Bytes: h.Value}))
		}
		parts = append(parts, "value "+display(ctx, formats.Value, hark.Payload{Topic: m.Topic, Bytes: m.Value}))
		t.printIndented("sent to " + m.Topic + ": " + strings.Join(parts, ", "))
	}
}

// display shows a payload in its format if it fits that, else as text or base64.
func display(ctx context.Context, f format.Format, p hark.Payload) string {
	if p.Bytes == nil {
		return "null"
	}
	if f != nil {
		if text, _, err := f.AppendJSON(ctx, nil, p); err == nil {
			return string(text)
		}
	}
	if utf8.Valid(p.Bytes) {
		return string(p.Bytes)
	}
	return "base64:" + base64.StdEncoding.EncodeToString(p.Bytes)
}

func (t *trial) printIndented(text string) {
	for line := range strings.Lines(text) {
		t.print("      %s", strings.TrimSuffix(line, "\n"))
	}
}

func (t *trial) print(layout string, args ...any) {
	fmt.Fprintln(t.in.Stdout, printable(fmt.Sprintf(layout, args...)))
}
