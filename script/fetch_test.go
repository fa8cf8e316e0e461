package script_test

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/script"
)

// serve starts a service, and returns a world whose process.env.API is its URL.
func serve(t *testing.T) (w *world, connections *atomic.Int32) {
	t.Helper()
	mux := http.NewServeMux()
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("X-Reply", "yes")
		w.WriteHeader(http.StatusTeapot)
		fmt.Fprintf(w, "%s %s %s %s %s", r.Method, r.URL.RawQuery, r.Header.Get("Content-Type"), r.Header.Get("X-Token")+r.Referer(), body)
	})
	mux.Handle("/moved", http.RedirectHandler("/echo", http.StatusTemporaryRedirect))
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	mux.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/drop", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	mux.HandleFunc("/huge", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		zipped, _ := gzip.NewWriterLevel(w, gzip.NoCompression)
		defer zipped.Close()
		_, _ = zipped.Write(make([]byte, 33<<20))
	})
	server := httptest.NewUnstartedServer(mux)
	connections = new(atomic.Int32)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	return &world{env: []string{"API=" + server.URL}}, connections
}

func TestFetch(t *testing.T) {
	w, connections := serve(t)
	w.expect(t, w.handler(t, `
		const api = process.env.API;
		let r = await fetch(api + "/moved", { method: "put", headers: { "X-Token": "t" }, body: "é" });
		console.log(r.status, r.statusText, r.ok, r.redirected, r.url === api + "/echo", r.headers.get("x-reply"), await r.clone().text());
		console.log((await r.bytes()).length, await r.text().catch((e) => e.message));
		r = await fetch(new Request(new URL("/echo?a b", api), { method: "POST", body: new URLSearchParams({ k: "v w" }) }));
		console.log(await r.text());
		await fetch(api + "/drop", { method: "POST" }).catch(() => {}); // unlike a send's, this outage is the script's to handle
		r = await fetch(api + "/moved", { redirect: "manual" });
		console.log(r.status, r.headers.get("location"), await Response.json({ a: 1 }).json());`),
		`418 I'm a teapot false true true yes PUT  text/plain;charset=UTF-8 t é
34 the body has already been read
POST a%20b application/x-www-form-urlencoded;charset=UTF-8  k=v+w
307 /echo { a: 1 }`, order("1"))
	if n := connections.Load(); n != 2 {
		t.Errorf("%d connections were made, of which one was dropped", n)
	}
}

func TestHowAFetchFails(t *testing.T) {
	w, _ := serve(t)
	for _, c := range []struct {
		body string
		kind failure.Kind
		text string
	}{
		{`await fetch(api + "/drop?secret")`, failure.Unavailable, "TypeError: fetch from 127.0.0.1:"},
		{`fetch(api + "/drop?secret")`, failure.Unavailable, "EOF (main.ts:1:"},
		{`await fetch(api + "/loop?secret")`, failure.Attempt, "more than 20 times"},
		{`await fetch(api + "/moved", { redirect: "error" })`, failure.Attempt, "was redirected"},
		{`await fetch(api + "/huge", { headers: { "Accept-Encoding": "br" } })`, failure.Attempt, "over 32 MiB"},
		{`await fetch("data:,secret")`, failure.Attempt, "only http and https"},
		{`await fetch("/secret")`, failure.Attempt, "Invalid URL"},
		{`await fetch(api!, { method: "POST", body: {} as any })`, failure.Attempt, "use JSON.stringify"},
		{`await fetch(api + "/hang", { signal: AbortSignal.timeout(5) })`, failure.Attempt, "TimeoutError"},
		{`const c = new AbortController(); setTimeout(() => c.abort(new Error("enough")), 1); await fetch(api + "/hang", { signal: c.signal })`, failure.Attempt, "enough"},
	} {
		err := w.handler(t, "const api = process.env.API;"+c.body).Call(t.Context(), order("1"))
		expectFailure(t, err, c.kind, c.text)
		if strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("the URL is in %v", err)
		}
	}
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestAFetchHasItsCallsContextAndCannotSwallowItsEnd(t *testing.T) {
	type key struct{}
	w, _ := serve(t)
	ctx, cancel := context.WithCancel(context.WithValue(t.Context(), key{}, "traced"))
	defer cancel()
	options := w.options()
	options.Transport = transportFunc(func(r *http.Request) (*http.Response, error) {
		w.note("%v", r.Context().Value(key{}))
		cancel()
		return script.NewTransport().RoundTrip(r)
	})
	s, err := script.Open(t.Context(), mustCompile(t, files{"main.ts": `export const onRecord = () => fetch(process.env.API + "/hang").catch(() => console.log("caught"))`}), options)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	expectFailure(t, s.Handler(script.Input{}).Call(ctx, order("")), failure.Attempt, "waiting for a fetch: context canceled")
	if got := w.output(); got != "traced" {
		t.Errorf("got %q", got)
	}
}

func TestDirigiblesHTTPClient(t *testing.T) {
	w, _ := serve(t)
	h := w.open(t, files{"main.js": `
		const { client } = require("sdk/http"), api = process.env.API;
		exports.onMessage = function () {
			const r = client.post(api + "/echo?a=1", { text: "{}", contentType: "application/json", headers: [{ name: "X-Token", value: "t" }], params: [{ name: "b", value: "&" }] });
			console.log(r.statusCode, r.statusMessage, r.text, r.data.length, r.headers.find((h) => h.name === "X-Reply"));
			console.log(client.put(api + "/echo", { params: { a: "1" } }).text);
			console.log(client.get(api + "/echo", { params: { a: "1" } }).text.trim());
			client.delete(api + "/drop");
		}`}).Handler(script.Input{})
	expectFailure(t, h.Call(t.Context(), order("")), failure.Unavailable, "(main.js:8:")
	const want = `418 I'm a teapot POST a=1&b=%26 application/json t {} 36 { name: 'X-Reply', value: 'yes' }
PUT  application/x-www-form-urlencoded;charset=UTF-8  a=1
GET a=1`
	if got := w.output(); got != want {
		t.Errorf("got\n%s", got)
	}
}
