package platform_test

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/hark/hark/platform"
)

func TestStartAndStopAreKeyedByConfiguration(t *testing.T) {
	r := startApp(t, files{"hark.conf": "", "a.ts": printer("a"), "b.ts": printer("b")}, "t")
	const written, rewritten = `{"group.id": "g", "fetch.max.wait.ms": 100, "hark.rate": 1000}`, ` {"hark.rate":"1000","fetch.max.wait.ms":"100","group.id":"g"}`
	must(t, r.StartListening(r.ctx, "t", "/a.ts", 0, written))
	must(t, r.StartListening(r.ctx, "t", "a", 0, rewritten))
	wantError(t, r.StartListening(r.ctx, "t", "/b.ts", 0, written), "has the handler /a.ts")
	wantError(t, r.StartListening(r.ctx, "t", "/a.ts", 0, strings.Replace(written, "1000", "5", 1)), "other hark.* keys")
	must(t, r.StartListening(r.ctx, "t", "/b.ts", 0, "null"))
	if l := r.Listeners(); len(l) != 2 || l[0].Group != "/b.ts" || l[0].Concurrency != 1 || l[1].Rate != 1000 {
		t.Fatalf("listeners = %+v", l)
	}

	must(t, r.Send(r.ctx, "t", nil, []byte("1"), ""))
	r.finish("g", "t")
	r.finish("/b.ts", "t")
	must(t, r.StopListening(r.ctx, "t", rewritten))
	must(t, r.StopListening(r.ctx, "t", rewritten))
	must(t, r.CloseProducer(r.ctx, "{}"))
	must(t, r.Send(r.ctx, "t", nil, []byte("2"), ""))
	r.finish("/b.ts", "t")

	if got := r.stdout.String(); got != "a 1\nb 1\nb 2\n" && got != "b 1\na 1\nb 2\n" {
		t.Errorf("printed %q", got)
	}
	if log := r.log.String(); !strings.Contains(log, "already listening") || strings.Count(log, "nothing to stop") != 1 {
		t.Errorf("log:\n%s", log)
	}
}

func TestRefusedStartsLeaveNothingBehind(t *testing.T) {
	r := startApp(t, files{"hark.conf": "", "a.ts": printer("a"), "throws.ts": `throw new Error("boom")`, "empty.ts": ""})
	for _, c := range []struct{ topic, handler, config, want string }{
		{"t", "/../a.ts", "", "is not allowed"},
		{"t", "http://127.0.0.1:1/", "", "must be a registry path"},
		{"t", "/throws.ts", "", "boom"},
		{"t", "/empty.ts", "", "onRecord"},
		{"no spaces", "/a.ts", "", "is not a topic name"},
		{"t", "/a.ts", `{"hark.concurency": 2}`, "did you mean concurrency?"},
		{"t", "/a.ts", `{"hark.topic": "u"}`, "the call's arguments say this"},
		{"t", "/a.ts", `{"hark.batch.size": 2}`, "does not export onBatch"},
		{"t", "/a.ts", `[]`, "expected a JSON object"},
	} {
		err := r.StartListening(r.ctx, c.topic, c.handler, 0, c.config)
		if _, ok := errors.AsType[platform.ConfigError](err); !ok {
			t.Errorf("%+v: not a ConfigError: %v", c, err)
		}
		wantError(t, err, c.want)
	}
	if l := r.Runtime().Status().Listeners; len(l) != 0 {
		t.Errorf("status = %+v", l)
	}
	must(t, r.StartListening(r.ctx, "t", "/a.ts", 0, ""))
}

func TestScriptsStartAndStopTheirOwnListeners(t *testing.T) {
	r := startApp(t, files{
		"hark.conf": "startup = /self.ts",
		"self.ts": `
			import { consumer } from "sdk/kafka";
			const own = consumer.topic("t");
			own.startListening("/self.ts");
			export function onRecord(r: {value: string}): void {
				console.log(r.value);
				if (r.value !== "go on") own.stopListening();
				if (r.value === "restart") own.startListening("/self.ts");
			}`,
	}, "t")
	r.produce("t", "go on", "restart", "go on", "stop", "never")
	r.await("the listener is gone", func() bool {
		return strings.Contains(r.stdout.String(), "stop") && len(r.Runtime().Status().Listeners) == 0
	})
	r.wantPrinted("go on\nrestart\ngo on\nstop\n")
}

func TestConcurrentStartsAndStops(t *testing.T) {
	r := startApp(t, files{"hark.conf": "", "a.ts": printer("a")}, "t")
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for range 10 {
				if err := errors.Join(r.StartListening(r.ctx, "t", "/a.ts", 0, ""), r.StopListening(r.ctx, "t", "")); err != nil {
					t.Error(err)
				}
			}
		})
	}
	callers.Wait()
	must(t, r.StartListening(r.ctx, "t", "/a.ts", 0, ""))
	r.produce("t", "once")
	r.finish("/a.ts", "t")
	r.wantPrinted("a once\n")
}
