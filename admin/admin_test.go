package admin_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/admin"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/control"
	"github.com/hark/hark/status"
)

const token = "test-token"

var quiet = slog.New(slog.DiscardHandler)

// A process serves a listener "a/b" that fails on every record of "orders".
type process struct {
	*harktest.Broker
	t      *testing.T
	rt     *hark.Runtime
	server *admin.Server
}

func start(t *testing.T, broker *harktest.Broker, gate <-chan struct{}, o admin.Options) *process {
	p := &process{Broker: broker, t: t, rt: hark.NewRuntime(broker.Config(), hark.Options{Logger: quiet, Gate: gate})}
	t.Cleanup(func() {
		hurry, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), time.Second)
		defer cancel()
		_ = p.rt.Shutdown(hurry) // a test may have closed the broker
	})
	err := p.rt.Start(hark.Listener{
		Name: "a/b", Group: "g", Topics: []string{"orders"}, DeadLetter: "dlq", RetryDelay: time.Hour,
		Handler: hark.Handle(func(_ context.Context, r hark.Record[[]byte]) error { return errors.New("no: " + string(r.Value)) }),
	})
	if o.Token, o.Logger = token, quiet; err == nil {
		p.server, err = admin.Listen("127.0.0.1:0", p.rt, o)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.server.Close() })
	return p
}

func newBroker(t *testing.T) *harktest.Broker {
	broker := harktest.NewBroker(t)
	if err := errors.Join(broker.CreateTopic("orders", 1), broker.CreateTopic("dlq", 1)); err != nil {
		t.Fatal(err)
	}
	return broker
}

func (p *process) await(what string, holds func(status.Listener) bool) {
	p.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(p.rt.Status().Listeners[0]); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("waiting for %s: %+v", what, p.rt.Status())
		}
	}
}

// hold produces a record, and waits until it has failed.
func (p *process) hold(m hark.Message) {
	p.t.Helper()
	m.Topic = "orders"
	failures := p.rt.Status().Listeners[0].Totals.Failures
	if err := p.Produce(p.t.Context(), m); err != nil {
		p.t.Fatal(err)
	}
	p.await("a failure", func(l status.Listener) bool { return l.Totals.Failures > failures })
}

