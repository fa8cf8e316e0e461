package keystore

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"regexp"
	"strings"
)

var (
	pemBegin  = []byte("-----BEGIN ")
	pemMarker = regexp.MustCompile(`[ \t\r\n]*(-----(?:BEGIN|END) [A-Z0-9 ]+-----)[ \t\r\n]*`)
)

// CheckPEM reports whether text is made of whole PEM blocks.
func CheckPEM(text string) error {
	_, err := pemBlocks([]byte(text))
	return err
}

func pemBlocks(data []byte) ([]*pem.Block, error) {
	// A properties file joins continued lines into one, and an environment
	// variable often spells its line breaks.
	rest := bytes.ReplaceAll(data, []byte(`\n`), []byte("\n"))
	rest = pemMarker.ReplaceAll(rest, []byte("\n$1\n"))
	var blocks []*pem.Block
	for {
		var block *pem.Block
		if block, rest = pem.Decode(rest); block == nil {
			break
		}
		blocks = append(blocks, block)
	}
	// Decode skips a broken block, which would let a half-written chain pass.
	if len(blocks) == 0 || len(blocks) != bytes.Count(data, pemBegin) {
		return nil, errors.New("not whole PEM text, from -----BEGIN to -----END")
	}
	return blocks, nil
}

func pemCertificates(data []byte) ([]*x509.Certificate, error) {
	blocks, err := pemBlocks(data)
	if err != nil {
		return nil, err
	}
	var ders [][]byte
	for _, block := range blocks {
		if block.Type == "CERTIFICATE" {
			ders = append(ders, block.Bytes)
		}
	}
	return parseCertificates(ders)
}

// parseCertificates passes over a certificate that Go rejects if others remain:
// bundles of public authorities hold a few, and leaving one out trusts less.
func parseCertificates(ders [][]byte) ([]*x509.Certificate, error) {
	var certificates []*x509.Certificate
	var failure error
	for _, der := range ders {
		if certificate, err := x509.ParseCertificate(der); err != nil {
			failure = err
		} else {
			certificates = append(certificates, certificate)
		}
	}
	if len(certificates) == 0 {
		return nil, cmp.Or(failure, errors.New("it holds no certificate"))
	}
	return certificates, nil
}

func pemKey(data []byte, password string) (crypto.PrivateKey, error) {
	blocks, err := pemBlocks(data)
	if err != nil {
		return nil, err
	}
	for _, block := range blocks {
		switch {
		case block.Type == "ENCRYPTED PRIVATE KEY":
			return decryptPKCS8(block.Bytes, password)
		case block.Headers["DEK-Info"] != "":
			return decryptTraditional(block, password)
		case strings.HasSuffix(block.Type, "PRIVATE KEY"):
			return parseKey(block.Type, block.Bytes)
		}
	}
	return nil, errors.New("it holds no private key")
}

func parseKey(pemType string, der []byte) (crypto.PrivateKey, error) {
	switch pemType {
	case "RSA PRIVATE KEY":
		return x509.ParsePKCS1PrivateKey(der)
	case "EC PRIVATE KEY":
		return x509.ParseECPrivateKey(der)
	default:
		return x509.ParsePKCS8PrivateKey(der)
	}
}
