// Package security_test connects to Apache Kafka's TLS and SASL listeners, with
// stores that keytool and openssl made. Every secret in it holds "hunter2".
package security_test

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/e2e/cluster"
	"github.com/hark/hark/internal/testpki"
)

func TestMain(m *testing.M) { cluster.Main(m) }

const password = "a;b=c hunter2"

// A site is one broker with a listener for each kind of security, a token
// endpoint, and a topic that holds one record.
type site struct {
	kafka  *cluster.Cluster // the broker's OPEN listener, whose user may do anything
	topic  string
	stores string
	// values fill in the ${NAME}s of properties files.
	values map[string]string
	// briefTokens counts the tokens given to the client "brief".
	briefTokens atomic.Int64
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{stores: t.TempDir()}
	makeStores := exec.CommandContext(t.Context(), cluster.Path("e2e", "security", "stores.sh"))
	makeStores.Dir = s.stores
	cluster.Output(t, makeStores)
	issuer := s.startIssuer(t)
	t.Setenv("JAVA_TOOL_OPTIONS", fmt.Sprintf("-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls=%s/keys,%[1]s/token", issuer))

	listeners := []string{"OPEN:PLAINTEXT", "TLS:SSL", "MUTUAL:SSL", "UNNAMED:SSL", "EXPIRED:SSL", "LOGIN:SASL_SSL", "CLEAR:SASL_PLAINTEXT"}
	const modules = "org.apache.kafka.common.security."
	properties := []string{
		"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"super.users=User:ANONYMOUS;User:CN=client;User:ann;User:app;User:brief;User:escaped",
		"ssl.keystore.type=PEM", "ssl.keystore.location=" + s.stores + "/broker.pem",
		"ssl.truststore.type=PEM", "ssl.truststore.location=" + s.stores + "/ca.crt",
		"listener.name.mutual.ssl.client.auth=required",
		"listener.name.unnamed.ssl.keystore.location=" + s.stores + "/unnamed.pem",
		"listener.name.expired.ssl.keystore.location=" + s.stores + "/expired.pem",
		"connections.max.reauth.ms=3600000", // A session then ends with its token.
		"listener.name.clear.sasl.enabled.mechanisms=PLAIN",
		"listener.name.login.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
		"listener.name.login.scram-sha-256.sasl.jaas.config=" + modules + "scram.ScramLoginModule required;",
		"listener.name.login.scram-sha-512.sasl.jaas.config=" + modules + "scram.ScramLoginModule required;",
		"listener.name.login.oauthbearer.sasl.jaas.config=" + modules + "oauthbearer.OAuthBearerLoginModule required;",
		"listener.name.login.oauthbearer.sasl.server.callback.handler.class=" + modules + "oauthbearer.OAuthBearerValidatorCallbackHandler",
		"sasl.oauthbearer.jwks.endpoint.url=" + issuer + "/keys",
		"sasl.oauthbearer.expected.audience=kafka", "sasl.oauthbearer.expected.issuer=issuer",
	}
	for _, name := range []string{"login", "clear"} {
		properties = append(properties, fmt.Sprintf(
			`listener.name.%s.plain.sasl.jaas.config=%splain.PlainLoginModule required user_ann=%q user_guest=%[3]q user_escaped="%s";`,
			name, modules, password, `bl\u00e5 \\"hunter2\\" \\\\`))
	}
	c := cluster.Start(t, cluster.Options{
		Host: "localhost", Listeners: listeners, Properties: properties, Proxies: []string{deadEnd(t)},
		SCRAM: []string{"SCRAM-SHA-256=[name=ann,password=hunter2]", "SCRAM-SHA-512=[name=ann,password=hunter2]"},
	})

	s.values = map[string]string{"STORES": s.stores, "ISSUER": issuer, "MODULES": modules, "PASSWORD": password}
	for _, listener := range append(listeners, "PLAINTEXT") {
		name, _, _ := strings.Cut(listener, ":")
		s.values[name] = c.Listener(t, name)[0]
		s.values[name+"_BY_ADDRESS"] = strings.Replace(s.values[name], "localhost", "127.0.0.1", 1)
	}
	s.kafka = &cluster.Cluster{Addr: s.values["OPEN"]}
	s.topic = s.kafka.Topic(t, 1)
	s.produce(t, s.topic, "greetings")
	return s
}

func (s *site) produce(t *testing.T, topic, value string) {
	t.Helper()
	testpki.Check(t, s.kafka.Client(t).ProduceSync(t.Context(), &kgo.Record{Topic: topic, Value: []byte(value)}).FirstErr())
}