// request takes "METHOD /path".
func (p *process) request(authorization, route, body string) (int, string) {
	p.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	r, _ := http.NewRequestWithContext(p.t.Context(), method, "http://"+p.server.Addr()+path, strings.NewReader(body))
	r.Header.Set("Authorization", authorization)
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func (p *process) expect(route, body string, code int, text string) string {
	p.t.Helper()
	gotCode, got := p.request("Bearer "+token, route, body)
	if gotCode != code || !strings.Contains(got, text) {
		p.t.Errorf("%s gave %d %.300s, want %d with %q", route, gotCode, got, code, text)
	}
	return got
}

func TestProbesFailOnlyWhereARestartOrPatienceWouldHelp(t *testing.T) {
	t.Parallel()
	gate := make(chan struct{})
	p := start(t, newBroker(t), gate, admin.Options{})
	p.expect("GET /internal/isAlive", "", 200, "")
	p.expect("GET /internal/isReady", "", 503, "")
	close(gate)
	p.hold(hark.Message{})
	p.expect("GET /internal/isReady", "", 200, "")
	p.expect("GET /metrics", "", 200, `hark_held_records{group="g",listener="a/b",partition="0",topic="orders"} 1`)

	p.Close()
	p.await("the outage", func(l status.Listener) bool { return l.Problem != "" })
	p.expect("GET /internal/isAlive", "", 200, "")
	p.expect("GET /internal/isReady", "", 200, "")
	p.expect("GET /internal/metrics", "", 200, `hark_listener_problem{group="g",listener="a/b"} 1`)
}

func TestWithoutTheTokenNothingIsShownOrDone(t *testing.T) {
	t.Parallel()
	p := start(t, newBroker(t), nil, admin.Options{Produce: func(context.Context, string, string, string) error { return nil }})
	p.hold(hark.Message{Value: []byte("confidential")})
	p.expect("GET /api/status", "", 200, "confidential")
	for _, authorization := range []string{"", "Bearer", "Bearer wrong", "Basic " + token, token} {
		for route := range strings.FieldsSeq("status held pause resume retry skip replay start stop send close-producer produce unknown ?token=" + token) {
			for _, method := range []string{"GET", "POST", "OPTIONS"} {
				if code, _ := p.request(authorization, method+" /api/"+route, `{"listener":"a/b"}`); code != 401 {
					t.Errorf("%s %s with %q gave %d", method, route, authorization, code)
				}
			}
		}
	}
	for _, page := range []string{"/", "/main.js", "/metrics", "/internal/isReady"} {
		if code, text := p.request("", "GET "+page, ""); code != 200 || strings.Contains(text, "confidential") || strings.Contains(text, token) {
			t.Errorf("%s gave %d %s", page, code, text)
		}
	}
	if state := p.rt.Status().Listeners[0].State; state != status.Running {
		t.Errorf("the listener is %s", state)
	}
}

func TestSteering(t *testing.T) {
	t.Parallel()
	p := start(t, newBroker(t), nil, admin.Options{})
	p.hold(hark.Message{Value: []byte("v")})
	p.expect("GET /api/status?errors=1", "", 200, `"error":"no: v"`)
	p.expect("GET /api/status?errors=0", "", 200, `"error":""`)
	p.expect("GET /api/status?errors=-1", "", 400, "a count")
	const target = `{"listener":"a/b"}`
	p.expect("POST /api/pause", target, 200, "{}")
	p.expect("GET /api/status", "", 200, `"state":"paused"`)
	p.expect("POST /api/retry", target, 409, "resume it first")
	p.expect("POST /api/resume", target, 200, "{}")
	p.expect("POST /api/retry", target, 200, `{"records":1}`)
	p.await("the retry", func(l status.Listener) bool { return l.Totals.Failures == 2 && l.Totals.Retries == 1 })
	p.expect("POST /api/skip", `{"listener":"a/b","record":"orders/0@0"}`, 200, `{"deadLetter":"dlq"}`)
	p.hold(hark.Message{})
	p.expect("POST /api/skip", `{"listener":"a/b","record":"orders/0@1","discard":true}`, 200, "{}")
	p.await("both skips", func(l status.Listener) bool { return l.Totals.DeadLettered == 1 && l.Totals.Skipped == 1 })
	p.expect("POST /api/replay", target, 200, `"failed":1,"left":0,"foreign":0,"done":true}`)

	p.expect("POST /api/pause", `{"listener":"ab"}`, 404, `this process has [\"a/b\"]`)
	p.expect("POST /api/pause", `{"name":"a/b"}`, 400, "unknown field")
	p.expect("POST /api/pause", target+target, 400, "more follows")
	p.expect("POST /api/pause", strings.Repeat(" ", 4<<20)+target, 413, "over 4 MiB")
	p.expect("GET /api/pause", "", 405, "")
	p.expect("POST /api/skip", `{"listener":"a/b","record":"orders/0"}`, 400, "TOPIC/PARTITION@OFFSET")
	p.expect("POST /api/skip", `{"listener":"a/b","record":"orders/0@9"}`, 409, "is not held")
	p.expect("POST /api/skip", `{"listener":"a/b","record":"orders/7@0"}`, 409, "or to any other")
	p.expect("POST /api/skip", `{"listener":"a/b","record":"other/0@0"}`, 409, "does not read")
	p.expect("POST /api/replay", `{"listener":"a/b","rate":-1}`, 409, "positive")
	p.expect("POST /api/replay", `{"listener":"a/b","from":"2026-03-02T00:00:00Z","until":"2026-03-01T00:00:00Z"}`, 409, "not before until")
	p.expect("POST /api/start", `{}`, 501, "no app folder")
	p.expect("POST /api/produce", `{}`, 404, "")
}

func TestAHeldRecordIsShownDecodedOrElseAsStored(t *testing.T) {
	t.Parallel()
	p := start(t, newBroker(t), nil, admin.Options{Decode: func(ctx context.Context, _ string, payload hark.Payload) (any, error) {
		if payload.IsKey {
			panic("no keys")
		}
		return hark.JSON[json.RawMessage](ctx, payload)
	}})
	p.hold(hark.Message{
		Key: []byte{0xff, 'k'}, Value: []byte(`{"id":9007199254740993,"tag":"<b>"}`),
		Headers: []hark.Header{{Key: "long", Value: []byte(strings.Repeat("é", 200_000))}, {Key: "null"}},
	})
	type shown struct {
		Form, Text, Error string
		Cut               bool
	}
	var held struct {
		Key, Value shown
		Headers    []struct{ Value shown }
	}
	if err := json.Unmarshal([]byte(p.expect("GET /api/held?listener=a/b&record=orders/0@0", "", 200, "")), &held); err != nil {
		t.Fatal(err)
	}
	if want := (shown{Form: "json", Text: "{\n  \"id\": 9007199254740993,\n  \"tag\": \"<b>\"\n}"}); held.Value != want {
		t.Errorf("value: %+v", held.Value)
	}
	if held.Key.Form != "hex" || !strings.Contains(held.Key.Text, "ff 6b") || held.Key.Error != "panic: no keys" {
		t.Errorf("key: %+v", held.Key)
	}
	if long, null := held.Headers[0].Value, held.Headers[1].Value; !long.Cut || len(long.Text) > 256<<10 || null.Form != "null" {
		t.Errorf("headers: %d bytes, and %+v", len(long.Text), null)
	}
}

func TestAClientThatGoesInterruptsItsReplay(t *testing.T) {
	t.Parallel()
	p := start(t, newBroker(t), nil, admin.Options{})
	for offset := range 2 {
		p.hold(hark.Message{})
		p.expect("POST /api/skip", fmt.Sprintf(`{"listener":"a/b","record":"orders/0@%d"}`, offset), 200, "")
	}
	p.await("the letters", func(l status.Listener) bool { return l.Totals.DeadLettered == 2 })
	base, _ := control.ParseAddress(p.server.Addr())
	client, err := control.Dial(t.Context(), base, token)
	if err != nil {
		t.Fatal(err)
	}
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	err = client.Replay(ctx, control.Replay{Listener: "a/b", Rate: 0.0001}, func(event control.ReplayEvent) {
		if event.Failed == 1 {
			leave()
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	p.await("the end of the replay", func(status.Listener) bool {
		left, err := p.rt.Replay(t.Context(), "a/b", hark.ReplayOptions{DryRun: true})
		return err == nil && left.Matched == 2 // the second, and the first's new letter
	})
}

func TestASlowClientIsCutOff(t *testing.T) {
	t.Parallel()
	p := start(t, newBroker(t), nil, admin.Options{})
	var slow []net.Conn
	for _, begun := range []string{
		"GET /metrics HTTP/1.1\r\nHost:",
		"POST /api/pause HTTP/1.1\r\nHost: h\r\nContent-Length: 9\r\n\r\n{",
		"POST /api/pause HTTP/1.1\r\nHost: h\r\nContent-Length: 9\r\nAuthorization: Bearer " + token + "\r\n\r\n{",
	} {
		conn, err := net.Dial("tcp", p.server.Addr())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		if _, err = io.WriteString(conn, begun); errors.Join(err, conn.SetReadDeadline(time.Now().Add(2*time.Minute))) != nil {
			t.Fatal(err)
		}
		slow = append(slow, conn)
	}
	p.expect("GET /internal/isAlive", "", 200, "")
	for i, conn := range slow {
		if _, err := io.ReadAll(conn); err != nil {
			t.Errorf("the server kept connection %d: %v", i, err)
		}
	}
}

func TestAServiceMountsTheHandlersAndCommandsFindItsToken(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv("HARK_TOKEN", "")
	rt := hark.NewRuntime(harktest.Connect("").Config(), hark.Options{})
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	defer server.Close()
	generated, forget, err := admin.Token(server.Listener.Addr())
	if err != nil {
		t.Fatal(err)
	}
	mux.Handle("/hark/", http.StripPrefix("/hark", admin.Control(rt, admin.Options{Token: generated})))
	mux.Handle("/locked/", http.StripPrefix("/locked", admin.Control(rt, admin.Options{})))
	call := func(prefix string) error {
		base, _ := url.Parse(server.URL + prefix)
		client, err := control.Dial(t.Context(), base, "")
		if err != nil {
			return err
		}
		return client.Call(t.Context(), "status", nil, nil)
	}
	if err := call("/hark"); err != nil {
		t.Error(err)
	}
	forget()
	for _, prefix := range []string{"/hark", "/locked"} {
		if err := call(prefix); err == nil || !strings.Contains(err.Error(), "set HARK_TOKEN") {
			t.Errorf("%s without a token gave %v", prefix, err)
		}
	}
}
