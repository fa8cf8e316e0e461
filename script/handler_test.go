package script_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/format"
	"github.com/hark/hark/script"
)

func TestARecordIsPlainData(t *testing.T) {
	w := new(world)
	h := w.handler(t, `
		console.log(record);
		console.log(JSON.stringify(structuredClone({ ...record.value })), ({} as any).admin);
		console.log(JSON.stringify((globalThis as any).previous?.value));
		Object.assign(globalThis, { previous: record });`)
	const value = `{"id":9007199254740993,"__proto__":{"admin":true},"lines":[{"n":1.5}]}`
	first := order("\x00\x00\x00\x00\x03" + value)
	first.Headers = []hark.Header{{Key: "a", Value: []byte("é")}, {Key: "a", Value: []byte{0xff}}, {Key: "b"}}
	w.expect(t, h, `{ topic: 'orders', partition: 2, offset: 7, timestamp: 1700000000123, key: 'k', `+
		`value: { id: 9007199254740993n, __proto__: { admin: true }, lines: [ { n: 1.5 } ] }, `+
		`headers: [ { name: 'a', value: 'é' }, { name: 'a', value: Uint8Array(1) [ 255 ] }, { name: 'b', value: null } ], `+
		`schema: { name: '', id: 3 }, attempt: 1, replayed: false }`+"\n"+value+" undefined\nundefined", first)
	w.expect(t, h, `{ topic: 'orders', partition: 0, offset: 0, timestamp: 0, key: null, value: null, headers: [], schema: null, attempt: 2, replayed: true }`+
		"\n{} undefined\n"+value, record{Topic: "orders", Timestamp: time.UnixMilli(0), Tombstone: true, Attempt: 2, Replayed: true})
}

func TestUndecodableRecords(t *testing.T) {
	w := new(world)
	h := w.handler(t, `console.log(record.value ? record.key : "unread")`)
	expectFailure(t, h.Call(t.Context(), order("{")), failure.Undecodable, "decoding the value at offset 7")

	binaryKey := order("false")
	binaryKey.Key = []byte{0xff}
	w.expect(t, h, "unread", binaryKey)
	binaryKey.Value = []byte("true")
	expectFailure(t, h.Call(t.Context(), binaryKey), failure.Undecodable, "decoding the key at offset 7: it is not UTF-8")
}

func TestOnBatch(t *testing.T) {
	w := new(world)
	s := w.open(t, files{"main.ts": `
		export function onBatch(records: any[]) { console.log(Array.isArray(records), records.map((r) => r.value.n.toFixed()).join()) }
		export function onError(text: string) { console.log("onError") }`})
	h := s.Handler(script.Input{Value: format.JSON})
	binaryKey := order(`{"n":2}`)
	binaryKey.Key = []byte{0xff}
	w.expect(t, h, "true 1,2", order(`{"n":1}`), binaryKey)

	// A failed batch uses no attempt, unless it is a batch of one.
	expectFailure(t, h.Call(t.Context(), order(`{"n":1}`), order(`{}`)), failure.Attempt, "TypeError")
	expectFailure(t, h.Call(t.Context(), order(`{}`)), failure.Attempt, "TypeError")
	if got := w.output(); got != "onError" || !s.Batch() {
		t.Errorf("got %q", got)
	}
}

func TestOnMessage(t *testing.T) {
	w := new(world)
	s := w.open(t, files{"main.js": `exports.show = function (text) { last = text; console.log(last) }; exports.onMessage = function (text) { this.show(text) }`})
	r, tombstone := order(`"é"`), record{Topic: "t", Timestamp: time.UnixMilli(5), Tombstone: true, LogAppendTime: true}
	r.Headers = []hark.Header{{Key: "h", Value: []byte("v")}}
	w.expect(t, s.Handler(script.Input{}), `{"topic":"orders","partition":2,"offset":7,"timestamp":1700000000123,"timestampType":"CREATE_TIME",`+
		`"serializedKeySize":1,"serializedValueSize":4,"key":"k","value":"\"é\"","headers":{"headers":[{"key":"h","value":"v"}]}}`+"\n"+
		`{"topic":"t","partition":0,"offset":0,"timestamp":5,"timestampType":"LOG_APPEND_TIME","serializedKeySize":-1,"serializedValueSize":-1,"headers":{"headers":[]}}`,
		r, tombstone)
	bare := s.Handler(script.Input{BareMessage: true})
	w.expect(t, bare, "\"é\"\nnull", r, tombstone)
	expectFailure(t, bare.Call(t.Context(), order("\xff")), failure.Undecodable, "not UTF-8")
}

