package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// ParseJSON returns the platform's configuration overridden by a JSON object
// of client properties. Empty input and null give the platform's alone.
func ParseJSON(data []byte) (*Config, error) {
	entries, err := JSONEntries("JSON", data)
	if err != nil {
		return nil, err
	}
	given, err := FromEntries(entries...)
	if err != nil {
		return nil, err
	}
	cfg, err := Platform()
	if err != nil {
		return nil, err
	}
	cfg.Kafka = cfg.Kafka.With(given)
	return cfg, nil
}

// JSONEntries lists the members of a JSON object for [FromEntries], each with
// the origin "source:line". Nested objects give dotted names, an array gives a
// comma-separated list, and null leaves a property unset.
func JSONEntries(source string, data []byte) ([]Entry, error) {
	text, err := decodeText(source, data)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(text) {
		return nil, fmt.Errorf("%s: not UTF-8 text; save it as UTF-8", source)
	}
	if trimmed := string(bytes.TrimSpace(text)); trimmed == "" || trimmed == "null" {
		return nil, nil
	}
	r := &jsonReader{Decoder: json.NewDecoder(bytes.NewReader(text)), source: source, text: text}
	r.UseNumber()
	if err := r.document(); err != nil {
		return nil, fmt.Errorf("%s: %w", r.origin(), err)
	}
	return r.entries, nil
}

type jsonReader struct {
	*json.Decoder
	source  string
	text    []byte
	entries []Entry
	// breaks counts the line breaks in text[:counted].
	breaks  int
	counted int64
}

func (r *jsonReader) origin() string {
	r.breaks += bytes.Count(r.text[r.counted:r.InputOffset()], []byte("\n"))
	r.counted = r.InputOffset()
	return fmt.Sprintf("%s:%d", r.source, r.breaks+1)
}

// next replaces the decoder's errors, which quote the input and so a secret.
func (r *jsonReader) next() (json.Token, error) {
	token, err := r.Token()
	if err != nil {
		return nil, errors.New("not valid JSON from here; look for a comment, or a missing or extra comma, quote or brace")
	}
	return token, nil
}

func (r *jsonReader) document() error {
	if token, err := r.next(); err != nil {
		return err
	} else if token != json.Delim('{') {
		return errors.New(`expected a JSON object, such as {"bootstrap.servers": "localhost:9092"}`)
	}
	if err := r.object(""); err != nil {
		return err
	}
	if _, err := r.Token(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the JSON object")
	}
	return nil
}

// maxName bounds a dotted name, and with it the depth of nesting.
const maxName = 256

func (r *jsonReader) object(prefix string) error {
	for r.More() {
		key, err := r.next()
		if err != nil {
			return err
		}
		entry := Entry{Name: fmt.Sprint(prefix, key), Origin: r.origin()}
		if len(entry.Name) > maxName {
			return fmt.Errorf("a property's name is longer than %d bytes", maxName)
		}
		if err := r.member(entry); err != nil {
			return err
		}
	}
	_, err := r.next()
	return err
}

func (r *jsonReader) member(entry Entry) error {
	token, err := r.next()
	switch {
	case err != nil || token == nil:
		return err
	case token == json.Delim('{'):
		return r.object(entry.Name + ".")
	case token == json.Delim('['):
		if entry.Value, err = r.list(); err != nil {
			return err
		}
	default:
		entry.Value = scalarText(token)
	}
	r.entries = append(r.entries, entry)
	return nil
}

func (r *jsonReader) list() (string, error) {
	var items []string
	for {
		token, err := r.next()
		if err != nil || token == json.Delim(']') {
			return strings.Join(items, ","), err
		}
		if _, nested := token.(json.Delim); nested || token == nil {
			return "", errors.New("a list may hold only strings, numbers and booleans")
		}
		items = append(items, scalarText(token))
	}
}

// scalarText writes 1000.0 and 1e3 as 1000, since some encoders have only floats.
func scalarText(token json.Token) string {
	if number, ok := token.(json.Number); ok {
		if f, err := number.Float64(); err == nil && f == math.Trunc(f) && math.Abs(f) < 1<<53 {
			return strconv.FormatInt(int64(f), 10)
		}
	}
	return fmt.Sprint(token)
}
