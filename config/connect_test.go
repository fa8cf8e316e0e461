package config_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/diagnose"
	"github.com/hark/hark/internal/testpki"
)

func broker(t *testing.T, opts ...kfake.Opt) (address string) {
	t.Helper()
	cluster, err := kfake.NewCluster(append(opts, kfake.NumBrokers(1))...)
	testpki.Check(t, err)
	t.Cleanup(cluster.Close)
	return cluster.ListenAddrs()[0]
}

func clientOptions(t *testing.T, p config.Properties) []kgo.Opt {
	t.Helper()
	opts, err := p.ClientOptions()
	testpki.Check(t, err)
	return opts
}

func ping(t *testing.T, opts []kgo.Opt) error {
	t.Helper()
	client, err := kgo.NewClient(opts...)
	testpki.Check(t, err)
	defer client.Close()
	return client.Ping(t.Context())
}

// wantCause expects success if want is empty.
func wantCause(t *testing.T, err error, want string) {
	t.Helper()
	if cause := diagnose.Cause(err); (err == nil) != (want == "") || !strings.Contains(cause, want) {
		t.Errorf("got the error %v with the cause %q, want %q", err, cause, want)
	}
}

func TestServersAreVerified(t *testing.T) {
	root, other := testpki.Authority(t, "root"), testpki.Authority(t, "other")
	constrained := testpki.Authority(t, "constrained", func(c *x509.Certificate) { c.PermittedDNSDomains = []string{"example.com"} })
	elsewhere := func(c *x509.Certificate) { c.DNSNames = []string{"elsewhere.invalid"} }
	const skipName = "ssl.endpoint.identification.algorithm="
	for name, c := range map[string]struct {
		server      *testpki.Pair
		extra, host string
		want        string
	}{
		"right":                      {server: root.Issue(t, "b", testpki.Loopback)},
		"wrong authority":            {server: other.Issue(t, "b", testpki.Loopback), want: "not trusted"},
		"system's authorities":       {server: root.Issue(t, "b", testpki.Loopback), extra: "ssl.ca.pem=", want: "not trusted"},
		"wrong name":                 {server: root.Issue(t, "b", elsewhere), want: "another host name"},
		"expired":                    {server: root.Issue(t, "b", testpki.Loopback, testpki.Expired), want: "server's certificate has expired"},
		"name unchecked":             {server: root.Issue(t, "b", elsewhere), extra: skipName},
		"name unchecked, chain not":  {server: other.Issue(t, "b", elsewhere), extra: skipName, want: "not trusted"},
		"common name":                {server: root.Issue(t, "localhost"), host: "localhost"},
		"wrong common name":          {server: root.Issue(t, "b"), host: "localhost", want: "another host name"},
		"common name beside a list":  {server: root.Issue(t, "localhost", elsewhere), host: "localhost", want: "another host name"},
		"common name is an address":  {server: root.Issue(t, "127.0.0.1"), want: "another host name"},
		"common name is constrained": {server: constrained.Issue(t, "localhost"), host: "localhost", want: "another host name"},
	} {
		t.Run(name, func(t *testing.T) {
			address := broker(t, kfake.TLS(c.server.Server(nil)))
			if c.host != "" {
				address = strings.Replace(address, "127.0.0.1", c.host, 1)
			}
			p := properties(t, "bootstrap.servers="+address, "security.protocol=SSL", "ssl.ca.pem="+root.CertificatePEM+constrained.CertificatePEM)
			if c.extra != "" {
				p = p.With(properties(t, c.extra))
			}
			wantCause(t, ping(t, clientOptions(t, p)), c.want)
		})
	}
}

func TestVersionsAndSuitesAreHonoured(t *testing.T) {
	root := testpki.Authority(t, "root")
	server := root.Issue(t, "b", testpki.Loopback).Server(nil)
	var seen atomic.Pointer[tls.ConnectionState]
	server.VerifyConnection = func(state tls.ConnectionState) error { seen.Store(&state); return nil }
	base := properties(t, "bootstrap.servers="+broker(t, kfake.TLS(server)), "security.protocol=SSL", "ssl.ca.pem="+root.CertificatePEM)
	const suite = "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"
	for setting, want := range map[string]string{
		"ssl.protocol=TLS":                            "TLS 1.3",
		"ssl.protocol=TLSv1.2":                        "TLS 1.2",
		"ssl.enabled.protocols=TLSv1.2,TLSv1.1,TLSv1": "TLS 1.2",
		"ssl.cipher.suites=" + suite:                  "TLS 1.2 " + suite,
	} {
		testpki.Check(t, ping(t, clientOptions(t, base.With(properties(t, setting)))))
		if got := tls.VersionName(seen.Load().Version) + " " + tls.CipherSuiteName(seen.Load().CipherSuite); !strings.HasPrefix(got, want) {
			t.Errorf("%s gave %s", setting, got)
		}
	}
	// A Go server never prefers this one.
	wantError(t, ping(t, clientOptions(t, base.With(properties(t, "ssl.cipher.suites=TLS_AES_256_GCM_SHA384")))), "does not list")
}

