package config

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hark/hark/internal/oauth"
)

// Registry says how to reach the schema registry.
type Registry struct {
	// URLs is empty when schema.registry.url is unset. They hold no credentials.
	URLs []string
	// Client applies TLS, and adds credentials to requests for those URLs' hosts.
	Client *http.Client
}

const registryTimeout = 30 * time.Second

// Registry returns the schema registry's addresses and a client for them. It
// reads the stores, but connects to nothing.
func (p Properties) Registry() (Registry, error) {
	transport := &registryTransport{replicas: map[string]*url.Userinfo{}, headers: map[string]string{
		"target-sr-cluster":          p.Get("bearer.auth.logical.cluster"),
		"Confluent-Identity-Pool-Id": p.Get("bearer.auth.identity.pool.id"),
	}}
	registry := Registry{Client: &http.Client{Transport: transport, Timeout: registryTimeout, CheckRedirect: checkRedirect}}
	var firstUser *url.Userinfo
	for _, address := range split(p.Get("schema.registry.url")) {
		u, err := url.Parse(address)
		if err != nil {
			return Registry{}, p.errorf("schema.registry.url", "not a URL")
		}
		// As in Confluent's client, the first URL's login serves those without one.
		if firstUser == nil {
			firstUser = u.User
		}
		if transport.replicas[originOf(u)] = u.User; u.User == nil {
			transport.replicas[originOf(u)] = firstUser
		}
		u.User = nil
		registry.URLs = append(registry.URLs, strings.TrimSuffix(u.String(), "/"))
	}
	if !p.Enabled() {
		transport.next = &http.Transport{DialContext: refuseToDial}
		return registry, nil
	}
	var err error
	if transport.next, err = p.tlsClient(registryPrefix); err != nil {
		return Registry{}, err
	}
	if transport.token, err = p.registryTokens(transport.next); err != nil {
		return Registry{}, err
	}
	if transport.user, err = p.registryUser(); err != nil {
		return Registry{}, err
	}
	return registry, nil
}

// registryUser returns nil when the URLs' own logins, if any, apply.
func (p Properties) registryUser() (*url.Userinfo, error) {
	const source = "basic.auth.credentials.source"
	info := p.Get("basic.auth.user.info")
	switch {
	case p.Get(source) == "SASL_INHERIT":
		user, password, err := p.login(source)
		return url.UserPassword(user, password), err
	case p.Get(source) == "URL", p.Get(source) == "" && info == "":
		return nil, nil
	}
	user, password, ok := strings.Cut(info, ":")
	if !ok {
		return nil, p.errorf("basic.auth.user.info", "must be set to user:password")
	}
	return url.UserPassword(user, password), nil
}

type tokenSource func(context.Context) (string, error)

// registryTokens returns nil when the registry takes no bearer token.
func (p Properties) registryTokens(transport http.RoundTripper) (tokenSource, error) {
	const source = "bearer.auth.credentials.source"
	switch token := p.Get("bearer.auth.token"); {
	case p.Get(source) == "SASL_OAUTHBEARER_INHERIT":
		tokens, err := p.brokerTokens(source)
		if err != nil {
			return nil, err
		}
		return tokens.Get, nil
	case p.Get(source) == "OAUTHBEARER":
		client := oauth.Client{
			Endpoint: p.Get("bearer.auth.issuer.endpoint.url"), Scope: p.Get("bearer.auth.scope"),
			ID: p.Get("bearer.auth.client.id"), Secret: p.Get("bearer.auth.client.secret"),
			Transport: transport, Timeout: registryTimeout,
		}
		if client.Endpoint == "" || client.ID == "" || client.Secret == "" {
			return nil, p.errorf(source, "needs bearer.auth.issuer.endpoint.url, bearer.auth.client.id and bearer.auth.client.secret")
		}
		return oauth.New(client).Get, nil
	case token != "":
		return func(context.Context) (string, error) { return token, nil }, nil
	case p.Get(source) != "":
		return nil, p.errorf(source, "needs bearer.auth.token")
	case p.Get("bearer.auth.client.id") != "":
		return nil, p.errorf("bearer.auth.client.id", "needs %s=OAUTHBEARER", source)
	}
	return nil, nil
}

// A registryTransport adds credentials. A transport sees redirected requests
// too, so it must look at where each one goes.
type registryTransport struct {
	next     http.RoundTripper
	replicas map[string]*url.Userinfo // by origin, with the login from the URL
	user     *url.Userinfo            // overrides those
	token    tokenSource              // overrides both
	headers  map[string]string
}

func originOf(u *url.URL) string { return u.Scheme + "://" + u.Host }

func (t *registryTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	user, configured := t.replicas[originOf(request.URL)]
	if !configured {
		return t.next.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	for name, value := range t.headers {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	if t.user != nil {
		user = t.user
	}
	if t.token != nil {
		token, err := t.token(request.Context())
		if err != nil {
			if request.Body != nil {
				request.Body.Close()
			}
			return nil, err
		}
		request.Header.Set("Authorization", "Bearer "+token)
	} else if user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	return t.next.RoundTrip(request)
}

func checkRedirect(request *http.Request, via []*http.Request) error {
	switch {
	case via[len(via)-1].URL.Scheme == "https" && request.URL.Scheme != "https":
		return errors.New("the registry redirects from https to plain http")
	case len(via) >= 10:
		return errors.New("the registry redirects too often")
	}
	return nil
}
