// Package oauth gets access tokens with OAuth's client credentials grant and
// renews them before they expire. Of Hark it imports only diagnose.
package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/hark/hark/internal/diagnose"
)

// A Client is registered with a token endpoint.
type Client struct {
	Endpoint, ID, Secret, Scope string
	// FormEncode encodes the id and secret as RFC 6749 asks. Kafka's Java client
	// by default does not, and some servers depend on that.
	FormEncode bool
	Transport  http.RoundTripper
	Timeout    time.Duration
}

// Tokens caches one client's token. It starts no goroutine: a token is renewed
// when it is asked for.
type Tokens struct {
	client Client
	// turn is a lock that a waiter can give up on.
	turn            chan struct{}
	token           string
	renewAt, expiry time.Time
}

// New returns an empty cache.
func New(client Client) *Tokens {
	return &Tokens{client: client, turn: make(chan struct{}, 1)}
}

// Get returns a token. After four fifths of a token's life it asks for a new
// one, and falls back on the old while that lasts. A token of unknown life is
// used once.
func (t *Tokens) Get(ctx context.Context) (string, error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if time.Now().Before(t.renewAt) {
		return t.token, nil
	}
	fresh, err := t.client.request(ctx)
	switch now := time.Now(); {
	case err == nil:
		t.token, t.expiry = fresh.AccessToken, fresh.Expiry
		t.renewAt = now.Add(max(fresh.Expiry.Sub(now), 0) / 5 * 4)
	case !now.Before(t.expiry):
		return "", fmt.Errorf("%w: %w", diagnose.ErrToken, redact(err))
	}
	return t.token, nil
}

func (c Client) request(ctx context.Context) (*oauth2.Token, error) {
	web := &http.Client{
		Transport: c, Timeout: c.Timeout,
		// The credentials are for the configured address alone.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	grant := clientcredentials.Config{
		TokenURL: c.Endpoint, ClientID: c.ID, ClientSecret: c.Secret,
		Scopes: strings.Fields(c.Scope), AuthStyle: oauth2.AuthStyleInHeader,
	}
	return grant.Token(context.WithValue(ctx, oauth2.HTTPClient, web))
}

// RoundTrip undoes the library's form encoding unless it was asked for.
func (c Client) RoundTrip(request *http.Request) (*http.Response, error) {
	if !c.FormEncode {
		request = request.Clone(request.Context())
		request.SetBasicAuth(c.ID, c.Secret)
	}
	return c.Transport.RoundTrip(request)
}

var standardCode = regexp.MustCompile(`^(invalid|unauthorized|unsupported|access)_(request|client|grant|grant_type|scope|denied)$`)

// redact drops the reply's body, which may echo the secret, and the URL, whose
// query may hold one.
func redact(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		answer := fmt.Sprint("it answered ", refusal.Response.StatusCode, " ", standardCode.FindString(refusal.ErrorCode))
		return errors.New(strings.TrimSpace(answer))
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return errors.New("its answer holds no access token")
}
