package script

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"hash"
	"unicode/utf8"

	"github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"
)

// The native functions behind TextDecoder, URL and crypto. They keep no state.

func encodingName(a args) (any, error) {
	if encoding, err := htmlindex.Get(a.String(0)); err == nil {
		return htmlindex.Name(encoding)
	}
	return nil, nil
}

func decodeText(a args) (any, error) {
	name, source := a.String(0), a.Bytes(1)
	if name == "utf-8" && utf8.Valid(source) {
		return []any{string(source), 0, true}, nil
	}
	encoding, err := htmlindex.Get(name)
	if err != nil {
		return nil, err
	}
	text := make([]byte, 3*len(source)+utf8.UTFMax) // at worst, U+FFFD for each byte
	written, read, err := encoding.NewDecoder().Transform(text, source, a.Bool(2))
	if err != nil && !errors.Is(err, transform.ErrShortSrc) {
		return nil, err
	}
	text = text[:written]
	valid := !bytes.ContainsRune(text, utf8.RuneError) || name == "utf-8" && utf8.Valid(source[:read])
	return []any{string(text), len(source) - read, valid}, nil
}

var urlParts = map[string]struct {
	get func(*url.Url) string
	set func(*url.Url, string)
}{
	"protocol": {(*url.Url).Protocol, (*url.Url).SetProtocol},
	"username": {(*url.Url).Username, (*url.Url).SetUsername},
	"password": {(*url.Url).Password, (*url.Url).SetPassword},
	"host":     {(*url.Url).Host, (*url.Url).SetHost},
	"hostname": {(*url.Url).Hostname, (*url.Url).SetHostname},
	"port":     {(*url.Url).Port, (*url.Url).SetPort},
	"pathname": {(*url.Url).Pathname, (*url.Url).SetPathname},
	"search":   {(*url.Url).Search, (*url.Url).SetSearch},
	"hash":     {(*url.Url).Hash, (*url.Url).SetHash},
}

func partsOf(u *url.Url) map[string]any {
	parts := map[string]any{"href": u.Href(false)}
	for name, part := range urlParts {
		parts[name] = part.get(u)
	}
	return parts
}

func parseURL(a args) (any, error) {
	parse := url.Parse
	if base := a.Bytes(1); base != nil {
		parse = func(reference string) (*url.Url, error) { return url.ParseRef(string(base), reference) }
	}
	if u, err := parse(a.String(0)); err == nil {
		return partsOf(u), nil
	}
	return nil, nil
}

func normalURL(a args) (any, error) {
	if u, err := url.Parse(a.String(0)); err == nil {
		return u.Href(false), nil
	}
	return nil, nil
}

func changeURL(a args) (any, error) {
	u, err := url.Parse(a.String(0))
	if err != nil {
		return nil, err
	}
	urlParts[a.String(1)].set(u, a.String(2))
	return partsOf(u), nil
}

func random(a args) (any, error) {
	b := make([]byte, a.Int(0))
	_, err := rand.Read(b)
	return b, err
}

var hashes = map[string]func() hash.Hash{"SHA-1": sha1.New, "SHA-256": sha256.New, "SHA-384": sha512.New384, "SHA-512": sha512.New}

func digest(a args) (any, error) {
	newHash := hashes[a.String(0)]
	h := newHash()
	if key := a.Bytes(2); key != nil {
		h = hmac.New(newHash, key)
	}
	h.Write(a.Bytes(1))
	return h.Sum(nil), nil
}
