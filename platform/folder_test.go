package platform_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/platform"
)

func TestEveryListenerKey(t *testing.T) {
	folder, err := files{"h.ts": printer(""), "order.avsc": `"string"`, "hark.conf": `
		kafka { group.id = shared, schema.registry.url = "http://127.0.0.1:1", key.deserializer = org.apache.kafka.common.serialization.LongDeserializer }
		tuned { retry { delay = 2s, max-delay = 1 minute, attempts = 3 }, dead-letter = dlq }
		listeners {
		  all = ${tuned} {
		    topics = [a, b], group = own, handler = "https://user:hunter2@example.com/hunter2?hunter2", enabled = off
		    key = bytes, value = AVRO, reader-schema = /order.avsc, order = key, concurrency = ${N}
		    dead-letter-limit = off, timeout = 250, "batch.size" = 10, batch.wait = 1s, rate = 0.5
		    headers.Authorization = "Bearer hunter2"
		  }
		  least { pattern = "x.*", handler = h }
		}`}.load(t, map[string]string{"N": "8"})
	must(t, err)

	all, least := folder.Listeners[0], folder.Listeners[1]
	want := hark.Listener{
		Name: "all", Topics: []string{"a", "b"}, Group: "own", Disabled: true, Order: hark.ByKey, Concurrency: 8,
		Timeout: 250 * time.Millisecond, Rate: 0.5, RetryDelay: 2 * time.Second, RetryMaxDelay: time.Minute, RetryAttempts: 3,
		DeadLetter: "dlq", DeadLetterLimit: -1, BatchSize: 10, BatchWait: time.Second,
	}
	if !reflect.DeepEqual(all.Listener, want) || all.Key != "bytes" || all.Value != "avro" || !all.Batch {
		t.Errorf("all = %+v", all)
	}
	if printed := fmt.Sprint(all.Entries); strings.Contains(printed, "hunter2") {
		t.Errorf("a secret is printable: %s", printed)
	}
	if least.Group != "shared" || least.Key != "long" || least.Value != "string" || !least.Reads("xy") || least.Reads("axy") {
		t.Errorf("least = %+v", least)
	}
}

func TestFaultsNameTheLineAndTheFix(t *testing.T) {
	listener := func(keys string) string { return "listeners.a {\ntopic = t\nhandler = h\n" + keys + "\n}" }
	for conf, want := range map[string]string{
		"listener {}":                                               "hark.conf:1:1: listener: unknown key; did you mean listeners?",
		"startup = [h, gone]":                                       `hark.conf:1:15: startup[1]: there is no file "gone"`,
		"listeners = [a]":                                           "hark.conf:1:1: listeners: expected an object",
		"listeners.a.handler = h":                                   "hark.conf:1:1: listener a: it reads nothing",
		"listeners.a.topic = t":                                     "hark.conf:1:1: listener a: it has no handler",
		listener("concurency = 2"):                                  "hark.conf:4:1: concurency: unknown key; did you mean concurrency?",
		listener("retry.maxDelay = 2"):                              "hark.conf:4:1: retry.maxDelay: unknown key; did you mean retry.max-delay?",
		listener("kafak.acks = 1"):                                  "did you mean kafka?",
		listener("zzzzzzzz = 1"):                                    "unknown key; the nearest is",
		listener("kafka.groupId = g"):                               "hark.conf:4:1: groupId: not a client property; did you mean group.id?",
		listener("concurrency = 0"):                                 "hark.conf:4:1: concurrency: expected a whole number from 1 up",
		listener("order = random"):                                  "hark.conf:4:1: order: expected partition, key or none",
		listener("timeout = soon"):                                  "hark.conf:4:1: timeout: expected a duration",
		listener("value = protobuf"):                                "hark.conf:4:1: value: the format protobuf is not supported",
		listener("value = avro"):                                    "schema.registry.url",
		listener("pattern = x"):                                     "hark.conf:4:1: pattern: topic is set too",
		listener("retry.attempts = 2"):                              "hark.conf:4:1: retry.attempts: without dead-letter",
		listener("reader-schema = x.avsc"):                          "hark.conf:4:1: reader-schema: only Avro values have one",
		listener("headers.A = b"):                                   "headers are for a handler that is a URL",
		listener(`headers.A = "b\nC: d"`):                           "hark.conf:4:1: headers.A: not a valid HTTP header",
		listener(`handler = "ftp://x"`):                             "hark.conf:4:1: handler: not an http or https URL",
		listener("handler = broken"):                                "broken.ts:2:",
		listener("dead-letter = t"):                                 `hark.conf:1:1: listener "a": it reads its own dead-letter topic`,
		listener("") + "\nlisteners.b = ${listeners.a} {group = a}": `hark.conf:6:1: listener "b": listener "a" reads topic "t" in group "a" too`,
	} {
		_, err := files{"hark.conf": conf, "h.ts": printer(""), "broken.ts": "\nlet = = 1"}.load(t, nil)
		wantError(t, err, want)
	}
	_, err := files{}.load(t, nil)
	wantError(t, err, "has no hark.conf", "hark init")
}

