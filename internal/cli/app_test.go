package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/hark/hark"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/testport"
)

const (
	oneListener = "listeners.orders { topic = orders, handler = h }\n"
	printValue  = `export function onRecord(r: {value: unknown}): void { console.log("got", r.value) }`
)

// save writes files, given as names and contents in turn, and returns dir.
func save(t *testing.T, dir string, namesAndContents ...string) string {
	t.Helper()
	for i := 0; i < len(namesAndContents); i += 2 {
		path := filepath.Join(dir, namesAndContents[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(namesAndContents[i+1]), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (h *testProcess) terminate(code int, texts ...string) {
	h.t.Helper()
	h.stops <- syscall.SIGTERM
	h.expect(code, texts...)
}

func TestFolderFaultsExitTwo(t *testing.T) {
	for want, files := range map[string][]string{
		"hark.conf:2:1: memroy: unknown key; did you mean memory?": {"hark.conf", oneListener + "memroy = 1GiB"},
		"hark.conf:1:16: ':' cannot stand here":                    {"hark.conf", "kafka.a = local:9092"},
		"h.ts:2:":                                                  {"h.ts", "\nexport function {"},
		"node:fs":                                                  {"h.ts", `import "node:fs"`},
		"onRecord":                                                 {"h.ts", "export const x: number = 1"},
		`there is no file "/gone"`: {
			"hark.conf", "startup = s", "s.ts", `import { consumer } from "sdk/kafka"; consumer.topic("t").startListening("/gone")`,
		},
	} {
		dir := save(t, save(t, t.TempDir(), "hark.conf", oneListener, "h.ts", printValue), files...)
		runHark(t, "run", dir, "-b", testport.Reserve(t).String()).expect(exitUsage, want)
		runHark(t, "dev", dir).expect(exitUsage, want)
		runHark(t, "test", dir).expect(exitUsage, want)
	}
	runHark(t, "run", filepath.Join(t.TempDir(), "absent")).expect(exitUsage, "is not a folder")
	runHark(t, "dev", "-b", testport.Reserve(t).String()).expect(exitUsage, "use hark run")
}

func TestRunStopsPromptlyWithNoBroker(t *testing.T) {
	addr := testport.Reserve(t).String()
	dir := save(t, t.TempDir(), "h.ts", printValue, "hark.conf", oneListener+"grace = 1h, startup = s",
		"s.ts", `import { send } from "hark"; void send("t", {value: "waits for the broker"})`)
	h := startHark(t, Process{}, "run", dir, "-b", addr)
	h.await(addr, 1)
	h.await("refused", 1)
	h.terminate(exitDone) // long before the hour of grace
}

func TestRunWaitsForItsBroker(t *testing.T) {
	addr := testport.Reserve(t)
	h := startHark(t, Process{}, "run", save(t, t.TempDir(), "hark.conf", oneListener, "h.ts", printValue), "-b", addr.String())
	h.await("refused", 1)
	broker, err := harktest.StartBroker(kfake.Ports(addr.Port), kfake.SeedTopics(1, "orders"))
	if err != nil {
		t.Fatal(err)
	}
	defer broker.Close()
	if err := broker.Produce(t.Context(), hark.Message{Topic: "orders", Value: []byte("at last")}); err != nil {
		t.Fatal(err)
	}
	h.await("got at last", 1)
	h.terminate(exitDone)
}

func TestRunReloadsOnHangUp(t *testing.T) {
	broker := harktest.NewBroker(t)
	produce := func(value string) {
		if err := broker.Produce(t.Context(), hark.Message{Topic: "orders", Value: []byte(value)}); err != nil {
			t.Fatal(err)
		}
	}
	dir := save(t, t.TempDir(), "hark.conf", oneListener, "h.ts", printValue)
	produce("1")
	h := startHark(t, Process{Environ: []string{"KAFKA_BROKERS=" + broker.Addr()}}, "run", dir)
	h.await("got 1", 1)
	save(t, dir, "h.ts", strings.Replace(printValue, "got", "now", 1))
	h.reloads <- syscall.SIGHUP
	h.await(`"msg":"reloaded"`, 1)
	produce("2")
	h.await("now 2", 1)
	h.terminate(exitDone)
	if got := h.stdout.String(); got != "got 1\nnow 2\n" {
		t.Errorf("stdout = %q", got)
	}
}

func TestSecondSignalCutsTheDrainShort(t *testing.T) {
	dir := save(t, t.TempDir(), "hark.conf", oneListener+"grace = 1h", "samples/orders.jsonl", "1",
		"h.ts", `export function onRecord(): void { console.log("stuck"); setTimeout(() => {}, 3600_000) }`)
	h := startHark(t, Process{}, "dev", dir)
	h.await("stuck", 1)
	h.stops <- os.Interrupt
	h.await("ask again", 1)
	h.terminate(exitDone)
}

func TestDevReloadsOnSave(t *testing.T) {
	far := `kafka { bootstrap.servers = "` + testport.Reserve(t).String() + `", security.protocol = SSL, ssl.truststore.location = /absent, auto.offset.reset = latest }`
	dir := save(t, t.TempDir(), "hark.conf", oneListener+far, "h.ts", printValue)
	h := startHark(t, Process{}, "dev", dir)
	h.await("embedded broker", 1)
	save(t, dir, "samples/orders.jsonl", "\ufeffone\r\n\r\n")
	h.await("got one\n", 1)

	save(t, dir, "h.ts", "export function {")
	h.await("the last good version keeps running", 1)
	save(t, dir, "samples/orders.records.jsonl", `{"value": "two"}`)
	h.await("got two\n", 1)

	save(t, dir, "h.tmp", strings.Replace(printValue, "got", "now", 1))
	if err := os.Rename(filepath.Join(dir, "h.tmp"), filepath.Join(dir, "h.ts")); err != nil {
		t.Fatal(err)
	}
	h.await("INF reloaded", 1)
	save(t, dir, "samples/orders.jsonl", "three")
	h.await("now three\n", 1)
	h.terminate(exitDone)
}

func TestDevRetriesAtOnceWhenAnImportIsMended(t *testing.T) {
	top := save(t, t.TempDir(), "shared/mode.txt", "broken", "app/samples/orders.jsonl", "1",
		"app/hark.conf", "listeners.orders { topic = orders, handler = h, retry { delay = 1h, max-delay = 1h } }",
		"app/h.ts", `import mode from "../shared/mode.txt";
			export function onRecord(): void { if (mode === "broken") throw new Error("it is broken"); console.log("it is", mode) }`)
	h := startHark(t, Process{}, "dev", filepath.Join(top, "app"))
	h.await("it is broken", 1)
	save(t, top, "shared/mode.txt", "mended")
	h.await("it is mended", 1)
	h.terminate(exitDone)
}

func TestInitWritesAWorkingFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	runHark(t, "init", dir).expect(exitDone, "hark dev "+dir)
	runHark(t, "test", dir).expect(exitDone, "order A-1: C-17 pays 42.50", "2 passed, 0 failed")

	save(t, dir, "on-order.ts", "mine", "tsconfig.json", "mine", "hark.d.ts", "old")
	runHark(t, "init", dir).expect(exitUsage, "exists already")
	runHark(t, "init", "--types", dir).expect(exitDone)
	for name, want := range map[string]string{"on-order.ts": "mine", "tsconfig.json": "mine", "hark.d.ts": `declare module "hark"`} {
		if text, err := os.ReadFile(filepath.Join(dir, name)); err != nil || !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q (%v)", name, want, err)
		}
	}
}

func TestTestShowsSendsAndFailures(t *testing.T) {
	dir := save(t, t.TempDir(),
		"hark.conf", "listeners.orders { topic = orders, handler = h, value = json }",
		"schemas/out-value.avsc", `{"type": "record", "name": "Out", "fields": [{"name": "n", "type": "int"}]}`,
		"samples/orders.jsonl", "1\n\n2\n3\n",
		"h.ts", `import { send, type Record } from "hark";
			export function onBatch(records: Record<number>[]): void {
				if (records.some((r) => r.value === 2)) throw new Error("two");
				for (const r of records) void send("out", {key: "k\x1b", value: {n: r.value}}, {value: "avro"});
			}`)
	samples := filepath.Join(dir, "samples", "orders.jsonl")
	runHark(t, "test", dir).expect(exitFailed, "FAIL  orders  "+samples+":1-4\n", "FAIL  orders  "+samples+":3\n", "h.ts:3",
		"ok    orders  "+samples+":4\n"+`      sent to out: key k\x1b, value {"n":3}`, "2 passed, 1 failed")

	save(t, dir, "samples/orders.jsonl", "\xff\xfe1\x00\r\x00\n\x00") // as PowerShell's > writes it
	runHark(t, "test", dir).expect(exitDone, `value {"n":1}`)
	save(t, dir, "samples/orders.jsonl", "1\n{\n")
	runHark(t, "test", dir).expect(exitUsage, samples+":2: encoding this line")
	save(t, dir, "samples/orders.jsonl", "[\n1,\n2\n]\n")
	runHark(t, "test", dir).expect(exitUsage, samples+":1: the file is one JSON value over several lines")
	save(t, dir, "samples/orders.jsonl", "1\r2\r")
	runHark(t, "test", dir).expect(exitUsage, "CR alone")
	save(t, dir, "samples/orders.jsonl", "")
	runHark(t, "test", dir).expect(exitUsage, "no handler was called")
	save(t, dir, "samples/order.jsonl", "1")
	runHark(t, "test", dir).expect(exitUsage, `no listener reads the topic "order"`)
}

func TestOrdersExample(t *testing.T) {
	const third = "order A-1003  116.10 EUR  1 grinder to Zürich with SPRING10\n"
	h := startHark(t, Process{}, "dev", "../../examples/orders")
	h.await("handled=5 dead_lettered=0", 1)
	h.terminate(exitDone, third)
	runHark(t, "test", "../../examples/orders").expect(exitDone, third, "5 passed")
}

func TestDirigibleExample(t *testing.T) {
	h := startHark(t, Process{}, "dev", "../../examples/dirigible")
	h.await("invoice for order A-1002: 71.50 EUR\n", 1)
	h.terminate(exitDone, "invoicing order A-1001\n")
	runHark(t, "test", "../../examples/dirigible").expect(exitDone, `sent to invoices: key A-1001, value {"order":"A-1001","due":"25.80 EUR"}`)
}
