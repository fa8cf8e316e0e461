package keystore

import (
	"bytes"
	"crypto/sha1"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
)

func openJKS(data []byte, password string) (jks.KeyStore, error) {
	if end := len(data) - sha1.Size; password == "" && end > 0 {
		// The password only seals a JKS file. Without one, Java skips the seal, and
		// the library cannot; so it gets the seal of the empty password.
		seal := sha1.Sum(slices.Concat([]byte("Mighty Aphrodite"), data[:end]))
		data = slices.Concat(data[:end], seal[:])
	}
	store := jks.New(jks.WithOrderedAliases(), jks.WithCaseExactAliases())
	err := store.Load(bytes.NewReader(data), jksPassword(password))
	switch {
	case err == nil:
		return store, nil
	case strings.Contains(err.Error(), "invalid digest"):
		return store, ErrStorePassword
	default:
		return store, fmt.Errorf("a damaged JKS file: %w", err)
	}
}

// jksPassword gives one byte for each character, which the library widens to
// the UTF-16 that Java hashes. That covers Latin-1.
func jksPassword(password string) []byte {
	var narrow []byte
	for _, r := range password {
		narrow = append(narrow, byte(r))
	}
	return narrow
}

func jksAuthorities(data []byte, password string) ([]*x509.Certificate, error) {
	store, err := openJKS(data, password)
	if err != nil {
		return nil, err
	}
	var trusted []jks.Certificate
	for _, alias := range store.Aliases() {
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			trusted = append(trusted, entry.Certificate)
		} else if chain, _ := store.GetPrivateKeyEntryCertificateChain(alias); len(chain) > 0 {
			trusted = append(trusted, chain[0]) // as Java does
		}
	}
	return parseJKSCertificates(trusted)
}

func jksIdentity(data []byte, storePassword, keyPassword string) (*tls.Certificate, error) {
	store, err := openJKS(data, storePassword)
	if err != nil {
		return nil, err
	}
	var aliases []string
	for _, alias := range store.Aliases() {
		if store.IsPrivateKeyEntry(alias) {
			aliases = append(aliases, alias)
		}
	}
	if len(aliases) != 1 {
		return nil, fmt.Errorf("it holds %d keys, and a key store needs exactly one", len(aliases))
	}
	entry, err := store.GetPrivateKeyEntry(aliases[0], jksPassword(keyPassword))
	if err != nil {
		return nil, ErrKeyPassword
	}
	key, err := x509.ParsePKCS8PrivateKey(entry.PrivateKey)
	if err != nil {
		return nil, errors.New("the key is not an RSA, ECDSA or Ed25519 key; keytool makes one with -keyalg RSA")
	}
	chain, err := parseJKSCertificates(entry.CertificateChain)
	if err != nil {
		return nil, err
	}
	return assemble(key, chain)
}

func parseJKSCertificates(entries []jks.Certificate) ([]*x509.Certificate, error) {
	var ders [][]byte
	for _, entry := range entries {
		ders = append(ders, entry.Content)
	}
	return parseCertificates(ders)
}
