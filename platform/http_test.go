package platform_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/testoutput"
	"github.com/hark/hark/platform"
)

func TestHTTPOutcomes(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var record struct{ Key, Value string }
		_ = json.NewDecoder(request.Body).Decode(&record)
		code, err := strconv.Atoi(record.Value)
		if err != nil {
			<-request.Context().Done()
			return
		}
		w.Header().Set("Retry-After", record.Key)
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(code)
		_, _ = io.WriteString(w, "hunter2")
	}))
	defer server.Close()
	r := startApp(t, files{"hark.conf": ""})
	handler, err := r.Handler(r.ctx, platform.ListenerConfig{Target: server.URL + "/hunter2?token=hunter2"})
	must(t, err)
	call := func(ctx context.Context, status, retryAfter string) (failure.Kind, time.Duration) {
		t.Helper()
		err := handler.Call(ctx, hark.Record[[]byte]{Key: []byte(retryAfter), Value: []byte(status)})
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: error = %v", status, err)
		}
		return failure.Classify(err)
	}

	for _, status := range []string{"200", "202", "204"} {
		must(t, handler.Call(r.ctx, hark.Record[[]byte]{Value: []byte(status)}))
	}
	for want, statuses := range map[failure.Kind]string{
		failure.Unavailable: "429 502 503 504", failure.Permanent: "400 422", failure.Attempt: "301 302 307 401 404 500",
		failure.Undecodable: "\xff",
	} {
		for status := range strings.FieldsSeq(statuses) {
			if got, _ := call(r.ctx, status, ""); got != want {
				t.Errorf("%s: kind = %d, want %d", status, got, want)
			}
		}
	}
	for header, want := range map[string]time.Duration{
		"7": 7 * time.Second, "-1": 0, "soon": 0, "999999": time.Hour,
		"Mon, 01 Jan 2001 00:00:00 GMT": 0, "Fri, 01 Jan 2100 00:00:00 GMT": time.Hour,
	} {
		if _, got := call(r.ctx, "503", header); got != want {
			t.Errorf("Retry-After: %s waits %v, want %v", header, got, want)
		}
	}
	short, cancel := context.WithTimeout(r.ctx, 20*time.Millisecond)
	defer cancel()
	if kind, _ := call(short, "hang", ""); kind != failure.Attempt {
		t.Errorf("a timeout has kind %d", kind)
	}
	server.Close()
	if kind, _ := call(r.ctx, "200", ""); kind != failure.Unavailable {
		t.Errorf("a refused connection has kind %d", kind)
	}
}

func TestHTTPBatchIsolatesABadRecord(t *testing.T) {
	var accepted testoutput.Buffer
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		type record struct{ Value int }
		var records []record
		err := json.NewDecoder(request.Body).Decode(&records)
		if err != nil || request.Header.Get("Authorization") != "Bearer x" || request.Header.Get("Content-Type") != "application/json" {
			t.Errorf("headers %v, error %v", request.Header, err)
		}
		if slices.Contains(records, record{2}) {
			w.WriteHeader(http.StatusUnprocessableEntity)
			return
		}
		for _, r := range records {
			_, _ = io.WriteString(&accepted, strconv.Itoa(r.Value))
		}
	}))
	defer server.Close()
	r := startApp(t, files{"hark.conf": `listeners.a { topic = t, handler = "` + server.URL + `", value = json
		batch.size = 10, dead-letter = dlq, headers { authorization = "Bearer x" } }`}, "t", "dlq")
	r.produce("t", "1", "2", "3")
	r.finish("a", "t")
	letters, err := r.broker.DeadLetters(r.ctx, "dlq")
	must(t, err)
	if accepted.String() != "13" || len(letters) != 1 || letters[0].Offset != 1 {
		t.Errorf("accepted %s, dead letters %+v", &accepted, letters)
	}
}

// BenchmarkHTTPHandler includes the server's share, which is about half.
func BenchmarkHTTPHandler(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer server.Close()
	folder, err := platform.Load(files{"hark.conf": ""}.write(b, b.TempDir()), platform.LoadOptions{})
	must(b, err)
	app := platform.New(folder, platform.Options{})
	defer func() { must(b, app.Shutdown(b.Context())) }()
	handler, err := app.Handler(b.Context(), platform.ListenerConfig{Target: server.URL, Value: "json"})
	must(b, err)
	record := hark.Record[[]byte]{Topic: "orders", Key: []byte("A-1"), Value: []byte(`{"id":"A-1","note":"` + strings.Repeat("x", 200) + `"}`)}
	b.ReportAllocs()
	for b.Loop() {
		must(b, handler.Call(b.Context(), record))
	}
}
