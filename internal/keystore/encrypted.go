package keystore

import (
	"bytes"
	"crypto"
	"crypto/cipher"
	"crypto/des"
	"crypto/sha1"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/youmark/pkcs8"
)

var errKeyCipher = errors.New("the key is damaged or its encryption is not supported; convert it with openssl pkcs8 -topk8 -v2 aes-256-cbc")

// decryptTraditional opens what "openssl rsa -aes256 -traditional" writes.
func decryptTraditional(block *pem.Block, password string) (crypto.PrivateKey, error) {
	der, err := x509.DecryptPEMBlock(block, []byte(password)) //nolint:staticcheck // The format is weak, but users have such keys.
	if err != nil {
		return nil, ErrKeyPassword
	}
	key, err := parseKey(block.Type, der)
	if err != nil {
		return nil, ErrKeyPassword
	}
	return key, nil
}

var oidSHA1And3DES = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 1, 3}

func decryptPKCS8(der []byte, password string) (key crypto.PrivateKey, err error) {
	// Go's block modes panic on a length that a damaged key can have.
	defer func() {
		if recover() != nil {
			key, err = nil, errKeyCipher
		}
	}()
	var info struct {
		Algorithm pkix.AlgorithmIdentifier
		Data      []byte
	}
	switch _, err := asn1.Unmarshal(der, &info); {
	case err != nil:
		return nil, errKeyCipher
	case password == "":
		return nil, ErrKeyPassword
	case info.Algorithm.Algorithm.Equal(oidSHA1And3DES):
		return decrypt3DES(info.Algorithm.Parameters.FullBytes, info.Data, password)
	}
	key, err = pkcs8.ParsePKCS8PrivateKey(der, []byte(password))
	switch {
	case err == nil:
		return key, nil
	case strings.Contains(err.Error(), "incorrect password"):
		return nil, ErrKeyPassword
	}
	return nil, errKeyCipher
}

// decrypt3DES opens PBE-SHA1-3DES. Older Java reads no newer scheme, so keys
// that were encrypted for Kafka's client use it, and no Go library exports it.
func decrypt3DES(parameters, data []byte, password string) (crypto.PrivateKey, error) {
	var p struct {
		Salt       []byte
		Iterations int
	}
	const mostIterations = 10_000_000
	if _, err := asn1.Unmarshal(parameters, &p); err != nil || len(p.Salt) == 0 || p.Iterations > mostIterations {
		return nil, errKeyCipher
	}
	const forKey, forIV = 1, 2
	block, err := des.NewTripleDESCipher(derive(forKey, 24, password, p.Salt, p.Iterations))
	if err != nil {
		return nil, errKeyCipher
	}
	plain := make([]byte, len(data))
	cipher.NewCBCDecrypter(block, derive(forIV, des.BlockSize, password, p.Salt, p.Iterations)).CryptBlocks(plain, data)
	key, err := x509.ParsePKCS8PrivateKey(plain) // It ignores the padding that follows.
	if err != nil {
		return nil, ErrKeyPassword
	}
	return key, nil
}

// derive is the key derivation of RFC 7292, appendix B.2, with SHA-1.
func derive(purpose byte, size int, password string, salt []byte, iterations int) []byte {
	const v = sha1.BlockSize
	fill := func(b []byte) []byte { return bytes.Repeat(b, v)[:(len(b)+v-1)/v*v] }
	var wide []byte
	for _, unit := range utf16.Encode([]rune(password + "\x00")) {
		wide = binary.BigEndian.AppendUint16(wide, unit)
	}
	input := slices.Concat(fill([]byte{purpose}), fill(salt), fill(wide))
	var derived []byte
	for len(derived) < size {
		sum := sha1.Sum(input)
		for range iterations - 1 {
			sum = sha1.Sum(sum[:])
		}
		derived = append(derived, sum[:]...)
		addend := fill(sum[:])
		for chunk := range slices.Chunk(input[v:], v) {
			carry := 1
			for i := v - 1; i >= 0; i-- {
				carry += int(chunk[i]) + int(addend[i])
				chunk[i], carry = byte(carry), carry>>8
			}
		}
	}
	return derived[:size]
}
