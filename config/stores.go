package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"github.com/hark/hark/internal/keystore"
)

var pemText = kind{"PEM text", func(value string) (string, error) {
	if err := keystore.CheckPEM(value); err != nil {
		return "", fmt.Errorf(`%w; in a properties file, end each line but the last with \`, err)
	}
	return value, nil
}}

// source returns whichever of a file and a text property is set, and its name.
func (p Properties) source(fileProperty, textProperty string) (keystore.Source, string) {
	if path := p.Get(fileProperty); path != "" {
		return keystore.File(path), fileProperty
	}
	if text := p.Get(textProperty); text != "" {
		return keystore.Text(text), textProperty
	}
	return nil, ""
}

// authorities returns nil when the system's are to be trusted.
func (p Properties) authorities(prefix string) (*keystore.Renewed[*x509.CertPool], error) {
	source, name := p.source(prefix+"ssl.truststore.location", prefix+"ssl.truststore.certificates")
	if source == nil || p.Get(name) == "probe" { // librdkafka's word for the system's
		return nil, nil
	}
	roots, err := keystore.Renew(func(contents [][]byte) (*x509.CertPool, error) {
		certificates, err := keystore.Authorities(contents[0], p.Get(prefix+"ssl.truststore.password"))
		pool := x509.NewCertPool()
		for _, certificate := range certificates {
			pool.AddCert(certificate)
		}
		return pool, err
	}, source)
	return roots, p.storeError(err, name, prefix+"ssl.truststore.password", "")
}

// clientIdentity returns nil when the client has no certificate.
func (p Properties) clientIdentity(prefix string) (*keystore.Renewed[*tls.Certificate], error) {
	storePassword, keyPassword := prefix+"ssl.keystore.password", prefix+"ssl.key.password"
	if store, name := p.source(prefix+"ssl.keystore.location", ""); store != nil {
		identity, err := keystore.Renew(func(contents [][]byte) (*tls.Certificate, error) {
			return keystore.Identity(contents[0], p.Get(storePassword), p.Get(keyPassword))
		}, store)
		return identity, p.storeError(err, name, storePassword, keyPassword)
	}

	chain, chainName := p.source(prefix+"ssl.certificate.location", prefix+"ssl.keystore.certificate.chain")
	key, keyName := p.source(prefix+"ssl.key.location", prefix+"ssl.keystore.key")
	switch {
	case chain == nil && key == nil:
		return nil, nil
	case chain == nil:
		return nil, p.errorf(keyName, "needs a certificate; set %sssl.certificate.location or %[1]sssl.keystore.certificate.chain", prefix)
	case key == nil:
		return nil, p.errorf(chainName, "needs a key; set %sssl.key.location or %[1]sssl.keystore.key", prefix)
	}
	identity, err := keystore.Renew(func(contents [][]byte) (*tls.Certificate, error) {
		return keystore.Pair(contents[0], contents[1], p.Get(keyPassword))
	}, chain, key)
	if err != nil {
		err = fmt.Errorf("with %s: %w", p.settings()[chainName].Name, err)
	}
	return identity, p.storeError(err, keyName, storePassword, keyPassword)
}

// storeError names the property at fault, and the password's where that is the cause.
func (p Properties) storeError(err error, name, storePassword, keyPassword string) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, keystore.ErrStorePassword):
		return p.errorf(name, "%w; check %s", err, storePassword)
	case errors.Is(err, keystore.ErrKeyPassword):
		return p.errorf(name, "%w; check %s", err, keyPassword)
	}
	return p.errorf(name, "%w", err)
}