func TestPlatformForms(t *testing.T) {
	root := testpki.Authority(t, "root")
	client := root.Issue(t, "client")
	server := kfake.TLS(root.Issue(t, "b", testpki.Loopback).Server(root))
	ours, theirs := broker(t, server), broker(t, server)
	keys, err := pkcs12.LegacyRC2.Encode(client.Key, client.Certificate, nil, "changeme")
	testpki.Check(t, err)
	trust, err := pkcs12.LegacyRC2.EncodeTrustStore([]*x509.Certificate{root.Certificate}, "changeme")
	testpki.Check(t, err)
	for name, variables := range map[string]map[string]string{
		"text": {"KAFKA_CA": root.CertificatePEM, "KAFKA_CERTIFICATE": client.CertificatePEM, "KAFKA_PRIVATE_KEY": client.KeyPEM},
		"files before text": {
			"KAFKA_CA_PATH":          testpki.Write(t, "ca", root.CertificatePEM),
			"KAFKA_CERTIFICATE_PATH": testpki.Write(t, "crt", client.CertificatePEM),
			"KAFKA_PRIVATE_KEY_PATH": testpki.Write(t, "key", client.KeyPEM),
			"KAFKA_CA":               "stale", "KAFKA_CERTIFICATE": "stale", "KAFKA_PRIVATE_KEY": "stale",
		},
		"stores": {
			"KAFKA_KEYSTORE_PATH":      testpki.Write(t, "client.keystore.p12", string(keys)),
			"KAFKA_TRUSTSTORE_PATH":    testpki.Write(t, "client.truststore.jks", string(trust)),
			"KAFKA_CREDSTORE_PASSWORD": "changeme",
		},
	} {
		t.Run(name, func(t *testing.T) {
			variables["KAFKA_BROKERS"] = ours
			p := platform(t, variables).With(properties(t, "ssl.truststore.type=jks"))
			wantCause(t, ping(t, clientOptions(t, p)), "")
			p = p.With(properties(t, "bootstrap.servers="+theirs, "security.protocol=SSL", "ssl.ca.pem="+root.CertificatePEM))
			wantCause(t, ping(t, clientOptions(t, p)), "client certificate")
		})
	}
}

func TestRenewalBySwappingALink(t *testing.T) {
	root, next := testpki.Authority(t, "root"), testpki.Authority(t, "next")
	server := root.Issue(t, "b", testpki.Loopback).Server(root)
	var caller atomic.Value
	server.VerifyConnection = func(state tls.ConnectionState) error {
		caller.Store(state.PeerCertificates[0].Subject.CommonName)
		return nil
	}
	current := filepath.Join(t.TempDir(), "..data")
	publish := func(ca, certificate, key string) {
		dir := t.TempDir()
		for name, text := range map[string]string{"ca": ca, "crt": certificate, "key": key} {
			testpki.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		testpki.Check(t, errors.Join(os.Symlink(dir, current+"_tmp"), os.Rename(current+"_tmp", current)))
	}
	first, second, third := root.Issue(t, "first"), root.Issue(t, "second"), root.Issue(t, "third")
	publish(root.CertificatePEM, first.CertificatePEM, first.KeyPEM)
	opts := clientOptions(t, properties(t, "bootstrap.servers="+broker(t, kfake.TLS(server)), "security.protocol=SSL",
		"ssl.ca.location="+current+"/ca", "ssl.certificate.location="+current+"/crt", "ssl.key.location="+current+"/key"))

	for _, step := range []struct{ ca, certificate, key, want string }{
		{root.CertificatePEM, first.CertificatePEM, first.KeyPEM, "first"},
		{root.CertificatePEM, second.CertificatePEM, second.KeyPEM, "second"},
		{root.CertificatePEM, third.CertificatePEM, second.KeyPEM, "second"},
		{"", third.CertificatePEM, third.KeyPEM[:80], "second"},
		{root.CertificatePEM, third.CertificatePEM, third.KeyPEM, "third"},
	} {
		publish(step.ca, step.certificate, step.key)
		if err := ping(t, opts); err != nil || caller.Load() != step.want {
			t.Fatalf("connected as %v, want %s: %v", caller.Load(), step.want, err)
		}
	}
	expired := root.Issue(t, "expired", testpki.Expired)
	publish(root.CertificatePEM, expired.CertificatePEM, expired.KeyPEM)
	wantCause(t, ping(t, opts), "client's certificate has expired")
	publish(next.CertificatePEM, third.CertificatePEM, third.KeyPEM)
	wantCause(t, ping(t, opts), "not trusted")
}

func TestLogins(t *testing.T) {
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		address := broker(t, kfake.EnableSASL(), kfake.Superuser(mechanism, "ann", "a;b=c"))
		base := properties(t, "bootstrap.servers="+address, "security.protocol=SASL_PLAINTEXT", "sasl.mechanism="+mechanism,
			`sasl.jaas.config=x.ScramLoginModule required username='ann' password='a;b=c';`)
		for password, right := range map[string]bool{"": true, "a;b=c": true, "wrong": false} {
			p := base
			if password != "" {
				p = p.With(properties(t, "sasl.username=ann", "sasl.password="+password))
			}
			if err := ping(t, clientOptions(t, p)); (err == nil) != right {
				t.Errorf("%s with the password %q gave %v", mechanism, password, err)
			}
		}
	}
}

func TestDisabledNeedsNoCredentialsAndNeverDials(t *testing.T) {
	address := broker(t)
	p := properties(t, "enabled=false", "bootstrap.servers="+address, "security.protocol=SASL_SSL", "ssl.keystore.location=missing",
		"schema.registry.url=http://"+address, "basic.auth.credentials.source=USER_INFO")
	if err := ping(t, clientOptions(t, p)); !errors.Is(err, config.ErrDisabled) {
		t.Errorf("a ping gave %v", err)
	}
	if _, err := askRegistry(t, p); !errors.Is(err, config.ErrDisabled) {
		t.Errorf("the registry gave %v", err)
	}
}
