package control

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	dialTimeout = 10 * time.Second
	// answerTimeout leaves room for a stop, which takes up to the grace period.
	answerTimeout = 10 * time.Minute
	// getTimeout is for a route that waits for nothing.
	getTimeout = 20 * time.Second
	maxRefusal = 64 << 10
)

// A Client calls one process.
type Client struct {
	base  *url.URL
	token string
	http  *http.Client
}

// ParseAddress reads HOST:PORT, :PORT, or the URL under which the API is mounted.
func ParseAddress(address string) (*url.URL, error) {
	text := address
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.Port() == "" && text != address {
		return nil, fmt.Errorf("%q is not an address; write HOST:PORT, or an http or https URL", address)
	}
	if host := u.Hostname(); host == "" || net.ParseIP(host).IsUnspecified() {
		u.Host = net.JoinHostPort("127.0.0.1", u.Port())
	}
	return u, nil
}

// Dial finds the process at base. Without a token, it takes the one that the
// process has saved for this user.
func Dial(ctx context.Context, base *url.URL, token string) (*Client, error) {
	dialer := net.Dialer{Timeout: dialTimeout}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(base.Hostname(), cmp.Or(base.Port(), base.Scheme)))
	if err != nil {
		return nil, fmt.Errorf("no process answers at %s; give the address that it listens on with --http: %w", base.Host, err)
	}
	peer := conn.RemoteAddr().(*net.TCPAddr).AddrPort()
	conn.Close()
	return &Client{base: base, token: cmp.Or(token, loadToken(peer)), http: &http.Client{
		// The token goes to the address that it was looked up for, and nowhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
				return dialer.DialContext(ctx, network, peer.String())
			},
			DisableKeepAlives: true, TLSHandshakeTimeout: dialTimeout, ResponseHeaderTimeout: answerTimeout,
		},
	}}, nil
}

// ConsoleLink returns the address of the console, signed in.
func (c *Client) ConsoleLink() string { return ConsoleLink(c.base.JoinPath("/").String(), c.token) }

// ConsoleLink puts the token in the fragment, which browsers send to no server.
func ConsoleLink(page, token string) string { return page + "#token=" + url.QueryEscape(token) }

// Call posts a request, or gets the route if that is nil, and fills in any answer.
func (c *Client) Call(ctx context.Context, route string, request, answer any) error {
	if request == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, getTimeout, fmt.Errorf("the process took the connection, but has not answered in %v", getTimeout))
		defer cancel()
	}
	body, err := c.open(ctx, route, request)
	if err != nil {
		return err
	}
	defer body.Close()
	if answer == nil {
		answer = new(struct{})
	}
	if err := json.NewDecoder(body).Decode(answer); err != nil {
		return fmt.Errorf("the answer of %s is not Hark's; check --http: %w", c.base.Host, err)
	}
	return nil
}

// Replay runs a replay and reports each of its events. Ending ctx interrupts it.
func (c *Client) Replay(ctx context.Context, request Replay, report func(ReplayEvent)) error {
	body, err := c.open(ctx, "replay", request)
	if err != nil {
		return err
	}
	defer body.Close()
	for lines := json.NewDecoder(body); ; {
		var event ReplayEvent
		if err := lines.Decode(&event); err != nil {
			return fmt.Errorf("following the replay: %w", err)
		}
		report(event)
		if event.Error != "" {
			return errors.New(event.Error)
		}
		if event.Done {
			return nil
		}
	}
}

func (c *Client) open(ctx context.Context, route string, request any) (io.ReadCloser, error) {
	method, body := http.MethodGet, new(bytes.Buffer)
	if request != nil {
		method = http.MethodPost
		if err := json.NewEncoder(body).Encode(request); err != nil {
			return nil, err
		}
	}
	r, err := http.NewRequestWithContext(ctx, method, c.base.JoinPath("api", route).String(), body)
	if err != nil {
		return nil, err
	}
	r.Header.Set("Authorization", "Bearer "+c.token)
	r.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(r)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	var refusal Refusal
	if json.NewDecoder(io.LimitReader(response.Body, maxRefusal)).Decode(&refusal) != nil || refusal.Error == "" {
		return nil, fmt.Errorf("%s answered %d, and is not Hark's control API; check --http", c.base.Host, response.StatusCode)
	}
	if response.StatusCode == http.StatusUnauthorized {
		return nil, fmt.Errorf("%s refused the token; set %s as the process has it or, if it has none, run this as its user on its host",
			c.base.Host, TokenVariable)
	}
	return nil, errors.New(refusal.Error)
}
