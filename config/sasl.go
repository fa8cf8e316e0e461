package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	bearer "github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/hark/hark/internal/jaas"
	"github.com/hark/hark/internal/oauth"
)

// jaasOption matches the options that are used, and two that Java's client
// ignores and people often copy from a broker's file.
var jaasOption = regexp.MustCompile(`^(username|password|tokenauth|clientId|clientSecret|scope|extension_.+|ssl\..+|serviceName|user_.+)$`)

var jaasText = kind{"JAAS entry", func(value string) (string, error) {
	entry, err := jaas.Parse(value)
	if err != nil {
		return "", err
	}
	switch entry.Module {
	case "PlainLoginModule", "ScramLoginModule", "OAuthBearerLoginModule":
	case "Krb5LoginModule":
		return "", errKerberos
	case "IAMLoginModule":
		return "", errAWS
	default:
		return "", errors.New("this login module is not supported; use PlainLoginModule, ScramLoginModule or OAuthBearerLoginModule")
	}
	for name := range entry.Options {
		if !jaasOption.MatchString(name) {
			return "", errors.New("an option is not supported; use username, password, tokenauth, clientId, clientSecret, scope, extension_* or ssl.*")
		}
	}
	return value, nil
}}

// jaasOptions is empty when sasl.jaas.config is unset; one that is set has been validated.
func (p Properties) jaasOptions() map[string]string {
	entry, _ := jaas.Parse(p.Get("sasl.jaas.config"))
	return entry.Options
}

func (p Properties) mechanism() (sasl.Mechanism, error) {
	name := p.Get("sasl.mechanism")
	switch name {
	case "":
		return nil, p.errorf("security.protocol", "needs sasl.mechanism: PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER "+
			"(Java's default, Kerberos, is not supported)")
	case "OAUTHBEARER":
		return p.bearerMechanism()
	}
	user, password, err := p.login("sasl.mechanism")
	if err != nil {
		return nil, err
	}
	auth := scram.Auth{User: user, Pass: password, IsToken: strings.EqualFold(p.jaasOptions()["tokenauth"], "true")}
	switch name {
	case "SCRAM-SHA-256":
		return auth.AsSha256Mechanism(), nil
	case "SCRAM-SHA-512":
		return auth.AsSha512Mechanism(), nil
	default:
		return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
	}
}

// login returns the SASL user and password that the named property asks for.
func (p Properties) login(neededBy string) (user, password string, err error) {
	options := p.jaasOptions()
	user = cmp.Or(p.Get("sasl.username"), options["username"])
	password = cmp.Or(p.Get("sasl.password"), options["password"])
	if user == "" || password == "" {
		return "", "", p.errorf(neededBy, "needs a user name and a password, in sasl.jaas.config or in sasl.username and sasl.password")
	}
	return user, password, nil
}

func (p Properties) bearerMechanism() (sasl.Mechanism, error) {
	tokens, err := p.brokerTokens("sasl.mechanism")
	if err != nil {
		return nil, err
	}
	extensions := map[string]string{}
	for option, value := range p.jaasOptions() {
		if name, ok := strings.CutPrefix(option, "extension_"); ok {
			extensions[name] = value
		}
	}
	for _, pair := range split(p.Get("sasl.oauthbearer.extensions")) {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, p.errorf("sasl.oauthbearer.extensions", "takes name=value pairs, separated by commas")
		}
		extensions[name] = value
	}
	return bearer.Oauth(func(ctx context.Context) (bearer.Auth, error) {
		token, err := tokens.Get(ctx)
		return bearer.Auth{Token: token, Extensions: extensions}, err
	}), nil
}

// brokerTokens returns tokens for the OAuth client of the sasl.* properties.
func (p Properties) brokerTokens(neededBy string) (*oauth.Tokens, error) {
	options := p.jaasOptions()
	client := oauth.Client{
		Endpoint:   p.Get("sasl.oauthbearer.token.endpoint.url"),
		ID:         cmp.Or(p.Get("sasl.oauthbearer.client.credentials.client.id"), options["clientId"]),
		Secret:     cmp.Or(p.Get("sasl.oauthbearer.client.credentials.client.secret"), options["clientSecret"]),
		Scope:      cmp.Or(p.Get("sasl.oauthbearer.scope"), options["scope"]),
		FormEncode: p.Get("sasl.oauthbearer.header.urlencode") == "true",
	}
	if client.Endpoint == "" || client.ID == "" || client.Secret == "" {
		return nil, p.errorf(neededBy, "needs sasl.oauthbearer.token.endpoint.url, and a client id and secret: "+
			"clientId and clientSecret in sasl.jaas.config, or sasl.oauthbearer.client.id and .secret")
	}
	for _, name := range []string{"sasl.login.connect.timeout.ms", "sasl.login.read.timeout.ms"} {
		timeout, _ := p.millis(name)
		client.Timeout += cmp.Or(timeout, 10*time.Second)
	}
	endpoint, err := p.tokenEndpointTLS()
	if err != nil {
		return nil, err
	}
	if client.Transport, err = endpoint.tlsClient(""); err != nil {
		return nil, err
	}
	return oauth.New(client), nil
}

// tokenEndpointTLS gathers the ssl.* properties for the token endpoint. As in
// Java, the brokers' own do not apply to it.
func (p Properties) tokenEndpointTLS() (Properties, error) {
	var entries []Entry
	for name, value := range p.jaasOptions() {
		if strings.HasPrefix(name, "ssl.") {
			origin := fmt.Sprintf("%s: sasl.jaas.config", p.settings()["sasl.jaas.config"].Origin)
			entries = append(entries, Entry{Name: name, Value: value, Origin: origin})
		}
	}
	if ca := p.settings()["https.ca.location"]; ca.Value != "" {
		entries = append(entries, Entry{Name: "ssl.ca.location", Value: ca.Value, Origin: ca.Origin + ": " + ca.Name})
	}
	return FromEntries(entries...)
}
