package script_test

import (
	"strings"
	"testing"

	"github.com/hark/hark/script"
)

// TestGlobals logs what each body returns. Where Node 20 has the function, the
// expected text is what it gives too.
func TestGlobals(t *testing.T) {
	cases := []struct{ body, want string }{
		{`const order = []; await new Promise((end) => {
			setTimeout(end, 30); setTimeout((x) => order.push(x), 0, "first"); setTimeout(() => order.push("second"));
			clearTimeout(+setTimeout(() => order.push("never"))); queueMicrotask(() => order.push("micro"));
		}); return order.join()`, "micro,first,second"},
		{`let n = 0; await new Promise((end) => { const t = setInterval(() => { if (++n === 3) { clearInterval(t); end() } }) }); return n`, "3"},
		{`setTimeout(() => console.log("later"), 1); return "returned"`, "returned\nlater"},
		{`setTimeout(() => console.log("dropped"), 1e9).unref(); return AbortSignal.timeout(1e9).aborted`, "false"},
		{`const c = new AbortController(), any = AbortSignal.any([c.signal]), seen = [];
			any.onabort = (e) => seen.push(e.type); c.abort(); c.abort("again"); return [seen, any.reason.name].join()`, "abort,AbortError"},

		{
			`const u = new URL("../b c?x=1&y=%C3%A9+%ff#h", "HTTPS://user@Bücher.example:443/a/z/"); return [u, u.origin, u.searchParams.get("y")].join(" ")`,
			"https://user@xn--bcher-kva.example/a/b%20c?x=1&y=%C3%A9+%ff#h https://xn--bcher-kva.example é \ufffd",
		},
		{`const u = new URL("http://h/?a=1&a=2"), p = u.searchParams; p.set("a", "&= ~*"); u.port = "81"; const before = u.href;
			u.search = "b=2"; const b = p.get("b"); p.delete("b"); return [before, b, JSON.stringify(u)].join(" ")`, `http://h:81/?a=%26%3D+%7E* 2 "http://h:81/"`},
		{`const p = new URLSearchParams({ b: "1", a: "\ud800" }); p.append("b", "2"); p.sort(); return [p, p.size, p.getAll("b"), [...p.keys()]].join(" ")`, "a=%EF%BF%BD&b=1&b=2 3 1,2 a,b,b"},
		{`return [URL.canParse("/path"), attempt(() => new URL("nope"))].join()`, "false,TypeError"},
		{`const h = new Headers([["B", " 1 "], ["a", "2"], ["b", "3"]]); return [...h, attempt(() => h.set("x", "a\r\nb: c"))].join(";")`, "a,2;b,1, 3;TypeError"},

		{`return new TextEncoder().encode("é\ud800").join()`, "195,169,239,191,189"},
		{`return new TextEncoder().encodeInto("a😀é", new Uint8Array(6))`, "{ read: 3, written: 5 }"},
		{`const d = new TextDecoder(), b = new Uint8Array([0xef, 0xbb, 0xbf, 0xf0, 0x9f, 0x98, 0x80, 0xff]);
			return d.decode(b.subarray(0, 5), { stream: true }) + "|" + d.decode(b.subarray(5))`, "|😀\ufffd"},
		{`return [new TextDecoder("latin1").decode(new Uint8Array([0xe9]).buffer), new TextDecoder("utf-16le").decode(new Uint16Array([0xe9])),
			attempt(() => new TextDecoder("utf-8", { fatal: true }).decode(new Uint8Array([0xc3]))), attempt(() => new TextDecoder("x"))].join()`, "é,é,TypeError,RangeError"},
		{
			`return [btoa("é\0"), atob(" 6Q "), atob(btoa("x".repeat(70000))).length, attempt(() => btoa("€")), attempt(() => atob("a"))].join()`,
			"6QA=,é,70000,InvalidCharacterError,InvalidCharacterError",
		},

		{
			`const a = { at: new Date(0), map: new Map([[1n, new Set([/x/g])]]), bytes: new Uint8Array([1, 2]).subarray(1) }; a.self = a;
			const b = structuredClone(a); a.bytes[0] = 9; a.map.clear(); return [b.self === b, b.at, b.map, b.bytes]`,
			"[ true, 1970-01-01T00:00:00.000Z, Map(1) { 1n => Set(1) { /x/g } }, Uint8Array(1) [ 2 ] ]",
		},
		{`const e = structuredClone(new RangeError("r", { cause: 1 })); return [e.name, e.cause, attempt(() => structuredClone({ f() {} }))].join()`, "RangeError,1,DataCloneError"},
		{`return JSON.stringify([2n ** 64n]) + JSON.stringify({ a: 1n, b: 2n }, (k, v) => k === "a" ? typeof v : v)`, `[18446744073709551616]{"a":"bigint","b":2}`},

		{
			`return [JSON.parse("[9007199254740993]"), JSON.parse("null"), JSON.parse(7), JSON.parse("[1]", (k, v) => k ? v + 1 : v), attempt(() => JSON.parse("{"))]`,
			"[ [ 9007199254740992 ], null, 7, [ 2 ], 'SyntaxError' ]",
		},

		{`const id = crypto.randomUUID(); return /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(id) && id !== crypto.randomUUID()`, "true"},
		{`return crypto.getRandomValues(new Uint32Array(8)).subarray(4).some(Boolean)`, "true"},
		{`return new Uint8Array(await crypto.subtle.digest("SHA-1", new TextEncoder().encode("abc"))).toHex()`, "a9993e364706816aba3e25717850c26c9cd0d89d"},
		{
			`const bytes = (s) => new TextEncoder().encode(s), data = bytes("what do ya want for nothing?");
			const key = await crypto.subtle.importKey("raw", bytes("Jefe"), { name: "HMAC", hash: "SHA-256" }, false, ["sign", "verify"]);
			const mac = await crypto.subtle.sign("HMAC", key, data);
			return [new Uint8Array(mac).toHex().slice(0, 16), await crypto.subtle.verify("HMAC", key, mac, data), await crypto.subtle.verify("HMAC", key, mac.slice(1), data)].join()`,
			"5bdcc146bf60754e,true,false",
		},

		{`return [(1).toLocaleString(), attempt(() => new Date().toLocaleDateString("de", { timeZone: "UTC" }))].join()`, "1,TypeError"},
		{`return [process.env.NODE_ENV, process.env.URL, process.env.MISSING].join()`, "staging,a=b,"},
		{`console.log("%s has %d%% of %j", "é", "5", [1], "it's", ["it's", -0]); return "100%s"`, `é has 5% of [1] it's [ 'it\'s', -0 ]` + "\n100%s"},
		{`const a = new (class Order { f() {} })(); a.a = a; a["b c"] = a.f; return a`, "Order { a: [Circular], 'b c': [Function: f] }"},
	}
	var source strings.Builder
	source.WriteString(`const attempt = (f) => { try { return f() } catch (e) { return e.name } }; const cases = [`)
	for _, c := range cases {
		source.WriteString("async () => {" + c.body + "},\n")
	}
	source.WriteString(`]; export async function onRecord({ offset }) { console.log(await cases[offset]()) }`)
	w := &world{env: []string{"NODE_ENV=staging", "URL=a=b"}}
	h := w.open(t, files{"main.js": source.String()}).Handler(script.Input{})
	for i, c := range cases {
		w.expect(t, h, c.want, record{Offset: int64(i)})
	}
}

