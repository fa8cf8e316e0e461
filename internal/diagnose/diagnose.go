// Package diagnose names the likely cause of a failure to connect, and its fix.
// It imports nothing from Hark, so that both the engine's log and hark check
// can use it.
package diagnose

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// The code that connects wraps these, to say at which step an error arose.
var (
	ErrHandshake         = errors.New("TLS handshake failed")
	ErrClientCertificate = errors.New("the client's certificate is out of date")
	ErrToken             = errors.New("no token from the OAuth endpoint")
)

// Cause returns the likely cause of err and what to do, as one line, or "" if
// it has nothing to add to the error's own text.
func Cause(err error) string {
	if err == nil {
		return ""
	}
	if errors.Is(err, ErrToken) {
		if cause := first(err, certificateCause, networkCause); cause != "" {
			return "at the token endpoint, " + cause
		}
		return "the token endpoint refused; check its URL, the client id, the secret and the scope"
	}
	return first(err, brokerCause, certificateCause, protocolCause, networkCause)
}

func first(err error, rules ...func(error) string) string {
	for _, rule := range rules {
		if cause := rule(err); cause != "" {
			return cause
		}
	}
	return ""
}

var brokerCauses = map[*kerr.Error]string{
	kerr.SaslAuthenticationFailed:   "the broker refused the login; check the user name, password or token, and sasl.mechanism",
	kerr.UnsupportedSaslMechanism:   "this port does not offer that sasl.mechanism; ask which ones the cluster has enabled",
	kerr.IllegalSaslState:           "this port does not use SASL; set security.protocol to SSL or PLAINTEXT, or use the SASL port",
	kerr.TopicAuthorizationFailed:   "a permission is missing; the user needs an ACL on the topic: Read to consume, Write to produce",
	kerr.GroupAuthorizationFailed:   "a permission is missing; the user needs an ACL with Read on the group",
	kerr.ClusterAuthorizationFailed: "a permission is missing; the user needs Write on a topic, or IdempotentWrite on the cluster",
	kerr.UnknownTopicOrPartition:    "the topic does not exist on this cluster; check its name, or create it",
	kerr.FencedInstanceID:           "another process has the same group.instance.id; give each its own",
	kerr.UnreleasedInstanceID:       "another process has the same group.instance.id; give each its own",
	kerr.InconsistentGroupProtocol:  "the group's other members use another assignor; list theirs in partition.assignment.strategy",
	kerr.InvalidSessionTimeout:      "session.timeout.ms is outside the range that the brokers allow",
}

func brokerCause(err error) string {
	refusal, _ := errors.AsType[*kerr.Error](err)
	if refusal == nil && strings.Contains(err.Error(), "OAUTHBEARER authentication failed") {
		refusal = kerr.SaslAuthenticationFailed
	}
	return brokerCauses[refusal]
}

func certificateCause(err error) string {
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	switch alert := remoteAlert(err); {
	case errors.Is(err, ErrClientCertificate) || strings.Contains(alert, "expired certificate"):
		return "the client's certificate has expired or is not valid yet; renew it, or check this machine's clock"
	case isInvalid && invalid.Reason == x509.Expired:
		return "the server's certificate has expired or is not valid yet; have it renewed, or check this machine's clock"
	case is[x509.UnknownAuthorityError](err):
		return "the server's certificate is from an authority that is not trusted; put that authority in the trust store"
	case is[x509.HostnameError](err):
		return "the server's certificate is for another host name; connect by a name that it lists"
	case strings.Contains(alert, "certificate"):
		return "the server wants a client certificate from an authority that it trusts; check the key store"
	case alert != "":
		return "the server ended the TLS handshake; it may want a client certificate, or other TLS versions or cipher suites"
	}
	return ""
}

// remoteAlert returns the text of a TLS alert, whose type is not exported.
func remoteAlert(err error) string {
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "remote error" {
		return failure.Err.Error()
	}
	return ""
}

// protocolCause covers a port that speaks another protocol. The Kafka client
// tells some of these cases apart only in its errors' text.
func protocolCause(err error) string {
	hungUp := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
	switch text := err.Error(); {
	case is[tls.RecordHeaderError](err), hungUp && errors.Is(err, ErrHandshake), strings.Contains(text, "HTTP response to HTTPS client"):
		return "TLS was tried against what looks like a plaintext port; use the TLS port, or turn TLS off"
	case strings.Contains(text, "tls alert record"):
		return "this port wants TLS; set security.protocol to SSL or SASL_SSL"
	case strings.Contains(text, "beginning of an HTTP response"):
		return "this port speaks HTTP, not Kafka; check the port in bootstrap.servers"
	case is[*kgo.ErrFirstReadEOF](err) && strings.Contains(text, "SASL"):
		return "this port wants a login; set security.protocol to SASL_SSL or SASL_PLAINTEXT"
	case hungUp:
		return "the server hung up; it may be restarting, or want TLS, a client certificate or a login"
	}
	return ""
}

func networkCause(err error) string {
	switch {
	case is[*net.DNSError](err):
		return "the host name does not resolve here; check its spelling, and the broker's advertised.listeners"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "nothing listens at that address; check the host and port, and that the server is running"
	case errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH):
		return "there is no route to that address; check the network or VPN"
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return "no answer came in time; a firewall may be dropping the traffic, or the server is overloaded"
	}
	return ""
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// Explain adds the likely cause and its fix to an error, where they are known.
func Explain(err error) error {
	if cause := Cause(err); cause != "" {
		return fmt.Errorf("%w; %s", err, cause)
	}
	return err
}
