package avro_test

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/format"
	"github.com/hark/hark/internal/testpki"
)

// A dialect is how one product's answers differ from the embedded registry's.
type dialect struct {
	serves  *regexp.Regexp
	refusal int
	edit    func(answer map[string]any)
}

var dialects = map[string]dialect{
	"Confluent": {
		serves: regexp.MustCompile(``), refusal: http.StatusUnauthorized,
		edit: func(answer map[string]any) {
			answer["schemaType"], answer["ts"], answer["deleted"] = "AVRO", 1715938200000, false
			answer["ruleSet"] = map[string]any{"domainRules": []any{map[string]any{"kind": "OF_A_LATER_RELEASE"}}}
		},
	},
	"Karapace": {
		serves: regexp.MustCompile(`^/schemas/ids/\d+$|^/subjects/.+/versions/\w+$`), refusal: http.StatusNotFound,
		edit: func(answer map[string]any) {
			delete(answer, "schemaType")
			delete(answer, "guid")
			answer["compatibility"], answer["maxId"], answer["subjects"] = "BACKWARD", nil, nil
		},
	},
}

// serve puts the dialect in front of an embedded registry, behind mutual TLS.
func (d dialect) serve(t *testing.T, behind *harktest.Registry, authority *testpki.Pair, authorization string) string {
	t.Helper()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != authorization:
			http.Error(w, `{"error_code":40403,"message":"Schema not found"}`, d.refusal)
		case !d.serves.MatchString(r.URL.Path):
			http.NotFound(w, r)
		default:
			inner, answer := httptest.NewRecorder(), map[string]any{}
			behind.Fake().Handler().ServeHTTP(inner, r)
			testpki.Check(t, json.Unmarshal(inner.Body.Bytes(), &answer))
			d.edit(answer)
			w.WriteHeader(inner.Code)
			testpki.Check(t, json.NewEncoder(w).Encode(answer))
		}
	}))
	server.TLS = authority.Issue(t, "registry", testpki.Loopback).Server(authority)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

func TestDialectsLoginsAndTLS(t *testing.T) {
	behind, authority := harktest.NewRegistry(t), testpki.Authority(t, "authority")
	p, client := withReferences(behind), authority.Issue(t, "client")
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte("svc:se:cret"))
	connect := func(url string, login map[string]string) *format.Avro {
		properties := map[string]string{
			"schema.registry.url":                            url,
			"schema.registry.ssl.truststore.type":            "PEM",
			"schema.registry.ssl.truststore.certificates":    authority.CertificatePEM,
			"schema.registry.ssl.keystore.type":              "PEM",
			"schema.registry.ssl.keystore.certificate.chain": client.CertificatePEM,
			"schema.registry.ssl.keystore.key":               client.KeyPEM,
		}
		maps.Copy(properties, login)
		return must(format.NewAvro(must(config.NewProperties(properties))))
	}
	userInfo := func(info string) map[string]string {
		return map[string]string{"basic.auth.credentials.source": "USER_INFO", "basic.auth.user.info": info}
	}

	for name, d := range dialects {
		t.Run(name, func(t *testing.T) {
			url := d.serve(t, behind, authority, basic)
			for login, f := range map[string]*format.Avro{
				"USER_INFO": connect(url, userInfo("svc:se:cret")),
				"URL":       connect(strings.Replace(url, "//", "//svc:se%3Acret@", 1), map[string]string{"basic.auth.credentials.source": "URL"}),
				"SASL_INHERIT": connect(url, map[string]string{
					"basic.auth.credentials.source": "SASL_INHERIT", "security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN",
					"sasl.jaas.config": `org.apache.kafka.common.security.plain.PlainLoginModule required username="svc" password="se:cret";`,
				}),
				"bearer": connect(d.serve(t, behind, authority, "Bearer abc"), map[string]string{
					"bearer.auth.credentials.source": "STATIC_TOKEN", "bearer.auth.token": "abc",
				}),
			} {
				text, _, err := f.AppendJSON(t.Context(), nil, p)
				again, encodeErr := f.Encode(t.Context(), hark.Payload{Topic: p.Topic, Bytes: text})
				if string(text) != referringJSON || string(again) != string(p.Bytes) {
					t.Errorf("%s: read %s, %v; wrote %q, %v", login, text, err, again, encodeErr)
				}
			}

			stranger := testpki.Authority(t, "stranger").CertificatePEM
			for want, f := range map[string]*format.Avro{
				"credentials":       connect(url, userInfo("svc:se:wrong")),
				"127.0.0.1":         connect(strings.Replace(url, "//", "//svc:wrong@", 1), nil),
				"unknown authority": connect(url, map[string]string{"schema.registry.ssl.truststore.certificates": stranger}),
			} {
				_, _, err := f.AppendJSON(t.Context(), nil, p)
				if wantError(t, err, failure.Unavailable, "schema id 4", want); err != nil && strings.Contains(err.Error(), "wrong") {
					t.Errorf("%v: holds the password", err)
				}
			}
		})
	}
}
