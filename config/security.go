package config

import (
	"net/http"

	"github.com/twmb/franz-go/pkg/kgo"
)

var pemText, jaasText = anyText, anyText

func (p Properties) securityOptions() ([]kgo.Opt, error) {
	if p.usesTLS() || p.usesSASL() {
		return nil, p.errorf("security.protocol", "only PLAINTEXT is supported")
	}
	return nil, nil
}

// Registry says how to reach the schema registry.
type Registry struct {
	// URLs is empty when schema.registry.url is unset. They hold no credentials.
	URLs []string
	// Client applies TLS and credentials.
	Client *http.Client
}

// Registry returns the schema registry's addresses and a client for them.
func (p Properties) Registry() (Registry, error) {
	for name, set := range p.settings() {
		if securityName.MatchString(name) && name != "security.protocol" {
			return Registry{}, set.errorf("not supported")
		}
	}
	return Registry{URLs: split(p.Get("schema.registry.url")), Client: &http.Client{}}, nil
}
