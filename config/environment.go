package config

import "os"

// Platform returns the configuration that the environment gives, as NAIS and
// Eclipse Dirigible set it.
func Platform() (*Config, error) {
	kafka, err := FromEnvironment(os.Getenv)
	if err != nil {
		return nil, err
	}
	return &Config{Kafka: kafka}, nil
}

// A variable is an environment variable and the property that it sets.
type variable struct{ name, property string }

// Later variables win over earlier ones.
var platformVariables = []variable{
	{"DIRIGIBLE_KAFKA_BOOTSTRAP_SERVER", "bootstrap.servers"},
	{"DIRIGIBLE_KAFKA_ACKS", "acks"},
	{"KAFKA_BROKERS", "bootstrap.servers"},
	{"KAFKA_SCHEMA_REGISTRY", "schema.registry.url"},
}

// The platform offers its authority and the client's identity in several
// forms. The first complete form is used; files come first because they rotate.
var (
	trustForms = [][]variable{
		{{"KAFKA_CA_PATH", "ssl.truststore.location"}},
		{{"KAFKA_TRUSTSTORE_PATH", "ssl.truststore.location"}, {"KAFKA_CREDSTORE_PASSWORD", "ssl.truststore.password"}},
		{{"KAFKA_CA", "ssl.truststore.certificates"}},
	}
	identityForms = [][]variable{
		{{"KAFKA_CERTIFICATE_PATH", "ssl.certificate.location"}, {"KAFKA_PRIVATE_KEY_PATH", "ssl.key.location"}},
		{{"KAFKA_KEYSTORE_PATH", "ssl.keystore.location"}, {"KAFKA_CREDSTORE_PASSWORD", "ssl.keystore.password"}},
		{{"KAFKA_CERTIFICATE", "ssl.keystore.certificate.chain"}, {"KAFKA_PRIVATE_KEY", "ssl.keystore.key"}},
	}
)

type environment func(name string) string

// FromEnvironment returns the platform's properties, the weakest layer. Its
// credentials apply only while the addresses in force are among the platform's
// own, whatever is stacked on top. An empty variable counts as unset.
func FromEnvironment(getenv func(name string) string) (Properties, error) {
	env := environment(getenv)
	addresses, err := newLayer(env.entries(platformVariables))
	if err != nil {
		return Properties{}, err
	}

	tls := append(env.firstForm(trustForms), env.firstForm(identityForms)...)
	if len(tls) > 0 {
		tls = append(tls, Entry{Name: "security.protocol", Value: "SSL", Origin: tls[0].Origin})
	}
	forBrokers, err := env.credentials(tls, "KAFKA_BROKERS", addresses["bootstrap.servers"])
	if err != nil {
		return Properties{}, err
	}

	var login []Entry
	if user := env("KAFKA_SCHEMA_REGISTRY_USER"); user != "" {
		info := user + ":" + env("KAFKA_SCHEMA_REGISTRY_PASSWORD")
		login = []Entry{{Name: "basic.auth.user.info", Value: info, Origin: "$KAFKA_SCHEMA_REGISTRY_USER"}}
	}
	forRegistry, err := env.credentials(login, "KAFKA_SCHEMA_REGISTRY", addresses["schema.registry.url"])
	if err != nil {
		return Properties{}, err
	}
	return stacked(addresses, forBrokers, forRegistry), nil
}

func (env environment) entries(variables []variable) []Entry {
	var entries []Entry
	for _, v := range variables {
		if value := env(v.name); value != "" {
			entries = append(entries, Entry{Name: v.property, Value: value, Origin: "$" + v.name})
		}
	}
	return entries
}

// firstForm falls back on an incomplete form, so that the missing half is
// reported when a client is built instead of the whole being ignored.
func (env environment) firstForm(forms [][]variable) []Entry {
	var incomplete []Entry
	for _, form := range forms {
		entries := env.entries(form)
		if len(entries) == len(form) {
			return entries
		}
		if incomplete == nil && env(form[0].name) != "" {
			incomplete = entries
		}
	}
	return incomplete
}

// credentials binds entries to the addresses that the named variable gave.
// Without that variable they have nowhere to go.
func (env environment) credentials(entries []Entry, addressVariable string, addresses setting) (layer, error) {
	if env(addressVariable) == "" {
		return layer{}, nil
	}
	bound, err := newLayer(entries)
	only := &audience{property: addresses.key(), addresses: split(addresses.Value)}
	for name, set := range bound {
		set.only = only
		bound[name] = set
	}
	return bound, err
}
