package config

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/hark/hark/internal/diagnose"
	"github.com/hark/hark/internal/keystore"
)

// A tlsClient makes TLS connections with whatever its stores hold at the time
// of the handshake.
type tlsClient struct {
	roots      *keystore.Renewed[*x509.CertPool]   // nil: the system's
	identity   *keystore.Renewed[*tls.Certificate] // nil: none
	checkHost  bool
	minVersion uint16
	maxVersion uint16
	suites     []uint16 // nil: Go's choice
}

// tlsClient reads the properties whose names start with prefix + "ssl.".
func (p Properties) tlsClient(prefix string) (*tlsClient, error) {
	algorithm, set := p.settings()[prefix+"ssl.endpoint.identification.algorithm"]
	c := &tlsClient{checkHost: !set || algorithm.Value == "https"}
	var err error
	if c.roots, err = p.authorities(prefix); err != nil {
		return nil, err
	}
	if c.identity, err = p.clientIdentity(prefix); err != nil {
		return nil, err
	}
	return c, c.restrict(p, prefix)
}

// restrict applies the properties that limit versions and cipher suites.
func (c *tlsClient) restrict(p Properties, prefix string) error {
	allow12, allow13 := true, p.Get(prefix+"ssl.protocol") != "TLSv1.2"
	culprit := prefix + "ssl.enabled.protocols"
	if versions := split(p.Get(culprit)); versions != nil {
		allow12, allow13 = slices.Contains(versions, "TLSv1.2"), allow13 && slices.Contains(versions, "TLSv1.3")
	}
	if names := split(p.Get(prefix + "ssl.cipher.suites")); names != nil && (allow12 || allow13) {
		culprit = prefix + "ssl.cipher.suites"
		var versions []uint16
		for _, suite := range tls.CipherSuites() {
			if slices.Contains(names, suite.Name) {
				c.suites, versions = append(c.suites, suite.ID), append(versions, suite.SupportedVersions...)
			}
		}
		allow12 = allow12 && slices.Contains(versions, tls.VersionTLS12)
		allow13 = allow13 && slices.Contains(versions, tls.VersionTLS13)
	}
	c.minVersion, c.maxVersion = tls.VersionTLS12, tls.VersionTLS13
	switch {
	case !allow12 && !allow13:
		return p.errorf(culprit, "leaves no secure way to connect with TLS 1.2 or 1.3; widen it or remove it")
	case !allow12:
		c.minVersion = tls.VersionTLS13
	case !allow13:
		c.maxVersion = tls.VersionTLS12
	}
	return nil
}

// configFor is bound to one host because the connection's state does not name
// a host that is an IP address.
func (c *tlsClient) configFor(host string) *tls.Config {
	return &tls.Config{
		ServerName: host, MinVersion: c.minVersion, MaxVersion: c.maxVersion, CipherSuites: c.suites,
		// The built-in check can neither follow renewed roots nor leave out the
		// host name alone. VerifyConnection replaces it on every handshake.
		InsecureSkipVerify:   true,
		VerifyConnection:     func(state tls.ConnectionState) error { return c.verify(host, state) },
		GetClientCertificate: c.certificate,
	}
}

func (c *tlsClient) verify(host string, state tls.ConnectionState) error {
	// Go offers all suites of TLS 1.3, whatever it is told.
	if c.suites != nil && !slices.Contains(c.suites, state.CipherSuite) {
		return fmt.Errorf("the server chose %s, which ssl.cipher.suites does not list", tls.CipherSuiteName(state.CipherSuite))
	}
	options := x509.VerifyOptions{Intermediates: x509.NewCertPool()}
	var stale error
	if c.roots != nil {
		options.Roots, stale = c.roots.Current()
	}
	leaf := state.PeerCertificates[0]
	for _, certificate := range state.PeerCertificates[1:] {
		options.Intermediates.AddCert(certificate)
	}
	chains, err := leaf.Verify(options)
	if err != nil {
		return withStale(err, stale)
	}
	if !c.checkHost {
		return nil
	}
	// Like Java and librdkafka, fall back on the common name of a certificate
	// that lists no host: keytool makes those by default. Name constraints are
	// not checked against it, so they rule the fallback out.
	constrained := func(c *x509.Certificate) bool { return len(c.PermittedDNSDomains)+len(c.ExcludedDNSDomains) > 0 }
	if len(leaf.DNSNames) == 0 && net.ParseIP(host) == nil && !slices.ContainsFunc(chains[0], constrained) {
		leaf = &x509.Certificate{DNSNames: []string{leaf.Subject.CommonName}}
	}
	return leaf.VerifyHostname(host)
}

// certificate offers the client's certificate if the server can accept it.
func (c *tlsClient) certificate(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
	none := &tls.Certificate{}
	if c.identity == nil {
		return none, nil
	}
	identity, stale := c.identity.Current()
	if acceptable := request.SupportsCertificate(identity) == nil; !acceptable {
		return none, nil
	}
	// A broker would only say "bad certificate".
	if leaf, now := identity.Leaf, time.Now(); now.After(leaf.NotAfter) {
		return nil, withStale(fmt.Errorf("%w: it expired at %s", diagnose.ErrClientCertificate, leaf.NotAfter.Format(time.RFC3339)), stale)
	}
	return identity, nil
}

// withStale adds why a store that changed on disk is not in use.
func withStale(err, stale error) error {
	if stale == nil {
		return err
	}
	return fmt.Errorf("%w (the last good store is in use, because of the one on disk: %s)", err, stale.Error())
}

// dialer returns a dial function whose timeout covers the handshake.
func (c *tlsClient) dialer(timeout time.Duration) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, _, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		plain, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		secured := tls.Client(plain, c.configFor(host))
		if err := secured.HandshakeContext(ctx); err != nil {
			plain.Close()
			return nil, fmt.Errorf("%w with %s: %w", diagnose.ErrHandshake, address, err)
		}
		return secured, nil
	}
}

// RoundTrip makes an HTTP request, through the environment's proxy if it names
// one. Schemas and tokens are cached, so requests are rare: each has its own
// connection, and none is left for anyone to close.
func (c *tlsClient) RoundTrip(request *http.Request) (*http.Response, error) {
	transport := &http.Transport{
		Proxy:             http.ProxyFromEnvironment,
		TLSClientConfig:   c.configFor(request.URL.Hostname()),
		DisableKeepAlives: true,
	}
	return transport.RoundTrip(request)
}
