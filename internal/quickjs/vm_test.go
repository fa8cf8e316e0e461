package quickjs_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hark/hark/internal/quickjs"
	"github.com/hark/hark/internal/tape"
)

func load(tb testing.TB, source string) (*quickjs.VM, quickjs.Function) {
	tb.Helper()
	return loadWithin(tb, 16<<20, source)
}

func loadWithin(tb testing.TB, limit int, source string) (*quickjs.VM, quickjs.Function) {
	tb.Helper()
	code, err := quickjs.Compile("test.js", `"use strict";(`+source+")")
	if err != nil {
		tb.Fatal(err)
	}
	vm := quickjs.New(limit)
	tb.Cleanup(vm.Close)
	f, err := vm.Load(code)
	if err != nil {
		tb.Fatal(err)
	}
	return vm, f
}

// turn calls f with a JSON value from the tape, and then its text.
func turn(vm *quickjs.VM, f quickjs.Function, text string, more ...any) error {
	defer vm.End()
	if err := vm.Tape.AddJSON([]byte(text)); err != nil {
		return err
	}
	return vm.Call(f, append([]any{quickjs.Node(0), text}, more...)...)
}

// differential does the same to a value from the tape and to JSON.parse's, and
// compares what each step returns. It looks at all that it kept a turn later.
const differential = `(() => {
	const symbol = Symbol(), weak = new WeakMap();
	class Stamp extends class { constructor(o) { return o } } { #mark = 1; static has(o) { return #mark in o } }
	const steps = [
		(o, k) => o[k], (o, k) => o[k] === o[k], (o, k) => k in o, (o, k) => Object.hasOwn(o, k), o => o[symbol],
		(o, k) => Object.getOwnPropertyDescriptor(o, k), (o, k) => Object.create(o)[k],
		o => Object.keys(o), o => Reflect.ownKeys(o), o => Object.entries(o), o => ({ ...o }), o => Object.assign({}, o),
		o => { const keys = []; for (const k in o) keys.push(k); return keys },
		(o, k) => { const { [k]: _, ...rest } = o; return rest },
		(o, k) => { for (let i = 0; i < 40; i++) o[k]; return 0 },
		o => JSON.stringify(o), o => String(o), o => [Array.isArray(o), Object.getPrototypeOf(o) === Object.prototype, Object.isFrozen(o)],
		(o, k) => o[k] = 7, (o, k) => delete o[k], (o, k) => { const child = Object.create(o); child[k] = 1; return child },
		(o, k) => Reflect.set({}, k, 8, o), (o, k) => Object.defineProperty(o, k, { enumerable: false }), o => o.push(1),
		o => Object.freeze(o), o => Object.preventExtensions(o), o => Object.setPrototypeOf(o, null), o => Object.setPrototypeOf(o, o),
		o => { const had = weak.has(o); weak.set(o, 1); return had }, o => Stamp.has(o) || !new Stamp(o),
	];
	const show = v => v === null || typeof v !== "object" ? typeof v + ":" + (Object.is(v, -0) ? "-0" : String(v))
		: Reflect.ownKeys(v).map(k => k + "=" + show(v[k])).join() + Array.isArray(v) + Object.isExtensible(v);
	const run = (root, plan, kept) => {
		let o = root;
		return plan.map(([step, key]) => {
			if (step === -1) { if (Object.hasOwn(o, key) && typeof o[key] === "object" && o[key]) o = o[key]; return 0 }
			if (step === -2) { kept.push(o); return 0 }
			if (step === -3) { o = root; return 0 }
			try { const result = steps[step % steps.length](o, key); return typeof result === "object" && step % 2 ? show(result) : typeof result === "object" ? 0 : show(result) }
			catch (e) { return e.name }
		}).join("\n");
	};
	let keptLazy = [], keptPlain = [];
	const same = (got, want) => { if (got !== want) throw new Error("got\n" + got + "\nwant\n" + want) };
	return (lazy, text, plan, quick, parse) => {
		if (parse) lazy = parse(text);
		const before = [keptLazy, keptPlain];
		keptLazy = [], keptPlain = [];
		same(show(before[0]), show(before[1]));
		const plain = JSON.parse(text);
		same(run(lazy, plan, keptLazy), run(plain, plan, keptPlain));
		const written = quick(lazy);
		if (written !== undefined) same(written, JSON.stringify(plain));
	};
})()`

var keys = []string{"a", "b", "", "0", "7", "4294967294", "length", "toString", "__proto__", "é", "Ã©", "键"}

