package script

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/hark/hark"
)

const (
	// maxBody bounds a response's body, after decompression.
	maxBody = 32 << 20
	// maxFetches stops a loop that never awaits before it exhausts the process.
	maxFetches = 4096
	// maxRedirects is the limit of the Fetch standard.
	maxRedirects = 20
)

// NewTransport returns the transport that scripts use by default, for a caller to
// wrap. It keeps as many connections to a host as a listener may have calls:
// with net/http's two, most requests would dial.
func NewTransport() *http.Transport {
	standard, _ := http.DefaultTransport.(*http.Transport)
	t := standard.Clone()
	t.MaxIdleConns, t.MaxIdleConnsPerHost = 1024, 1024
	return t
}

func (in *instance) fetch(a args) (any, error) {
	if len(in.fetches) == maxFetches {
		return nil, fmt.Errorf("more than %d fetches are in flight; await some before starting more", maxFetches)
	}
	ctx, cancel := context.WithCancel(in.ctx)
	in.fetches[a.Int(0)] = cancel
	end, transport := in.startOperation(a.Int(0)), in.options.Transport
	go func() {
		defer cancel()
		end(exchange(ctx, transport, a.List(1)))
	}()
	return nil, nil
}

func (in *instance) abortFetch(a args) {
	if cancel := in.fetches[a.Int(0)]; cancel != nil {
		cancel()
	}
}

// A refusalError is a failure of a request that waiting would not mend.
type refusalError string

func (r refusalError) Error() string { return string(r) }

// exchange turns an HttpRequest of runtime/host.d.ts into an HttpResponse. Its
// errors name only the host, because paths and queries hold records and tokens.
func exchange(ctx context.Context, transport http.RoundTripper, a args) (any, error) {
	request, err := newRequest(ctx, a)
	if err != nil {
		return nil, fmt.Errorf("fetch failed: %w", err)
	}
	client := http.Client{Transport: transport, CheckRedirect: redirectPolicy(a.String(4))}
	response, err := client.Do(request)
	var body []byte
	if err == nil {
		defer response.Body.Close()
		if body, err = io.ReadAll(io.LimitReader(response.Body, maxBody+1)); len(body) > maxBody {
			err = refusalError(fmt.Sprintf("the response is over %d MiB; ask for less at a time", maxBody>>20))
		}
	}
	if err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		_, refused := errors.AsType[refusalError](err)
		if err = fmt.Errorf("fetch from %s failed: %w", request.URL.Host, err); refused {
			return nil, err
		}
		return nil, hark.Unavailable(err, 0)
	}

	headers := []any{}
	for name, values := range response.Header {
		for _, value := range values {
			headers = append(headers, name, value)
		}
	}
	_, statusText, _ := strings.Cut(response.Status, " ")
	last := response.Request
	if last == nil { // a transport need not say
		last = request
	}
	return []any{response.StatusCode, statusText, last.URL.String(), last.Response != nil, headers, body}, nil
}

func newRequest(ctx context.Context, a args) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, a.String(0), a.String(1), bytes.NewReader(a.Bytes(3)))
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if err != nil {
		return nil, err
	}
	for i, headers := 0, a.List(2); i < len(headers); i += 2 {
		request.Header.Add(headers.String(i), headers.String(i+1))
	}
	// The transport undoes only the compression that it asked for itself.
	request.Header.Del("Accept-Encoding")
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	return request, checkScheme(request.URL)
}

func checkScheme(u *url.URL) error {
	if u.Scheme != "http" && u.Scheme != "https" {
		return refusalError("only http and https URLs can be fetched")
	}
	return nil
}

func redirectPolicy(mode string) func(*http.Request, []*http.Request) error {
	return func(next *http.Request, earlier []*http.Request) error {
		if earlier[0].Referer() == "" {
			next.Header.Del("Referer") // net/http would show the last URL's query to the next host
		}
		switch {
		case mode == "manual":
			return http.ErrUseLastResponse
		case mode == "error":
			return refusalError(`it was redirected, and redirect is "error"`)
		case len(earlier) > maxRedirects:
			return refusalError(fmt.Sprintf("it was redirected more than %d times", maxRedirects))
		default:
			return checkScheme(next.URL)
		}
	}
}
