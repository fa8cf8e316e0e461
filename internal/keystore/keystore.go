// Package keystore reads keys and certificates from JKS, PKCS#12 and PEM data.
// The data's own first bytes decide its format, because Java opens either
// kind of store under either name and services rely on that.
//
// It imports nothing from Hark. No error holds a password or part of a key.
package keystore

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"

	"software.sslmate.com/src/go-pkcs12"
)

// A wrong password and a damaged file cannot be told apart.
var (
	// ErrStorePassword means that a JKS or PKCS#12 store did not open.
	ErrStorePassword = errors.New("the store's password is wrong or missing")
	// ErrKeyPassword means that a private key did not decrypt.
	ErrKeyPassword = errors.New("the key's password is wrong or missing")
)

var errUnknownFormat = errors.New("not a JKS, PKCS#12 or PEM file, or not a whole one")

type format int

const (
	formatUnknown format = iota
	formatJKS
	formatDER // PKCS#12, or a bare certificate
	formatPEM
)

func formatOf(data []byte) format {
	switch {
	case bytes.HasPrefix(data, []byte{0xfe, 0xed, 0xfe, 0xed}):
		return formatJKS
	case len(data) > 1 && data[0] == 0x30 && data[1] >= 0x80:
		return formatDER
	case bytes.Contains(data, pemBegin):
		return formatPEM
	}
	return formatUnknown
}

// Authorities returns the certificates of a trust store, at least one.
func Authorities(data []byte, password string) ([]*x509.Certificate, error) {
	var certificates []*x509.Certificate
	var err error
	switch formatOf(data) {
	case formatJKS:
		certificates, err = jksAuthorities(data, password)
	case formatDER:
		certificates, err = derAuthorities(data, password)
	case formatPEM:
		certificates, err = pemCertificates(data)
	default:
		err = errUnknownFormat
	}
	if err == nil && len(certificates) == 0 {
		err = errors.New("it holds no certificate")
	}
	return certificates, err
}

func derAuthorities(data []byte, password string) ([]*x509.Certificate, error) {
	if certificates, err := x509.ParseCertificates(data); err == nil {
		return certificates, nil
	}
	certificates, err := pkcs12.DecodeTrustStore(data, password)
	if err == nil {
		return certificates, nil
	}
	// One file often serves as both key store and trust store.
	if _, first, rest, err := pkcs12.DecodeChain(data, password); err == nil {
		return append(rest, first), nil
	}
	return nil, pkcs12Error(err)
}

// Identity returns the key and certificate chain of a key store. An empty
// keyPassword means storePassword.
func Identity(data []byte, storePassword, keyPassword string) (*tls.Certificate, error) {
	if keyPassword == "" {
		keyPassword = storePassword
	}
	switch formatOf(data) {
	case formatJKS:
		return jksIdentity(data, storePassword, keyPassword)
	case formatDER:
		key, first, rest, err := pkcs12.DecodeChain(data, storePassword)
		if err != nil {
			return nil, pkcs12Error(err)
		}
		return assemble(key, append([]*x509.Certificate{first}, rest...))
	case formatPEM:
		return Pair(data, data, keyPassword)
	default:
		return nil, errUnknownFormat
	}
}

// Pair returns the identity that a PEM certificate chain and a PEM key make.
func Pair(chain, key []byte, password string) (*tls.Certificate, error) {
	certificates, err := pemCertificates(chain)
	if err != nil {
		return nil, err
	}
	private, err := pemKey(key, password)
	if err != nil {
		return nil, err
	}
	return assemble(private, certificates)
}

func pkcs12Error(err error) error {
	if errors.Is(err, pkcs12.ErrIncorrectPassword) || errors.Is(err, pkcs12.ErrDecryption) {
		return ErrStorePassword
	}
	return fmt.Errorf("%w; export its contents as PEM with openssl pkcs12", err)
}

// assemble puts the key's own certificate first and follows its issuers. A
// store lists certificates in any order and may hold unrelated ones, and
// Java's servers reject a chain that is out of order.
func assemble(key crypto.PrivateKey, certificates []*x509.Certificate) (*tls.Certificate, error) {
	signer, ok := key.(crypto.Signer)
	if !ok {
		return nil, errors.New("the key cannot sign; use an RSA, ECDSA or Ed25519 key")
	}
	public, _ := signer.Public().(interface{ Equal(crypto.PublicKey) bool })
	next := slices.IndexFunc(certificates, func(c *x509.Certificate) bool { return public.Equal(c.PublicKey) })
	if next < 0 {
		return nil, errors.New("the key belongs to none of the certificates")
	}
	identity := &tls.Certificate{PrivateKey: key, Leaf: certificates[next]}
	for next >= 0 {
		link := certificates[next]
		identity.Certificate = append(identity.Certificate, link.Raw)
		certificates = slices.DeleteFunc(certificates, link.Equal)
		next = slices.IndexFunc(certificates, func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, link.RawIssuer) })
	}
	return identity, nil
}