func TestPathsStayInTheFolder(t *testing.T) {
	outside := files{"secret.ts": printer(""), "app/in/h.ts": printer(""), "app/both.js": "", "app/both.ts": "let = = 1"}.write(t, t.TempDir())
	dir := filepath.Join(outside, "app")
	for link, target := range map[string]string{"file.ts": "../secret.ts", "up": outside, "alias": "in"} {
		must(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	for path, want := range map[string]string{
		"/in/h.ts": "", "in/h": "", "/in/h.js": "", "/alias/h.ts": "", "/both": "",
		"/../secret.ts":                     "is not allowed",
		"/in/../in/h.ts":                    "is not allowed",
		`..\secret.ts`:                      "is not allowed",
		"/file.ts":                          "follows a link out of the folder",
		"/file":                             "follows a link out of the folder",
		"/up/secret.ts":                     "follows a link out of the folder",
		"/in":                               "there is no file",
		filepath.Join(outside, "secret.ts"): "there is no file",
	} {
		for _, layout := range []string{"listeners.a {topic = t, handler = %q}", "startup = %q"} {
			files{"hark.conf": fmt.Sprintf(layout, path)}.write(t, dir)
			if _, err := platform.Load(dir, platform.LoadOptions{LookupEnv: lookupIn(nil)}); want != "" {
				wantError(t, err, want)
			} else if err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestFlagsAndSandboxOverrideAListener(t *testing.T) {
	dir := files{"h.ts": printer(""), "hark.conf": `listeners.a { topic = t, handler = h, kafka {
		bootstrap.servers = "far:1", client.id = own, security.protocol = SSL } }`}.write(t, t.TempDir())
	near, err := config.NewProperties(map[string]string{"bootstrap.servers": "near:1"})
	must(t, err)
	for want, options := range map[string]platform.LoadOptions{
		"{bootstrap.servers=near:1 client.id=own security.protocol=SSL}": {Flags: near},
		"{bootstrap.servers=near:1 client.id=own}":                       {Sandbox: near},
	} {
		options.LookupEnv = lookupIn(nil)
		folder, err := platform.Load(dir, options)
		must(t, err)
		if got := folder.Config.Kafka.With(folder.Listeners[0].Kafka).String(); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestListenerFiles(t *testing.T) {
	r := startApp(t, files{
		"shop/h.js":       `exports.onMessage = (text) => console.log(text)`,
		"shop/q.listener": "\ufeff{\"name\": \"${UNSET}.{orders}\",\r\n\"kind\": \"queue\", \"handler\": \"shop/h\", \"description\": \"${kept}\"}",
		"shop/a.listener": `{"name": "orders", "kind": "T", "handler": "/shop/h.js", "location": "/shop/a.listener"}`,
		"shop/b.listener": `{"name": "orders", "kind": "t", "handler": "/shop/h.js"}`,

		"node_modules/x/ignored.listener": "not JSON",
	}, "orders")
	r.produce("orders", "bare text")
	for _, group := range []string{"orders", "/shop/a.listener", "/shop/b.listener"} {
		r.finish(group, "orders")
	}
	r.wantPrinted(strings.Repeat("bare text\n", 3))
}

func TestListenerFileFaults(t *testing.T) {
	for text, want := range map[string]string{
		`{"name": "${TOPIC}", "kind": "Q", "handler": "h"}`:       "x.listener:1: name: the variable TOPIC is not set",
		"{\"name\": \"t\",\n\"kind\": \"X\", \"handler\": \"h\"}": "x.listener:2: kind: expected Q",
		`{"name": "t", "kind": "Q", "handlr": "h"}`:               "did you mean handler?",
		`{"name": "t", "handler": "h"}`:                           `"kind" is not set`,
		`{"name": "t", "kind": "Q", "handler": "../h"}`:           "is not allowed",
		`{"name": "t",}`: "x.listener:1: not valid JSON",
	} {
		f := files{"h.ts": printer(""), "x.listener": text}
		_, err := f.load(t, nil)
		wantError(t, err, want)
	}
}

func TestDisabledFolderRunsNothing(t *testing.T) {
	r := startApp(t, files{
		"h.ts":      `throw new Error("the top level ran")`,
		"hark.conf": "kafka.enabled = false, startup = h, listeners.a { topic = t, handler = h, value = avro, kafka.enabled = true }",
	})
	if s := r.Runtime().Status().Listeners; len(s) != 1 || s[0].State != "disabled" {
		t.Errorf("status = %+v", s)
	}
}
