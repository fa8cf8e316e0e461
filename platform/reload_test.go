package platform_test

import (
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestReloadUnderLoad(t *testing.T) {
	const versions, perVersion = 6, 100
	script := func(version int) files {
		return files{"lib.ts": fmt.Sprint("export const version: number = ", version)}
	}
	f := script(0)
	f["hark.conf"] = "listeners.a { topic = t, handler = h, order = none, concurrency = 4 }"
	f["h.ts"] = `import { version } from "./lib";
		export async function onRecord(r: {value: string}): Promise<void> {
			await new Promise((done) => setTimeout(done, 2));
			console.log(r.value, version);
		}`
	r := startApp(t, f, "t")
	r.produce("t", "first")
	r.finish("a", "t")
	var rebalances atomic.Int32
	for _, key := range []kmsg.Key{kmsg.JoinGroup, kmsg.LeaveGroup} {
		r.broker.Cluster().ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			rebalances.Add(1)
			return nil, nil, false
		})
	}

	// Each reload happens while the records of the round before it are running.
	for version := 1; version <= versions; version++ {
		script(version).write(t, r.dir)
		must(t, r.Reload(r.ctx))
		var values []string
		for i := range perVersion {
			values = append(values, strconv.Itoa(version*perVersion+i))
		}
		r.produce("t", values...)
		r.await("the round has begun", func() bool { return strings.Contains(r.stdout.String(), "\n"+values[0]+" ") })
	}
	r.finish("a", "t")

	seen := map[int]bool{}
	for line := range strings.Lines(strings.TrimPrefix(r.stdout.String(), "first 0\n")) {
		var value, version int
		if _, err := fmt.Sscan(line, &value, &version); err != nil || seen[value] || version < value/perVersion {
			t.Errorf("a repeat, or a version older than its record: %q", line)
		}
		seen[value] = true
	}
	if failures := r.Runtime().Status().Listeners[0].Totals.Failures; len(seen) != versions*perVersion || rebalances.Load() != 0 || failures != 0 {
		t.Errorf("%d records, %d joins and leaves, %d failures", len(seen), rebalances.Load(), failures)
	}
}

func TestBrokenEditKeepsTheLastGoodVersion(t *testing.T) {
	good := files{"hark.conf": "listeners.a { topic = t, handler = h }", "h.ts": printer("good"), "other.ts": `throw new Error("boom")`}
	r := startApp(t, good, "t")
	edits := map[string]files{
		"h.ts:1:":     {"h.ts": "export function {"},
		"bang":        {"h.ts": printer("bad") + `; throw new Error("bang")`},
		"onRecord":    {"h.ts": ""},
		"hark.conf:1": {"hark.conf": "listeners {", "h.ts": printer("bad")},
		"boom":        {"hark.conf": "listeners.a { topic = t, handler = other }"},
	}
	for want, edit := range edits {
		edit.write(t, good.write(t, r.dir))
		wantError(t, r.Reload(r.ctx), want)
		r.produce("t", "x")
		r.finish("a", "t")
	}
	r.wantPrinted(strings.Repeat("good x\n", len(edits)))
}

func TestReloadFollowsListeners(t *testing.T) {
	r := startApp(t, files{
		"hark.conf": "listeners { old { topic = t, handler = a, group = g }, changed { topic = u, handler = a } }",
		"a.ts":      printer("a"), "b.ts": printer("b"), "dynamic.ts": printer("before"),
	}, "t", "u", "v")
	must(t, r.StartListening(r.ctx, "v", "/dynamic.ts", 0, ""))
	round := func(value string) {
		for _, read := range [][2]string{{"g", "t"}, {"changed", "u"}, {"/dynamic.ts", "v"}} {
			r.produce(read[1], read[1]+value)
			r.finish(read[0], read[1])
		}
	}
	round("1")
	files{
		"hark.conf":  "memory = 64MiB, listeners { new { topic = t, handler = b, group = g }, changed { topic = u, handler = b } }",
		"dynamic.ts": printer("after"),
	}.write(t, r.dir)
	must(t, r.Reload(r.ctx))
	round("2")
	r.wantPrinted("a t1\na u1\nbefore v1\nb t2\nb u2\nafter v2\n")
	if !strings.Contains(r.log.String(), "restart to apply") {
		t.Errorf("no word of the change to memory:\n%s", &r.log)
	}
}

func TestReloadFromRecordsToBatches(t *testing.T) {
	r := startApp(t, files{"hark.conf": "listeners.a { topic = t, handler = h }", "h.ts": printer("record")}, "t")
	r.produce("t", "1")
	r.finish("a", "t")
	files{"h.ts": `export function onBatch(all: {value: string}[]): void { console.log("batch", all[0].value) }`}.write(t, r.dir)
	must(t, r.Reload(r.ctx))
	r.produce("t", "2")
	r.finish("a", "t")
	r.wantPrinted("record 1\nbatch 2\n")
}
