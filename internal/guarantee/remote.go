package guarantee

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
)

// A remote is the server through which handlers that are not Go reach a case. It is
// the HTTP handler itself, and it is what the scripts ask for their outcomes.
type remote struct {
	*httptest.Server
	t       *testing.T
	answers sync.Map // by topic, or by "" for any other
}

// A verdict is what scripts/ask.ts is told to do.
type verdict struct {
	Outcome string `json:"outcome"`
	Cause   string `json:"cause"`
	WaitMs  int64  `json:"waitMs"`
	SendTo  string `json:"sendTo"`
}

func newRemote(t *testing.T) *remote {
	r, mux := &remote{t: t}, http.NewServeMux()
	mux.HandleFunc("POST /script", func(w http.ResponseWriter, request *http.Request) {
		_ = json.NewEncoder(w).Encode(r.decide(request)) // the script may have been cancelled
	})
	mux.HandleFunc("POST /handler", func(w http.ResponseWriter, request *http.Request) {
		v := r.decide(request)
		if v.WaitMs > 0 {
			w.Header().Set("Retry-After", strconv.FormatInt(v.WaitMs/1000, 10))
		}
		w.WriteHeader(map[string]int{
			"success":     http.StatusOK,
			"failure":     http.StatusInternalServerError,
			"permanent":   http.StatusUnprocessableEntity,
			"unavailable": http.StatusServiceUnavailable,
		}[v.Outcome])
		_, _ = io.WriteString(w, contents) // as a service that quotes its input would
	})
	r.Server = httptest.NewServer(mux)
	t.Cleanup(r.Close)
	return r
}

func (r *remote) route(topics []string, answer answer) {
	if len(topics) == 0 {
		topics = []string{""}
	}
	for _, topic := range topics {
		r.answers.Store(topic, answer)
	}
}

// decide puts the records of a request to the case.
func (r *remote) decide(request *http.Request) verdict {
	v := verdict{Outcome: "success"}
	calls, err := r.read(request.Body)
	if err == nil {
		for i := range calls {
			calls[i].send = func(_ context.Context, topic string) error {
				v.SendTo = topic
				return nil
			}
		}
		found, ok := r.answers.Load(calls[0].topic)
		if !ok {
			found, _ = r.answers.Load("")
		}
		err = found.(answer)(request.Context(), calls)
	}
	if err != nil {
		v.Outcome, v.Cause = "failure", err.Error()
	}
	if marked, ok := errors.AsType[*outcomeError](err); ok {
		v.Outcome, v.WaitMs = marked.name, marked.wait.Milliseconds()
	}
	return v
}

// read takes one record as JSON, or an array of them.
func (r *remote) read(body io.Reader) ([]call, error) {
	text, err := io.ReadAll(body)
	if err != nil {
		return nil, err // the call was cancelled
	}
	if !bytes.HasPrefix(text, []byte("[")) {
		text = append(append([]byte("["), text...), ']')
	}
	var records []struct {
		Topic, Key, Value string
		Partition         int32
		Offset            int64
		Attempt           int
	}
	if err := json.Unmarshal(text, &records); err != nil || len(records) == 0 {
		r.t.Errorf("a handler was given %.200q, which is not records", text)
		return nil, errors.New("no records")
	}
	calls := make([]call, len(records))
	for i, r := range records {
		calls[i] = call{place: place{r.Topic, r.Partition, r.Offset}, key: r.Key, size: len(r.Value), attempt: r.Attempt}
	}
	return calls, nil
}