func jsonValues(depth int) *rapid.Generator[string] {
	scalars := rapid.SampledFrom([]string{
		`null`, `true`, `-0`, `12`, `-3000000000`, `1.5e3`, `1e999`, `""`, `"x"`, `"é😀\ud800\u0000"`, `"` + strings.Repeat("long", 20) + `"`,
	})
	if depth == 0 {
		return scalars
	}
	arrays := rapid.Map(rapid.SliceOfN(jsonValues(depth-1), 0, 3), func(items []string) string { return "[" + strings.Join(items, ",") + "]" })
	return rapid.OneOf(scalars, arrays, jsonObjects(depth))
}

func jsonObjects(depth int) *rapid.Generator[string] {
	values := jsonValues(depth - 1)
	member := rapid.Custom(func(t *rapid.T) string {
		return `"` + rapid.SampledFrom(keys).Draw(t, "key") + `":` + values.Draw(t, "value")
	})
	return rapid.Map(rapid.SliceOfN(member, 0, 6), func(members []string) string { return "{" + strings.Join(members, ",") + "}" })
}

func TestValuesFromTheTapeActLikeParsedOnes(t *testing.T) {
	vm, f := load(t, differential)
	objects := jsonObjects(3)
	step := rapid.Custom(func(t *rapid.T) any {
		return []any{rapid.OneOf(rapid.IntRange(-3, -1), rapid.IntRange(0, 29), rapid.IntRange(31, 61)).Draw(t, "step"), rapid.SampledFrom(keys).Draw(t, "key")}
	})
	rapid.Check(t, func(t *rapid.T) {
		for range 5 {
			parse := rapid.SampledFrom([]any{nil, quickjs.Parse{}}).Draw(t, "parse")
			if err := turn(vm, f, objects.Draw(t, "json"), rapid.SliceOfN(step, 1, 12).Draw(t, "plan"), quickjs.Stringify{}, parse); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestStringifyAgreesWithTheEngine(t *testing.T) {
	vm, f := load(t, `(lazy, text, quick) => {
		const [got, want] = [quick(lazy), JSON.stringify(JSON.parse(text))];
		if (got !== undefined && got !== want) throw new Error(got + " is not " + want);
	}`)
	values := jsonValues(3)
	rapid.Check(t, func(t *rapid.T) {
		if err := turn(vm, f, values.Draw(t, "json"), quickjs.Stringify{}); err != nil {
			t.Fatal(err)
		}
	})

	vm, f = load(t, `quick => {
		const cycle = {}, deleted = { a: 1, b: 2 }, trap = () => { throw new Error("ran") };
		cycle.a = cycle.b = cycle; delete deleted.a;
		const plain = [deleted, { u: undefined, [Symbol()]: 1, a: [] }, Object.defineProperty({}, "hidden", { value: 1 }),
			[-0, 1e21, 1.5e-7, 1e-10, 123456789012345680000, 0.1], "x".repeat(600) + "é\n".repeat(600), { "键": true }];
		const others = [cycle, [, 1], Object.assign([1], { length: 2 }), [undefined], [NaN], [1n], [new Date()], new Map(), { f() {} }, "\ud800",
			{ get a() { trap() } }, { toJSON: trap }, Object.create({ toJSON: trap }), new Proxy({}, { ownKeys: trap }), { b: 1, 1: 1 }, Object.freeze([1]),
			Array(1e5).fill("x".repeat(1e6))];
		for (const v of plain) if (quick(v) !== JSON.stringify(v)) throw new Error(quick(v) + " is not " + JSON.stringify(v));
		for (const v of others) if (quick(v) !== undefined) throw new Error("it wrote " + quick(v));
		Array.prototype.toJSON = trap;
		if (quick([]) !== undefined) throw new Error("it ignored Array.prototype.toJSON");
	}`)
	if err := vm.Call(f, quickjs.Stringify{}); err != nil {
		t.Error(err)
	}
}

func TestParseLeavesTheRestToTheEngine(t *testing.T) {
	vm, f := load(t, `(_, __, parse) => {
		for (const text of ["", "{", "[1,]", "[9007199254740992]", "1".repeat(30), '"\ud800"', "\ufeff1", 7, undefined]) {
			if (parse(text) !== undefined) throw new Error("it read " + text);
		}
		const text = JSON.stringify({ a: "é".repeat(100000) });
		let count = 0;
		while (count < 100 && parse(text)?.a.length === 100000) count++;
		if (count !== 5) throw new Error("one turn put " + count + " texts on the tape");
	}`)
	for range 2 {
		if err := turn(vm, f, "0", quickjs.Parse{}); err != nil {
			t.Error(err)
		}
	}
}

func TestRecordsBytesAndBigIntegers(t *testing.T) {
	vm, f := load(t, `(r, report) => report(Object.entries(r).map(([k, v]) => k + " " + typeof v + " " + v).join(), r.raw === r.raw && r.raw instanceof Uint8Array)`)
	record := vm.Tape.OpenRecord(&tape.Fields{Names: []string{"safe", "unsafe", "huge", "raw", "__proto__"}})
	vm.Tape.AddInt(-(1<<53 - 1))
	vm.Tape.AddInt(1<<53 + 1)
	vm.Tape.AddBytes(tape.BigInt, []byte("123456789012345678901234567890"))
	vm.Tape.AddBytes(tape.Bytes, []byte{0, 255})
	vm.Tape.AddFloat(0.5)
	vm.Tape.CloseRecord(record)
	var got quickjs.Args
	if err := vm.Call(f, quickjs.Node(record), quickjs.HostFunc(func(a quickjs.Args) (any, error) { got = a; return nil, nil })); err != nil {
		t.Fatal(err)
	}
	const want = "safe number -9007199254740991,unsafe bigint 9007199254740993,huge bigint 123456789012345678901234567890,raw object 0,255,__proto__ number 0.5"
	if got.String(0) != want || !got.Bool(1) {
		t.Errorf("got %s, %v", got.String(0), got.Bool(1))
	}
}

func TestValuesAtTheLimits(t *testing.T) {
	vm, f := load(t, `v => { globalThis.kept = v; if (v.n) v.n + 1n }`)
	if err := turn(vm, f, strings.Repeat(`[{"a":`, 5000)+"1"+strings.Repeat("}]", 5000)); err != nil || vm.Halted() != nil {
		t.Errorf("deep: %v, %v", err, vm.Halted())
	}
	if err := turn(vm, f, `{"n":`+strings.Repeat("9", 1e6)+"}"); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("a million digits: %v", err)
	}
}

func TestGoValuesCrossBothWays(t *testing.T) {
	vm, f := load(t, `(o, report) => report(o.list, "\ud800" + "é".repeat(2), o.bytes.subarray(1), "")`)
	var got quickjs.Args
	err := vm.Call(f, map[string]any{"list": []any{nil, true, 3, 0.5, "é"}, "bytes": []byte{1, 2}},
		quickjs.HostFunc(func(a quickjs.Args) (any, error) { got = a; return nil, nil }))
	want := quickjs.Args{quickjs.Args{nil, true, 3.0, 0.5, []byte("é")}, []byte("\ufffdéé"), []byte{2}, []byte{}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestTheHeapDoesNotGrowWithTurns(t *testing.T) {
	vm, f := load(t, `(() => { let kept; return (v, _, i) => {
		if (i % 2) kept = v.list[0];
		if (i % 3) JSON.stringify(v);
		if (i % 5 === 0) { v.self = v; Promise.reject(v) }
		if (i % 7 === 0) throw new Error(v.text);
	} })()`)
	run := func() int {
		for i := range 1000 {
			text := fmt.Sprintf(`{"list":[{"key%d":{}}],"text":"%080d"}`, i, i)
			if err := turn(vm, f, text, i); (err != nil) != (i%7 == 0) {
				t.Fatal(i, err)
			}
		}
		return vm.Allocated()
	}
	if before, after := run(), max(run(), run()); after > before*3/2 {
		t.Errorf("the heap grew from %d to %d bytes", before, after)
	}
}

func TestRunawayCodeHaltsTheVM(t *testing.T) {
	for source, want := range map[string]string{
		`for (;;) try { for (;;); } catch {}`:                             "still running",
		`for (;;) (async () => { for (;;); })()`:                          "still running",
		`const spin = () => Promise.resolve().then(spin); spin()`:         "still running",
		`/(a+)+$/.test("a".repeat(60) + "b")`:                             "still running",
		`const a = []; for (;;) try { a.push({ a: [1] }) } catch {}`:      "2 MiB",
		`try { new Uint8Array(1e9) } catch {}`:                            "2 MiB",
		`Array(1e9).fill("x".repeat(100)).join()`:                         "2 MiB",
		`for (let s = "x"; ; s += s) s.indexOf("y")`:                      "2 MiB",
		`const m = new Map(); for (let i = 0; ; i++) m.set("key" + i, i)`: "2 MiB",
		`JSON.parse("[" + "{},".repeat(1e5) + "1]")`:                      "2 MiB",
		`host()`: "panic in a function",
	} {
		vm, f := loadWithin(t, 2<<20, "host => {"+source+"}")
		ctx, cancel := context.WithCancel(t.Context())
		if want == "still running" {
			cancel()
		}
		vm.Begin(ctx)
		err := errors.Join(vm.Call(f, quickjs.HostFunc(func(quickjs.Args) (any, error) { panic("oops") })), vm.RunJobs())
		if err == nil || !strings.Contains(err.Error(), want) || vm.Halted() == nil {
			t.Errorf("%s: got %v", source, err)
		}
		vm.End()
		cancel()
	}
}
