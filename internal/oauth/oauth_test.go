package oauth

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hark/hark/internal/diagnose"
)

// endpoint answers in memory, so that tests can use a simulated clock.
type endpoint struct {
	status   int
	body     string
	requests []*http.Request
}

func (e *endpoint) RoundTrip(request *http.Request) (*http.Response, error) {
	e.requests = append(e.requests, request)
	reply := httptest.NewRecorder()
	reply.Header().Set("Content-Type", "application/json")
	reply.Header().Set("Location", "https://elsewhere.invalid/")
	reply.WriteHeader(e.status)
	fmt.Fprint(reply, strings.ReplaceAll(e.body, "#", fmt.Sprint(len(e.requests))))
	return reply.Result(), nil
}

func clientOf(e *endpoint) Client {
	return Client{Endpoint: "https://login.invalid/token", ID: "app", Secret: "hunter2+=", Scope: "read write", Transport: e}
}

func TestTokenIsRenewedBeforeItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := &endpoint{body: `{"access_token": "t#", "expires_in": 100}`}
		tokens := New(clientOf(e))
		for _, step := range []struct {
			after  time.Duration
			status int
			want   string
		}{
			{0, 200, "t1"},
			{79 * time.Second, 200, "t1"},
			{2 * time.Second, 200, "t2"},
			{90 * time.Second, 503, "t2"}, // still valid
			{11 * time.Second, 503, ""},
			{0, 200, "t5"},
		} {
			time.Sleep(step.after)
			e.status = step.status
			if got, err := tokens.Get(t.Context()); got != step.want || (err != nil) != (got == "") {
				t.Fatalf("at %+v: got %q, %v", step, got, err)
			}
		}
	})
}

func TestRequest(t *testing.T) {
	for encode, want := range map[bool]string{false: "hunter2+=", true: "hunter2%2B%3D"} {
		e := &endpoint{status: 200, body: `{"access_token": "t#"}`}
		client := clientOf(e)
		client.FormEncode = encode
		tokens := New(client)
		for _, token := range []string{"t1", "t2"} { // Its life is unknown, so none is kept.
			if got, err := tokens.Get(t.Context()); got != token {
				t.Fatalf("got %q, %v", got, err)
			}
		}
		request := e.requests[0]
		if id, secret, _ := request.BasicAuth(); id != "app" || secret != want {
			t.Errorf("logged in as %s:%s, want the secret %s", id, secret, want)
		}
		if request.PostFormValue("grant_type") != "client_credentials" || request.PostFormValue("scope") != "read write" {
			t.Errorf("posted %v", request.PostForm)
		}
	}
}

func TestRefusalsHoldNoSecret(t *testing.T) {
	for want, e := range map[string]*endpoint{
		"401 invalid_client": {status: 401, body: `{"error": "invalid_client", "error_description": "hunter2 is wrong"}`},
		"400":                {status: 400, body: `{"error": "hunter2"}`},
		"307":                {status: 307},
		"no access token":    {status: 200, body: `hunter2`},
	} {
		_, err := New(clientOf(e)).Get(t.Context())
		if !errors.Is(err, diagnose.ErrToken) || !strings.HasSuffix(err.Error(), want) || len(e.requests) != 1 {
			t.Errorf("got %v after %d requests, want %q after one", err, len(e.requests), want)
		}
	}
}
