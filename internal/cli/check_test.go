package cli

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/testpki"
	"github.com/hark/hark/internal/testport"
)

// TLS, logins and permissions are checked against Apache Kafka, in e2e/security.

func folderToCheck(t *testing.T, conf string) (dir string) {
	t.Helper()
	dir = filepath.Dir(testpki.Write(t, "hark.conf", conf))
	for name, source := range map[string]string{
		"ok.js":       "export function onRecord() {}",
		"broken.js":   "export function (",
		"misnamed.js": "export function onRecords() {}",
		"eager.js": `import { client } from "sdk/http"; import { env } from "sdk/core"
			client.get(env.get("URL")); export function onRecord() {}`,
	} {
		testpki.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(source), 0o600))
	}
	return dir
}

func clusterToCheck(t *testing.T, opts ...kfake.Opt) *harktest.Broker {
	t.Helper()
	broker, err := harktest.StartBroker(append(opts, kfake.SeedTopics(2, "orders", "orders-dlq"))...)
	testpki.Check(t, err)
	t.Cleanup(func() { broker.Close() })
	return broker
}

// silentPort accepts connections and never answers.
func silentPort(t *testing.T) *net.TCPListener {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	testpki.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

const ordersListener = "listeners.orders { topic = orders, handler = /ok.js, dead-letter = orders-dlq }\n"

func TestCheckPrintsOriginsAndTriesAccess(t *testing.T) {
	broker, registry := clusterToCheck(t), harktest.NewRegistry(t)
	dir := folderToCheck(t, "memory = 64MiB\nkafka.client.id = shop\n"+ordersListener+
		`listeners.all { pattern = "orders.*", handler = /ok.js, kafka.client.rack = "a\\b" }`)
	h := startHark(t, Process{Environ: []string{"KAFKA_SCHEMA_REGISTRY=" + registry.URL()}},
		"check", dir, "-b", broker.Addr(), "-X", "application.id=x")
	h.expect(exitDone, "ok    topic orders: 2 partitions", "ok    group all", "ok    dead-letter topic orders-dlq", "ok    registry",
		"warn  properties: ignoring", "All checks passed, with 1 warning")
	for _, row := range []string{
		`memory +64MiB +\S+hark.conf:1:`, `client.id +shop +\S+hark.conf:2:`, `bootstrap.servers +\S+ +-b`, `group +orders +default`,
		`schema.registry.url +\S+ +\$KAFKA_SCHEMA_REGISTRY`, `kafka.client.rack +a\\b +\S+hark.conf:4:`,
	} {
		if !regexp.MustCompile(row).MatchString(h.stdout.String()) {
			t.Errorf("no row matches %s\n%s", row, h)
		}
	}
	if strings.Contains(h.String(), "ok    topic orders-dlq") {
		t.Errorf("the pattern matched a dead-letter topic\n%s", h)
	}
}

func TestCheckNamesCauses(t *testing.T) {
	broker := clusterToCheck(t, kfake.AllowAutoTopicCreation())
	dir, silent := folderToCheck(t, ordersListener), silentPort(t).Addr().String()

	missing := folderToCheck(t, "listeners.a { topic = typo, handler = /ok.js, dead-letter = none }\nlisteners.b { pattern = ty, handler = /ok.js }")
	for range 2 { // The first run creates nothing.
		runHark(t, "check", missing, "-b", broker.Addr()).expect(exitFailed, "the topic does not exist", "matches no topic", "2 checks failed")
	}
	runHark(t, "check", dir, "-b", silent, "--timeout", "50ms").expect(exitFailed, "no answer came in time", "skip  topics")
	runHark(t, "check", folderToCheck(t, "listeners.a { topic = a, handler = /broken.js }"), "--offline").expect(exitUsage, "broken.js:1:")
	runHark(t, "check", folderToCheck(t, "listeners.a { topic = a, handler = /misnamed.js }"), "--offline").expect(exitUsage, "needs a function onRecord")
	startHark(t, Process{Environ: []string{"URL=http://" + silent}}, "check", "--offline", folderToCheck(t, "listeners.a { topic = a, handler = /eager.js }")).
		expect(exitDone, "warn  listener a", "HTTP request")

	closed := testport.Reserve(t)
	runHark(t, "check", dir, "-b", closed.String()+","+broker.Addr()).expect(exitDone, "warn  bootstrap", "nothing listens")

	broker.Cluster().ControlKey(int16(kmsg.Metadata), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.MetadataResponse)
		response.Brokers = []kmsg.MetadataResponseBroker{{NodeID: 7, Host: "127.0.0.1", Port: int32(closed.Port)}}
		return response, nil, true
	})
	runHark(t, "check", dir, "-b", broker.Addr()).expect(exitFailed, "FAIL  broker 7", "correct its advertised.listeners")
}