func TestHowACallFails(t *testing.T) {
	for _, c := range []struct {
		body string
		kind failure.Kind
		text string
	}{
		{`throw new RangeError("too big")`, failure.Attempt, "RangeError: too big (main.ts:1:"},
		{`throw { code: 7 }`, failure.Attempt, "{ code: 7 }"},
		{`throw undefined`, failure.Attempt, "undefined"},
		{`throw new Proxy({}, { getPrototypeOf() { throw 1 }, get() { throw 1 } })`, failure.Attempt, "cannot be described"},
		{`throw new (class Bad extends PermanentError {})("no")`, failure.Permanent, "PermanentError: no"},
		{`throw new Error("billing", { cause: new UnavailableError("away") })`, failure.Unavailable, "billing: away"},
		{`Promise.reject(new Error("unhandled"))`, failure.Attempt, "unhandled"},
		{`setInterval(() => {}, 1); Promise.reject(new Error("unhandled"))`, failure.Attempt, "unhandled"},
		{`setTimeout(() => { throw new Error("late") }, 1)`, failure.Attempt, "late"},
		{`queueMicrotask(() => { throw new Error("soon") })`, failure.Attempt, "soon"},
		{`setInterval(() => {}, 1); throw new Error("before clearInterval")`, failure.Attempt, "before clearInterval"},
		{`await new Promise(() => {})`, failure.Attempt, "can never settle"},
		{`const f = (): number => f() + 1; f()`, failure.Attempt, "stack overflow"},
		{`try { new Uint8Array(1e9) } catch {}`, failure.Attempt, "more than 256 MiB"},
		{`send("t", { key: "k" } as any)`, failure.Attempt, "send needs a value"},
		{`send("t", { value: 1, header: {} } as any)`, failure.Attempt, `send does not know "header"`},
		{`send("t", { value: 1.5 }, { value: "int" })`, failure.Attempt, "encoding a value for t: the format int takes a whole number"},
		{`send("t", { value: 1 }, { value: "protobuf" as any })`, failure.Attempt, "protobuf is not supported"},
	} {
		t.Run(c.text, func(t *testing.T) {
			w := new(world)
			h := w.handler(t, `if (!record.value) return console.log("well"); `+c.body)
			expectFailure(t, h.Call(t.Context(), order("true")), c.kind, c.text)
			w.expect(t, h, "well", order("false"))
		})
	}
}

func TestAnotherKindOfPromiseCanFailACall(t *testing.T) {
	s := new(world).open(t, files{"main.js": `exports.onRecord = () => ({ then(_, reject) { setTimeout(reject, 1, new Error("thenable")) } })`})
	expectFailure(t, s.Handler(script.Input{}).Call(t.Context(), order("")), failure.Attempt, "thenable")
}

func TestRetryAfter(t *testing.T) {
	err := new(world).handler(t, `throw new UnavailableError("away", { retryAfter: 1500 })`).Call(t.Context(), order("1"))
	if _, wait := failure.Classify(err); wait != 1500*time.Millisecond {
		t.Errorf("got %v, %v", wait, err)
	}
}

func TestStackTracesPointAtTheSource(t *testing.T) {
	w := new(world)
	s := w.open(t, files{
		"main.ts":      "import { check } from './lib/check';\ninterface Unused {\n}\nexport function onRecord(): void {\n  try { check(1) } catch (e: any) { console.log(e.stack) }\n  [2].forEach(check);\n}",
		"lib/check.ts": "type N = number;\n\nexport function check(n: N): void {\n  throw new Error('é' + n);\n}",
	})
	err := s.Handler(script.Input{}).Call(t.Context(), order(""))
	expectFailure(t, err, failure.Attempt, "Error: é2 (lib/check.ts:4:")
	for trace, caller := range map[string]string{failure.Stack(err): "main.ts:6:", w.output(): "main.ts:5:"} {
		if lines := strings.Split(trace, "\n"); len(lines) != 2 || !strings.Contains(lines[0], "at check (lib/check.ts:4:") || !strings.Contains(lines[1], "at onRecord ("+caller) {
			t.Errorf("got\n%s", trace)
		}
	}
}

