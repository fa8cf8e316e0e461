package hark_test

import (
	"context"
	"encoding/json"
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/harktest"
)

func expectError(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want an error that says %q", err, cause)
	}
}

func TestListenersThatCannotWorkAreRefused(t *testing.T) {
	handler := hark.Handle(func(context.Context, hark.Record[[]byte]) error { return nil })
	running := hark.Listener{Name: "first", Topics: []string{"orders"}, Group: "g", Handler: handler}
	for cause, spoil := range map[string]func(*hark.Listener){
		"either topics or a pattern":  func(l *hark.Listener) { l.Pattern = "a.*" },
		"not a regular expression":    func(l *hark.Listener) { l.Topics, l.Pattern = nil, "*.events" },
		"is not a topic name":         func(l *hark.Listener) { l.Topics = []string{"a, b"} },
		"no group":                    func(l *hark.Listener) { l.Group = "" },
		"no handler":                  func(l *hark.Listener) { l.Handler = hark.Handler{} },
		"no dead-letter topic":        func(l *hark.Listener) { l.RetryAttempts = 3 },
		"its own dead-letter topic":   func(l *hark.Listener) { l.DeadLetter = "refunds" },
		"above its longest":           func(l *hark.Listener) { l.RetryDelay, l.RetryMaxDelay = time.Minute, time.Second },
		"must be positive":            func(l *hark.Listener) { l.Concurrency = -1 },
		"that name is running":        func(l *hark.Listener) { l.Name = "first" },
		`reads topic "orders" in`:     func(l *hark.Listener) { l.Topics = []string{"refunds", "orders"} },
		"each would get only some of": func(l *hark.Listener) { l.Topics, l.Pattern = nil, "ord.*" },
	} {
		rt := hark.NewRuntime(&config.Config{}, hark.Options{Gate: make(chan struct{})})
		l := hark.Listener{Topics: []string{"refunds"}, Group: "g", Handler: handler}
		spoil(&l)
		expectError(t, rt.Start(running, l), cause)
		if started := rt.Status().Listeners; len(started) > 0 {
			t.Errorf("%s: %v was started all the same", cause, started)
		}
		if err := rt.Close(); err != nil {
			t.Error(err)
		}
	}
}

func TestJSONErrorsNameTheCauseAndNotTheContents(t *testing.T) {
	type event struct {
		Count int8
		At    time.Time
		Price json.Number
		Paid  bool `json:",string"`
		From  netip.Addr
		Lines []*struct {
			Stock map[string]struct{ N int } `json:"by_shop"`
		}
	}
	for payload, cause := range map[string]string{
		`{"Count": 77777}`:  `"Count" has a value that does not fit the type int8`,
		`{"From": "77777"}`: "UnmarshalText method refused",
		`{"At": "77777"}`:   "RFC 3339",
		`{"Price": "x777"}`: "json.Number",
		`{"Paid": "77777"}`: `"Paid"`,
		`{"lines": [{}, {"by_shop": {"777": {"N": ""}}}]}`: `"lines.1.by_shop" has`,
		`{"Count": x77777}`: "from byte 11",
		"\"77777\xff\"":     "UTF-8",
	} {
		_, err := hark.JSON[event](t.Context(), hark.Payload{Bytes: []byte(payload)})
		if expectError(t, err, cause); err != nil && strings.Contains(err.Error(), "777") {
			t.Errorf("%v quotes the record", err)
		}
	}
	if got, err := hark.JSON[event](t.Context(), hark.Payload{Bytes: []byte("\x00\x00\x00\x00\x09{\"Count\": 7}")}); got.Count != 7 {
		t.Errorf("framed JSON gave %v, %v", got, err)
	}
}

func TestTheLongestTimeoutDoesNotOverflow(t *testing.T) {
	broker := harktest.NewBroker(t)
	messages := slices.Repeat([]hark.Message{{Topic: "orders"}}, 1000)
	must(t, broker.Produce(t.Context(), messages...))
	must(t, broker.Run(t.Context(), hark.Listener{
		Topics: []string{"orders"}, Group: "g", Timeout: math.MaxInt64, DeadLetter: "failed", RetryAttempts: 1,
		Handler: hark.Handle(func(context.Context, hark.Record[[]byte]) error { return nil }),
	}))
	letters, err := broker.DeadLetters(t.Context(), "failed")
	if must(t, err); len(letters) > 0 {
		t.Errorf("%d dead letters, the first for %s", len(letters), letters[0].Error)
	}
}