// deadEnd returns an address that hangs up on everyone.
func deadEnd(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testpki.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	return listener.Addr().String()
}

// startIssuer serves signed tokens, and the key that the broker checks them with.
func (s *site) startIssuer(t *testing.T) (url string) {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	testpki.Check(t, err)
	encode := base64.RawURLEncoding.EncodeToString
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path == "/keys" {
			fmt.Fprintf(w, `{"keys": [{"kty": "RSA", "kid": "1", "alg": "RS256", "e": "AQAB", "n": %q}]}`, encode(key.N.Bytes()))
			return
		}
		client, secret, _ := r.BasicAuth()
		if secret != password {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error": "invalid_client", "error_description": %q}`, secret)
			return
		}
		life, audience := int64(3600), "kafka"
		switch client {
		case "brief":
			life = 3
			s.briefTokens.Add(1)
		case "misdirected":
			audience = "another"
		}
		claims := fmt.Appendf(nil, `{"iss": "issuer", "sub": %q, "aud": %q, "scope": %q, "iat": %d, "exp": %d}`,
			client, audience, r.FormValue("scope"), time.Now().Unix(), time.Now().Unix()+life)
		token := encode([]byte(`{"alg": "RS256", "kid": "1"}`)) + "." + encode(claims)
		digest := sha256.Sum256([]byte(token))
		signature, _ := key.Sign(rand.Reader, digest[:], crypto.SHA256)
		fmt.Fprintf(w, `{"access_token": "%s.%s", "token_type": "Bearer", "expires_in": %d}`, token, encode(signature), life)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// file writes a properties file. ${NAME} is one of the site's values, or the
// text of a file among the stores, on continued lines.
func (s *site) file(t *testing.T, name, text string) (path string) {
	t.Helper()
	text = os.Expand(text, func(name string) string {
		if value, ok := s.values[name]; ok {
			return value
		}
		return strings.ReplaceAll(strings.TrimSpace(s.read(t, name)), "\n", " \\\n  ")
	})
	return testpki.Write(t, regexp.MustCompile(`\W+`).ReplaceAllString(name, "-")+".properties", text)
}

func (s *site) read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(s.stores, name))
	testpki.Check(t, err)
	return string(text)
}

// A process is the hark binary at work on a folder with one listener.
type process struct {
	*cluster.Process
	t *testing.T
}

func (s *site) hark(t *testing.T, command, listener string, args ...string) *process {
	t.Helper()
	return s.harkIn(t, []string{}, command, listener, args...)
}

func (s *site) harkIn(t *testing.T, env []string, command, listener string, args ...string) *process {
	t.Helper()
	conf := fmt.Sprintf("listeners.test { topic = %q, group = %q, handler = /print.js\n%s\n}", s.topic, cluster.Name(t), listener)
	dir := filepath.Dir(testpki.Write(t, "hark.conf", conf))
	testpki.Check(t, os.WriteFile(dir+"/print.js", []byte(`export function onRecord(r) { console.log("read", r.value) }`), 0o600))
	args = append([]string{command, dir, "--log-level", "debug"}, args...)
	if command == "run" {
		args = append(args, "--http", "off")
	}
	cmd := exec.Command(cluster.Hark(t), args...)
	cmd.Env = env
	p := &process{cluster.Launch(t, cmd), t}
	t.Cleanup(func() {
		// A line from the middle of each key, and the start of every token.
		secrets := []string{"hunter2", "eyJhbGci"}
		for _, key := range []string{"client.key", "3des.key"} {
			secrets = append(secrets, strings.Split(s.read(t, key), "\n")[8])
		}
		for _, secret := range secrets {
			if strings.Contains(p.Printed(), secret) {
				t.Errorf("the output holds the secret %s", secret)
			}
		}
	})
	return p
}

// stopAfter waits for the process to print a text, and stops it.
func (p *process) stopAfter(text string) {
	p.t.Helper()
	p.Await(text, 1)
	p.Stop()
}

// expect waits for the process to end.
func (p *process) expect(code int, texts ...string) {
	p.t.Helper()
	if err := p.Wait(); p.ProcessState.ExitCode() != code {
		p.t.Errorf("got %v, want the exit code %d", err, code)
	}
	for _, text := range texts {
		if !strings.Contains(p.Printed(), text) {
			p.t.Errorf("the output lacks %q", text)
		}
	}
}
