package keystore

import (
	"bytes"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/hark/hark/internal/testpki"
)

// Stores that keytool and openssl make are tested in e2e/security.

type stores struct {
	root, issuer, client *testpki.Pair
	keys, trust          map[string][]byte // all with the password "right"
}

func newStores(t testing.TB) stores {
	t.Helper()
	must := func(data []byte, err error) []byte { testpki.Check(t, err); return data }
	s := stores{root: testpki.Authority(t, "root")}
	s.issuer = s.root.Issue(t, "issuer", testpki.CanIssue)
	s.client = s.issuer.Issue(t, "client")
	password, key := []byte("right"), s.client.Key
	// Out of order, and with a stranger among them.
	others := []*x509.Certificate{s.root.Certificate, testpki.Authority(t, "stranger").Certificate, s.issuer.Certificate}
	withChain := func(block *pem.Block) []byte {
		return append(pem.EncodeToMemory(block), s.root.CertificatePEM+s.client.CertificatePEM+s.issuer.CertificatePEM...)
	}
	//nolint:staticcheck // Users have such keys.
	traditional, err := x509.EncryptPEMBlock(rand.Reader, "EC PRIVATE KEY", must(x509.MarshalECPrivateKey(key)), password, x509.PEMCipherAES256)
	testpki.Check(t, err)

	entry := func(p *testpki.Pair) jks.Certificate {
		return jks.Certificate{Type: "X509", Content: p.Certificate.Raw}
	}
	keyJKS, trustJKS := jks.New(), jks.New()
	testpki.Check(t, keyJKS.SetPrivateKeyEntry("client", jks.PrivateKeyEntry{
		PrivateKey:       must(x509.MarshalPKCS8PrivateKey(key)),
		CertificateChain: []jks.Certificate{entry(s.client), entry(s.issuer), entry(s.root)},
	}, password))
	testpki.Check(t, trustJKS.SetTrustedCertificateEntry("root", jks.TrustedCertificateEntry{Certificate: entry(s.root)}))
	saved := func(store jks.KeyStore) []byte {
		var out bytes.Buffer
		testpki.Check(t, store.Store(&out, password))
		return out.Bytes()
	}

	s.keys = map[string][]byte{
		"JKS":             saved(keyJKS),
		"modern PKCS#12":  must(pkcs12.Modern.Encode(key, s.client.Certificate, others, "right")),
		"legacy PKCS#12":  must(pkcs12.LegacyRC2.Encode(key, s.client.Certificate, others, "right")),
		"PKCS#8 PEM":      withChain(&pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: must(pkcs8.MarshalPrivateKey(key, password, nil))}),
		"traditional PEM": withChain(traditional),
	}
	s.trust = map[string][]byte{
		"JKS":            saved(trustJKS),
		"modern PKCS#12": must(pkcs12.Modern.EncodeTrustStore(others[:1], "right")),
		"legacy PKCS#12": must(pkcs12.LegacyRC2.EncodeTrustStore(others[:1], "right")),
	}
	return s
}

func TestIdentity(t *testing.T) {
	s := newStores(t)
	chain := [][]byte{s.client.Certificate.Raw, s.issuer.Certificate.Raw, s.root.Certificate.Raw}
	for name, data := range s.keys {
		t.Run(name, func(t *testing.T) {
			identity, err := Identity(data, "right", "")
			testpki.Check(t, err)
			if !s.client.Key.Equal(identity.PrivateKey) || !reflect.DeepEqual(identity.Certificate, chain) {
				t.Error("the key or the chain is not the client's")
			}
			for _, password := range []string{"wrong", ""} {
				if _, err := Identity(data, password, ""); !errors.Is(err, ErrStorePassword) && !errors.Is(err, ErrKeyPassword) {
					t.Errorf("the password %q gave %v", password, err)
				}
			}
			if _, err := Identity(data[:len(data)-40], "right", ""); err == nil {
				t.Error("a store that was cut short opened")
			}
		})
	}
	if _, err := Identity(s.keys["JKS"], "right", "wrong"); !errors.Is(err, ErrKeyPassword) {
		t.Errorf("a wrong key password gave %v", err)
	}
	if _, err := Pair([]byte(s.root.CertificatePEM), []byte(s.client.KeyPEM), ""); err == nil {
		t.Error("a key was paired with another's certificate")
	}
}

func TestAuthorities(t *testing.T) {
	s := newStores(t)
	for name, data := range s.trust {
		if _, err := Authorities(data, "wrong"); !errors.Is(err, ErrStorePassword) {
			t.Errorf("%s: a wrong password gave %v", name, err)
		}
	}
	if _, err := Authorities(s.trust["JKS"], ""); err != nil {
		t.Errorf("a JKS trust store needs no password, but: %v", err)
	}
	text := s.root.CertificatePEM
	folder, err := File(filepath.Dir(testpki.Write(t, "root.pem", text)))()
	testpki.Check(t, err)
	s.trust["a folder"] = folder
	s.trust["DER"] = s.root.Certificate.Raw
	s.trust["PEM with a mark, a note and CRLF"] = []byte("\ufeffsubject=root\r\n" + strings.ReplaceAll(text, "\n", "\r\n"))
	s.trust["PEM joined with spaces"] = []byte(strings.ReplaceAll(text, "\n", " "))
	s.trust["PEM joined with nothing"] = []byte(strings.ReplaceAll(text, "\n", ""))
	s.trust["PEM with spelled line breaks"] = []byte(strings.ReplaceAll(text, "\n", `\n`))
	s.trust["indented PEM"] = []byte(strings.ReplaceAll(text, "\n", "\n    "))
	for name, data := range s.trust {
		if got, err := Authorities(data, "right"); err != nil || len(got) != 1 || !got[0].Equal(s.root.Certificate) {
			t.Errorf("%s gave %d certificates, %v", name, len(got), err)
		}
	}
	for _, bad := range []string{"", "text", s.client.KeyPEM, text + text[:100]} {
		if _, err := Authorities([]byte(bad), ""); err == nil {
			t.Errorf("%.30q opened as a trust store", bad)
		}
	}
}

func FuzzStores(f *testing.F) {
	for _, data := range newStores(f).keys {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if identity, err := Identity(data, "right", ""); err == nil && len(identity.Certificate) == 0 {
			t.Error("an identity has no certificate")
		}
		if certificates, err := Authorities(data, "right"); err == nil && len(certificates) == 0 {
			t.Error("a trust store has no certificate")
		}
	})
}
