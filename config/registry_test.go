package config_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/testpki"
)

// echo answers with the login that it was given, and serves tokens at /token.
func echo(w http.ResponseWriter, r *http.Request) {
	login := r.Header.Get("Authorization")
	if user, password, ok := r.BasicAuth(); ok {
		login = user + ":" + password
	}
	if r.URL.Path == "/token" {
		w.Header().Set("Content-Type", "application/json")
		login = fmt.Sprintf(`{"access_token": "for-%s"}`, login)
	}
	fmt.Fprint(w, login, r.Header.Get("target-sr-cluster"))
}

func serve(t *testing.T, secure *tls.Config, handler http.HandlerFunc) (url string) {
	t.Helper()
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if server.TLS = secure; secure != nil {
		server.StartTLS()
	} else {
		server.Start()
	}
	t.Cleanup(server.Close)
	return server.URL
}

func askRegistry(t *testing.T, p config.Properties) (string, error) {
	t.Helper()
	registry, err := p.Registry()
	if err != nil {
		return "", err
	}
	if strings.Contains(registry.URLs[0], "@") {
		t.Errorf("%s holds a login", registry.URLs[0])
	}
	response, err := registry.Client.Get(registry.URLs[0] + "/subjects")
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestRegistryLogins(t *testing.T) {
	root := testpki.Authority(t, "root")
	url, secureURL := serve(t, nil, echo), serve(t, root.Issue(t, "login", testpki.Loopback).Server(nil), echo)
	ca := testpki.Write(t, "ca.pem", root.CertificatePEM)
	withLogin := "schema.registry.url=" + strings.Replace(url, "//", "//url:p%2Fw@", 1)
	const basic, bearer = "basic.auth.credentials.source=", "bearer.auth.credentials.source="
	inherit := bearer + "SASL_OAUTHBEARER_INHERIT|sasl.oauthbearer.token.endpoint.url=" + secureURL + "/token|"
	for pairs, want := range map[string]string{
		"sasl.username=ann|sasl.password=pw": "",
		withLogin:                            "url:p/w",
		withLogin + "|" + basic + "URL|basic.auth.user.info=ann:pw": "url:p/w",
		basic + "USER_INFO|basic.auth.user.info=ann:p:w":            "ann:p:w",
		"basic.auth.user.info=ann:pw":                               "ann:pw",
		basic + "SASL_INHERIT|sasl.username=ann|sasl.password=pw":   "ann:pw",
		"bearer.auth.token=t|bearer.auth.logical.cluster=-lsrc":     "Bearer t-lsrc",

		bearer + "OAUTHBEARER|bearer.auth.client.id=a|bearer.auth.client.secret=b|bearer.auth.issuer.endpoint.url=" + url + "/token": "Bearer for-a:b",
		inherit + "sasl.oauthbearer.client.id=a|sasl.oauthbearer.client.secret=b|https.ca.location=" + ca:                            "Bearer for-a:b",
		inherit + `sasl.jaas.config=OAuthBearerLoginModule required clientId=a clientSecret=b ssl.truststore.location="` + ca + `";`: "Bearer for-a:b",

		basic + "USER_INFO":     "error: must be set to user:password",
		basic + "SASL_INHERIT":  "error: needs a user name",
		bearer + "STATIC_TOKEN": "error: needs bearer.auth.token",
		bearer + "OAUTHBEARER":  "error: needs bearer.auth.issuer.endpoint.url",
		inherit + "sasl.oauthbearer.client.id=a|sasl.oauthbearer.client.secret=b|ssl.ca.location=" + ca: "error: unknown authority",
	} {
		got, err := askRegistry(t, properties(t, "schema.registry.url="+url).With(properties(t, strings.Split(pairs, "|")...)))
		if text, fails := strings.CutPrefix(want, "error: "); fails {
			wantError(t, err, text)
		} else if err != nil || got != want {
			t.Errorf("%s sent %q, %v; want %q", pairs, got, err, want)
		}
	}
}

func TestRegistryTLSAndRedirects(t *testing.T) {
	root := testpki.Authority(t, "root")
	client, server := root.Issue(t, "client"), root.Issue(t, "registry", testpki.Loopback)
	secured := properties(t, "basic.auth.user.info=ann:pw", "schema.registry.ssl.truststore.certificates="+root.CertificatePEM,
		"schema.registry.ssl.keystore.location="+testpki.Write(t, "client.pem", client.KeyPEM+client.CertificatePEM))
	ask := func(p config.Properties, url string) (string, error) {
		return askRegistry(t, p.With(properties(t, "schema.registry.url="+url)))
	}
	redirectTo := func(url string) string {
		return serve(t, server.Server(nil), http.RedirectHandler(url, http.StatusTemporaryRedirect).ServeHTTP)
	}
	mutual := serve(t, server.Server(root), echo)
	if got, err := ask(secured, mutual); got != "ann:pw" {
		t.Errorf("sent %q, %v", got, err)
	}
	if got, err := ask(secured, redirectTo(mutual)); got != "" || err != nil {
		t.Errorf("after a redirect to another port, sent %q, %v", got, err)
	}
	_, err := ask(secured, redirectTo(serve(t, nil, echo)))
	wantError(t, err, "plain http")
	_, err = ask(secured, serve(t, root.Issue(t, "elsewhere").Server(nil), echo))
	wantCause(t, err, "another host name")
	_, err = ask(secured, strings.Replace(serve(t, nil, echo), "http", "https", 1))
	wantCause(t, err, "plaintext port")
	_, err = ask(properties(t, "ssl.truststore.certificates="+root.CertificatePEM), mutual)
	wantCause(t, err, "not trusted")
}
