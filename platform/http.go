package platform

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/format"
)

const (
	// maxDrained is how much of a reply is read so that its connection can be used again.
	maxDrained = 64 << 10
	// maxRetryAfter keeps one wrong header from holding a partition for days.
	maxRetryAfter = time.Hour
)

// isURL includes other schemes than http, so that checkURL can refuse them.
func isURL(target string) bool { return strings.Contains(target, "://") }

func checkURL(target string) error {
	if u, err := url.Parse(target); err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New(`not an http or https URL; write one such as "http://localhost:3000/orders"`)
	}
	return nil
}

// origin is the part of a URL that is safe to log. A webhook's secret is often its path.
func origin(target string) string {
	u, err := url.Parse(target)
	if err != nil {
		return "a malformed URL"
	}
	return u.Scheme + "://" + u.Host
}

// An endpoint is a handler that is a URL.
type endpoint struct {
	client  *http.Client
	url     string
	headers http.Header
	records format.Record
}

func httpHandler(l ListenerConfig, records format.Record, transport http.RoundTripper) hark.Handler {
	e := &endpoint{
		client: &http.Client{
			Transport: transport,
			// Following one would turn the POST into a GET, whose 200 says nothing of the record.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		url:     l.Target,
		headers: http.Header{"Content-Type": {"application/json"}, "User-Agent": {"hark"}},
		records: records,
	}
	maps.Copy(e.headers, l.Headers)
	if l.Batch {
		return hark.HandleBatch(e.postBatch)
	}
	return hark.Handle(e.postRecord)
}

// roomFor guesses the size of a record's JSON.
func roomFor(r *hark.Record[[]byte]) int { return 256 + len(r.Key) + 2*len(r.Value) }

func (e *endpoint) postRecord(ctx context.Context, r hark.Record[[]byte]) error {
	body, err := e.records.Append(ctx, make([]byte, 0, roomFor(&r)), &r)
	if err != nil {
		return err
	}
	return e.post(ctx, body)
}

func (e *endpoint) postBatch(ctx context.Context, records []hark.Record[[]byte]) (err error) {
	room := 2
	for i := range records {
		room += roomFor(&records[i])
	}
	body := append(make([]byte, 0, room), '[')
	for i := range records {
		if i > 0 {
			body = append(body, ',')
		}
		if body, err = e.records.Append(ctx, body, &records[i]); err != nil {
			return err
		}
	}
	return e.post(ctx, append(body, ']'))
}

func (e *endpoint) post(ctx context.Context, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header, request.Host = e.headers.Clone(), e.headers.Get("Host")
	response, err := e.client.Do(request)
	if err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		err = fmt.Errorf("posting to %s: %w", origin(e.url), err)
		if ctx.Err() != nil {
			return err
		}
		return hark.Unavailable(err, 0)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxDrained) // the status is the verdict
	return e.verdict(response)
}

// verdict leaves the reply's body out of the error, since it often quotes the record.
func (e *endpoint) verdict(response *http.Response) error {
	code := response.StatusCode
	if code/100 == 2 {
		return nil
	}
	err := fmt.Errorf("%s answered %d %s", origin(e.url), code, http.StatusText(code))
	switch code {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return hark.Unavailable(err, retryAfter(response.Header.Get("Retry-After")))
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		return hark.Permanent(err)
	}
	if code/100 == 3 {
		return fmt.Errorf("%w; redirects are not followed, so set the handler to the final URL", err)
	}
	return err
}

// retryAfter reads seconds or a date. Zero means the listener's usual delays.
func retryAfter(header string) time.Duration {
	var wait time.Duration
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(header); err == nil {
		wait = time.Until(date)
	}
	return min(max(wait, 0), maxRetryAfter)
}