func TestCheckShowsNoSecret(t *testing.T) {
	broker := clusterToCheck(t)
	var status int
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, "hunter2")
	}))
	defer registry.Close()

	// The reference page is generated from the table, so this finds every secret property.
	page, err := os.ReadFile("../../docs/properties.md")
	testpki.Check(t, err)
	secrets := regexp.MustCompile("(?m)^\\| `([^`]+)`.* Secret\\. \\|$").FindAllStringSubmatch(string(page), -1)
	if len(secrets) < 10 {
		t.Fatalf("found only %d secret properties", len(secrets))
	}
	for _, secret := range secrets {
		conf := fmt.Sprintf("%skafka { %q = \"ann:hunter2\", security.protocol = PLAINTEXT }\nlisteners.orders.kafka { %[2]q = \"bob:hunter2\" }", ordersListener, secret[1])
		h := runHark(t, "check", folderToCheck(t, conf), "-b", broker.Addr(), "--log-level", "debug")
		if shown := h.String(); strings.Contains(shown, "hunter2") || !strings.Contains(shown, secret[1]) {
			t.Errorf("%s:\n%s", secret[1], shown)
		}
	}

	url := "schema.registry.url=" + strings.Replace(registry.URL, "//", "//ann:hunter2@", 1)
	for answer, cause := range map[int]string{200: "may be a web page", 401: "refused the login", 404: "path in schema.registry.url", 502: "is failing"} {
		status = answer
		h := runHark(t, "check", folderToCheck(t, ordersListener), "-b", broker.Addr(), "-X", url)
		if h.expect(exitFailed, cause); strings.Contains(h.String(), "hunter2") {
			t.Errorf("the secret is shown\n%s", h)
		}
	}
}

func TestDisabledFolderOpensNoConnection(t *testing.T) {
	port := silentPort(t)
	dir := folderToCheck(t, ordersListener+fmt.Sprintf(`listeners.orders.value = avro
		kafka { bootstrap.servers = "%s", schema.registry.url = "http://%[1]s" }`, port.Addr()))
	runHark(t, "check", dir, "--offline").expect(exitDone, "its script loads")

	off := []string{"-X", "enabled=false", "-X", "security.protocol=SASL_SSL", "-X", "ssl.keystore.location=missing.p12"}
	runHark(t, append([]string{"check", dir}, off...)...).expect(exitDone, "nothing is enabled")
	run := startHark(t, Process{}, append([]string{"run", dir, "--http", "off"}, off...)...)
	run.await("the listener is disabled", 1)
	run.stops <- os.Interrupt
	run.expect(exitDone)

	// Connections are accepted in order, so this one must be the first.
	mine, err := net.Dial("tcp", port.Addr().String())
	testpki.Check(t, err)
	defer mine.Close()
	first, err := port.Accept()
	testpki.Check(t, err)
	defer first.Close()
	if first.RemoteAddr().String() != mine.LocalAddr().String() {
		t.Error("a connection was opened")
	}
}
