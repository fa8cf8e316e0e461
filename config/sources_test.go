package config_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/testpki"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const login = `x.PlainLoginModule required username="bjørn" password="a;b=c 🙂";`
	want := properties(t, "bootstrap.servers=a:1,b:2", "security.protocol=SASL_SSL", "sasl.jaas.config="+login)
	clean := "bootstrap.servers=a:1,b:2\nsecurity.protocol=SASL_SSL\nsasl.jaas.config=" + login + "\n"
	continued := strings.ReplaceAll(clean, "required ", "required \\\n    ")
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	json := fmt.Sprintf(`{"bootstrap": {"servers": ["a:1", "b:2"]}, "security.protocol": "sasl_ssl", "group.id": null,
		"sasl.jaas.config": %q}`, login)
	for name, text := range map[string]string{
		"clean":           clean,
		"continued":       continued,
		"continued, CRLF": strings.ReplaceAll(continued, "\n", "\r\n"),
		"continued, CR":   strings.ReplaceAll(continued, "\n", "\r"),
		"marked":          "\ufeff" + clean,
		"UTF-16":          string(wide),
		"comments":        "# Bj\xf8rn's \\\n\n  ! note\n" + clean + "#end",
		"spaces":          "  " + strings.NewReplacer("\n", " \t\n", ",", " , ", "protocol=", "protocol = ").Replace(clean),
		"separators":      strings.NewReplacer("servers=", "servers: ", "protocol=SASL_SSL", "protocol  sasl_ssl").Replace(clean),
		"escapes":         strings.NewReplacer("ø", `\u00f8`, "🙂", `\uD83D\uDE42`, "a:1", `a\:1`).Replace(clean),
		"repeated":        "security.protocol=SSL\n" + strings.TrimSpace(clean) + `\`,
		"clean.json":      json,
		"marked.JSON":     "\ufeff" + strings.ReplaceAll(json, "\n", "\r\n"),
	} {
		got, err := config.ReadFile(testpki.Write(t, name, text))
		if err != nil || got.Identity() != want.Identity() {
			t.Errorf("%s gave %v with %q, %v", name, got, got.Get("sasl.jaas.config"), err)
		}
	}
}

func TestBadFilesNameTheLineAndNoSecret(t *testing.T) {
	key := testpki.Authority(t, "key").KeyPEM
	for text, want := range map[string]string{
		"a.b=1\\\n2\n\ngroupId=g": "file:4: groupId",
		"sasl.jaas.config=x.PlainLoginModule required\n password=\"hunter2\";": "file:1: sasl.jaas.config: it must end with a semicolon",
		"security.protocol=SSL\\\nsasl.password=hunter2":                       "the value is not supported",
		"ssl.keystore.key=" + key:                                              `end each line but the last with \`,
		"sasl.password=hunter2\xe5":                                            "file:1: this line is not UTF-8",
		`ssl.ca.location=C:\users\hunter2`:                                     "four hex digits",
		`ssl.ca.location=C:\temp\ca.pem`:                                       `each backslash as \\`,
		"schema.registry.url=https://ann:hunter2/x@host":                       "percent-encode",
		"a.b=1\n" + key:                   "file:2: this PEM text is no property's value",
		` {"sasl.password": "hunter2"}`:   "file:1: this looks like JSON",
		strings.Repeat("#", 2<<20):        "over 1 MiB",
		"{\n\"sasl.password\": hunter2}":  "file.json:2: not valid JSON",
		"{\"a.b\": 1,\n\n\"groupId\": 2}": "file.json:3: groupId",
		`{"a.b": 1} {}`:                   "text follows",
		`{"a.b": [[1]]}`:                  "a list may hold only",
		strings.Repeat(`{"a":`, 100_000):  "longer than 256",
	} {
		name := "file"
		if text[0] == '{' {
			name += ".json"
		}
		_, err := config.ReadFile(testpki.Write(t, name, text))
		if wantError(t, err, want); strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%v holds the secret", err)
		}
	}
}

func TestStrayAndEmbeddedSecretsAreNotShown(t *testing.T) {
	p, err := config.ReadFile(testpki.Write(t, "file", "sasl.password=\nhunter2\nwrapped.hunter2\nother.tool.token=hunter2\n"+
		"schema.registry.url=https://ann:hunter2@a,https://bob:hunter2@b\nsasl.oauthbearer.token.endpoint.url=https://c/?key=hunter2"))
	testpki.Check(t, err)
	if shown := fmt.Sprint(p, p.Warnings()); strings.Contains(shown, "hunter2") || !strings.Contains(shown, "@a,https://********@b") {
		t.Error(shown)
	}
}

func TestMisplacedKeysAreNotShown(t *testing.T) {
	pair := testpki.Authority(t, "client")
	secret := strings.Split(pair.KeyPEM, "\n")[2]
	// As openssl pkcs12 writes a store out.
	bundle := "Bag Attributes\n    friendlyName: client\n" + pair.CertificatePEM + pair.KeyPEM
	if shown := properties(t, "ssl.keystore.certificate.chain="+bundle, "ssl.keystore.key="+bundle).String(); strings.Contains(shown, secret) {
		t.Error(shown)
	}
	_, err := parse("ssl.keystore.location=" + strings.ReplaceAll(pair.KeyPEM, "\n", " "))
	if wantError(t, err, "holds PEM text"); strings.Contains(fmt.Sprint(err), secret) {
		t.Error(err)
	}
}

func TestParseJSON(t *testing.T) {
	t.Setenv("KAFKA_BROKERS", "")
	t.Setenv("DIRIGIBLE_KAFKA_BOOTSTRAP_SERVER", "platform:1")
	t.Setenv("DIRIGIBLE_KAFKA_ACKS", "1")
	for text, want := range map[string]string{
		"":                                   "",
		" null ":                             "",
		`{"linger.ms": 1000}`:                "1000",
		`{"linger.ms": "1000"}`:              "1000",
		`{"linger.ms": 1e3, "enabled":true}`: "1000",
	} {
		cfg, err := config.ParseJSON([]byte(text))
		testpki.Check(t, err)
		if p := cfg.Kafka; p.Get("linger.ms") != want || p.Get("acks") != "1" || p.Brokers()[0] != "platform:1" {
			t.Errorf("%s gave %v", text, p)
		}
	}
	_, err := config.ParseJSON([]byte("// staging\n{}"))
	wantError(t, err, "look for a comment")
}

func platform(t *testing.T, variables map[string]string) config.Properties {
	t.Helper()
	p, err := config.FromEnvironment(func(name string) string { return variables[name] })
	testpki.Check(t, err)
	return p
}

func TestPlatformCredentialsFollowThePlatformsAddresses(t *testing.T) {
	nais := platform(t, map[string]string{
		"KAFKA_BROKERS": "a:1,b:2", "KAFKA_CA_PATH": "ca", "KAFKA_CERTIFICATE_PATH": "crt", "KAFKA_PRIVATE_KEY_PATH": "key",
		"KAFKA_KEYSTORE_PATH": "p12", "KAFKA_CREDSTORE_PASSWORD": "x",
		"KAFKA_SCHEMA_REGISTRY": "https://r", "KAFKA_SCHEMA_REGISTRY_USER": "ann", "KAFKA_SCHEMA_REGISTRY_PASSWORD": "pw",
	})
	for _, c := range []struct{ first, second, key, login string }{
		{"client.id=x", "group.id=g", "key", "ann:pw"},
		{"bootstrap.servers=B:2, a:1", "schema.registry.url=https://r/", "key", "ann:pw"},
		{"bootstrap.servers=mine:1", "group.id=g", "", "ann:pw"},
		{"group.id=g", "metadata.broker.list=a:1,mine:1", "", "ann:pw"},
		{"bootstrap.servers=a:9", "security.protocol=SSL", "", "ann:pw"},
		{"bootstrap.servers=mine:1", "bootstrap.servers=a:1", "key", "ann:pw"},
		{"schema.registry.url=https://r,https://mine", "group.id=g", "key", ""},
		{"group.id=g", "schema.registry.url=http://r", "key", ""},
		{"ssl.keystore.location=mine.p12", "bearer.auth.token=t", "", ""},
	} {
		first, second := properties(t, c.first), properties(t, c.second)
		for _, p := range []config.Properties{nais.With(first).With(second), nais.With(first.With(second)), nais.With(nais).With(first).With(second)} {
			if p.Get("ssl.key.location") != c.key || p.Get("basic.auth.user.info") != c.login {
				t.Errorf("%+v gave %v", c, p)
			}
		}
	}
	elsewhere := nais.With(properties(t, "bootstrap.servers=mine:1"))
	if got := fmt.Sprint(elsewhere.Warnings()); !strings.Contains(got, "not using the platform's credentials, because bootstrap.servers") {
		t.Errorf("warned %s", got)
	}
	if p := platform(t, map[string]string{"KAFKA_PRIVATE_KEY_PATH": "key", "KAFKA_SCHEMA_REGISTRY_USER": "ann"}); len(p.Entries()) > 0 {
		t.Errorf("credentials without an address gave %v", p)
	}
}

func FuzzFiles(f *testing.F) {
	f.Add("a\\:b = c\\\r\n \\u00e5\nbootstrap.servers=[::1]", false)
	f.Add(`{"a": {"b": [1, true]}, "acks": -1}`, true)
	f.Fuzz(func(t *testing.T, text string, json bool) {
		name := map[bool]string{false: "file", true: "file.json"}[json]
		p, err := config.ReadFile(testpki.Write(t, name, text))
		if err == nil && p.With(p).Identity() != p.Identity() {
			t.Errorf("%v changes when it overrides itself", p)
		}
	})
}
