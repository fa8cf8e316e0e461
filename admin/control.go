package admin

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/control"
)

const (
	maxBody = 4 << 20
	// clientPatience is how long a client has to send a request, or to take an answer.
	clientPatience = 15 * time.Second

	// contentPolicy lets the console run its own files and nothing else. With
	// trusted types required and none allowed, no string can become markup.
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)

//go:embed console/*.html console/*.css console/*.js console/*.svg
var consoleFiles embed.FS

// Control serves the control API under /api/, and the console beside it. Mount it
// at "/", or under a prefix with [http.StripPrefix].
//
// Every route of the API needs the token. The console's files hold no data.
func Control(rt *hark.Runtime, o Options) http.Handler {
	o.Token, o.Logger = cmp.Or(o.Token, control.EnvironmentToken(os.Getenv)), cmp.Or(o.Logger, slog.Default())
	if o.Token == "" {
		o.Logger.Warn("the control API has no token, so it refuses every request; set " + control.TokenVariable + " or admin.Options.Token")
	}
	api := (&api{Options: o, rt: rt}).routes()
	pages, _ := fs.Sub(consoleFiles, "console") // fails only on a malformed name
	console := http.NewServeMux()
	console.Handle("GET /", http.FileServerFS(pages))

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-store")
		switch {
		case !strings.HasPrefix(r.URL.Path, "/api/"):
			console.ServeHTTP(w, r)
		case bears(r, o.Token):
			api.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="hark"`)
			refuse(w, refusal{http.StatusUnauthorized, errors.New("this needs the header Authorization: Bearer TOKEN, with the process's token")})
		}
	})
}

// bears compares hashes, so that the time taken tells nothing, not even the length.
func bears(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	return token != "" && strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// A refusal is an error with a status code. Any other error is a conflict: the
// request is well formed, and the process cannot do it.
type refusal struct {
	code int
	error
}

func refuse(w http.ResponseWriter, err error) {
	code := http.StatusConflict
	if r, ok := errors.AsType[refusal](err); ok {
		code = r.code
	}
	_ = write(w, code, control.Refusal{Error: err.Error()})
}

// write sends one line of JSON, with the status code unless that is 0. An error
// means that the client has gone.
func write(w http.ResponseWriter, code int, value any) error {
	// A writer that middleware has wrapped may not offer deadlines. The server's own then apply.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(clientPatience))
	if code != 0 {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
	}
	return json.NewEncoder(w).Encode(value)
}

// read takes a request's whole body, which lets the server notice when its client goes.
func read(w http.ResponseWriter, r *http.Request, request any) error {
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(clientPatience))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refusal{http.StatusRequestEntityTooLarge, fmt.Errorf("the request is over %d MiB", maxBody>>20)}
	} else if err != nil {
		return refusal{http.StatusRequestTimeout, fmt.Errorf("reading the request: %w", err)}
	}
	// The work may outlast the server's timeouts, as a stop does. Writing sets a new one.
	_, _ = connection.SetReadDeadline(time.Time{}), connection.SetWriteDeadline(time.Time{})
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(request); err == nil && len(bytes.TrimSpace(body[decoder.InputOffset():])) > 0 {
		err = errors.New("more follows it")
	}
	if err != nil {
		return refusal{http.StatusBadRequest, fmt.Errorf("the request is not the JSON object that %s takes: %w", r.URL.Path, err)}
	}
	return nil
}

// answer makes a route of a function. A nil answer is an empty object.
func answer(do func(http.ResponseWriter, *http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		value, err := do(w, r)
		if err != nil {
			refuse(w, err)
			return
		}
		if value == nil {
			value = struct{}{}
		}
		_ = write(w, http.StatusOK, value)
	}
}

// posted is [answer] for a function that takes a JSON body.
func posted[Request any](do func(context.Context, Request) (any, error)) http.HandlerFunc {
	return answer(func(w http.ResponseWriter, r *http.Request) (any, error) {
		var request Request
		if err := read(w, r, &request); err != nil {
			return nil, err
		}
		return do(r.Context(), request)
	})
}