func TestDirigiblesModules(t *testing.T) {
	w := &world{env: []string{"HOME=/home"}}
	err := script.Run(t.Context(), mustCompile(t, files{
		"main.ts": `
			import { Consumer, producer } from "@aerokit/sdk/kafka";
			import { logging } from "sdk/log";
			import { configurations, env } from "sdk/core";
			import "shop/old";
			Consumer.topic("orders", { "group.id": "g" }).startListening("/shop/on-order.ts", 1000);
			try { Consumer.topic("orders", "{}").stopListening() } catch (e: any) { console.log(e.message) }
			producer.topic("out", { acks: 1 }).send("k", "v");
			producer.close();
			logging.getLogger("shop").warn("{} of {}", 1, [2], "more");
			await new Promise((r) => setTimeout(r, 1));
			console.log(configurations.get("known"), configurations.get("HOME"), configurations.get("other", "default"), env.get("toString"));`,
		"shop/old.js": `require("kafka/consumer").topic("old").startListening("h"); require("kafka/producer").close({ a: 1 })`,
	}), w.options())
	const want = `start old h 0s 
close {"a":1}
start orders /shop/on-order.ts 1s {"group.id":"g"}
cannot stop orders {}
send with {"acks":1}
close 
level=WARN msg="1 of [ 2 ] more" logger=shop
configured /home default undefined`
	if got := w.output(); err != nil || got != want {
		t.Errorf("got %v\n%s", err, got)
	}
}