func TestATimeoutStopsTheCallAndItsInstance(t *testing.T) {
	for _, stall := range []string{`for (;;);`, `await new Promise((r) => setTimeout(r, 1e9))`, `try { consumer.topic("slow").stopListening() } catch {}`} {
		w := new(world)
		h := w.open(t, files{"main.ts": `
			import { consumer } from "sdk/kafka";
			let calls = 0;
			export async function onRecord(r: any) { calls++; if (r.value) { ` + stall + ` } console.log("call", calls) }
			export function onError(text: string) { console.log("onError", text.includes("deadline exceeded"), calls) }`}).Handler(script.Input{})
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		expectFailure(t, h.Call(ctx, order("stall")), failure.Attempt, "the script was still")
		cancel()
		w.expect(t, h, "onError true 0\ncall 1", order(""))
	}
}

func TestOnErrorRunsOnlyForAttempts(t *testing.T) {
	w := new(world)
	h := w.open(t, files{"main.ts": `
		import { UnavailableError } from "hark";
		export function onRecord(r: any) { if (r.value === "loop") for (;;); throw r.value === "away" ? new UnavailableError("away") : new Error(r.value) }
		export async function onError(text: string) { await null; console.log(text); throw new Error("worse") }`}).Handler(script.Input{})
	expectFailure(t, h.Call(t.Context(), order("away")), failure.Unavailable, "away")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := h.Call(cancelled, order("loop")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	expectFailure(t, h.Call(t.Context(), order("bad")), failure.Attempt, "bad")
	if got := w.output(); !strings.HasPrefix(got, "bad\n"+`level=WARN msg="onError failed" script=main.ts error="Error: worse`) {
		t.Errorf("got %s", got)
	}
}

func TestWhatIsSent(t *testing.T) {
	w := new(world)
	w.expect(t, w.handler(t, `
		send("a", { key: "é", value: { n: record.value, raw: new Uint8Array([255]), nan: NaN }, headers: { x: "1", y: new Uint8Array([255]), z: null, no: undefined } });
		send("b", { value: null, headers: [{ name: "x", value: "" }], partition: 3, timestamp: 5 });
		await send("c", { key: record.value, value: "text" }, { key: "long", value: "json" });`), "", order("9007199254740993"))
	three := int32(3)
	want := []hark.Message{
		{Topic: "a", Key: []byte("é"), Value: []byte(`{"n":9007199254740993,"raw":"/w==","nan":"NaN"}`), Headers: []hark.Header{{Key: "x", Value: []byte("1")}, {Key: "y", Value: []byte{255}}, {Key: "z"}}},
		{Topic: "b", Headers: []hark.Header{{Key: "x", Value: []byte{}}}, Partition: &three, Timestamp: time.UnixMilli(5)},
		{Topic: "c", Key: []byte{0, 0x20, 0, 0, 0, 0, 0, 1}, Value: []byte(`"text"`)},
	}
	if !reflect.DeepEqual(w.sent, want) {
		t.Errorf("got  %+v\nwant %+v", w.sent, want)
	}
}

func TestACallWaitsForItsSends(t *testing.T) {
	for _, c := range []struct {
		body    string
		outcome error
		kind    failure.Kind
		text    string
	}{
		{`send("t", { value: 1 })`, nil, 0, ""},
		{`send("t", { value: 1 })`, errors.New("too large"), failure.Attempt, "Error: too large"},
		{`send("t", { value: 1 })`, hark.Unavailable(errors.New("no broker"), 0), failure.Unavailable, "no broker"},
		{`await send("t", { value: 1 }).catch(() => {})`, hark.Unavailable(errors.New("caught"), 0), failure.Unavailable, "caught"},
		{`await Promise.race([send("t", { value: 1 }), null])`, hark.Unavailable(errors.New("outrun"), 0), failure.Unavailable, "outrun"},
		{`try { await send("t", { value: 1 }) } catch { throw new Error("own") }`, hark.Unavailable(errors.New("hidden"), 0), failure.Unavailable, "hidden"},
		{`send("t", { value: 1 }); throw new Error("meanwhile")`, nil, failure.Attempt, "meanwhile"},
		{`const sent = send("t", { value: 1 }); await new Promise((r) => setTimeout(r, 5)); await sent.catch(() => {})`, errors.New("handled"), 0, ""},
	} {
		w := new(world)
		w.acknowledge = func(_ hark.Message, done func(error)) {
			time.AfterFunc(time.Millisecond, func() {
				w.note("acknowledged")
				done(c.outcome)
			})
		}
		err := w.handler(t, c.body).Call(t.Context(), order("1"))
		if w.output() != "acknowledged" {
			t.Errorf("%s: returned before the acknowledgement", c.body)
		}
		if c.text != "" {
			expectFailure(t, err, c.kind, c.text)
		} else if err != nil {
			t.Errorf("%s: %v", c.body, err)
		}
	}
}
