package admin

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hark/hark"
)

const (
	maxShownText    = 256 << 10
	maxShownBytes   = 4 << 10
	maxShownHeaders = 100
	// maxIndented keeps indentation, which grows with the square of the depth, small.
	maxIndented = 32
	// decodePatience is short because the registry may be what the record waits for.
	decodePatience = 3 * time.Second
)

// heldRecord answers GET /api/held.
type heldRecord struct {
	Timestamp time.Time    `json:"timestamp"`
	Key       shown        `json:"key"`
	Value     shown        `json:"value"`
	Headers   []heldHeader `json:"headers"`
	// MoreHeaders counts those that are left out.
	MoreHeaders int `json:"moreHeaders,omitempty"`
}

type heldHeader struct {
	Name  string `json:"name"`
	Value shown  `json:"value"`
}

// shown is bytes, ready to read. It is text even when it is JSON, because a browser
// that parsed it would round large integers.
type shown struct {
	// Form is null, text, json or hex.
	Form string `json:"form"`
	Text string `json:"text"`
	// Size is that of the stored bytes, and Cut says that Text shows only their start.
	Size int  `json:"size"`
	Cut  bool `json:"cut,omitempty"`
	// Error says why they could not be decoded.
	Error string `json:"error,omitempty"`
}

func (a *api) held(_ http.ResponseWriter, r *http.Request) (any, error) {
	l, at, err := a.locate(r.FormValue("listener"), r.FormValue("record"))
	if err != nil {
		return nil, err
	}
	record, err := a.rt.Held(l.Name, at)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), decodePatience)
	defer cancel()
	held := heldRecord{
		Timestamp:   record.Timestamp,
		Key:         a.show(ctx, l.Name, record.KeyPayload()),
		Value:       a.show(ctx, l.Name, hark.Payload{Topic: record.Topic, Bytes: record.Value, Headers: record.Headers}),
		Headers:     []heldHeader{},
		MoreHeaders: max(len(record.Headers)-maxShownHeaders, 0),
	}
	for _, header := range record.Headers[:len(record.Headers)-held.MoreHeaders] {
		held.Headers = append(held.Headers, heldHeader{header.Key, showStored(header.Value)})
	}
	return held, nil
}

func (a *api) show(ctx context.Context, listener string, p hark.Payload) shown {
	stored := showStored(p.Bytes)
	if a.Decode == nil || p.Bytes == nil {
		return stored
	}
	text, err := a.decode(ctx, listener, p)
	if err != nil {
		stored.Error = err.Error()
	}
	if text == nil {
		return stored
	}
	return showText("json", indent(text), len(p.Bytes))
}

// decode returns JSON, or nil. It survives a decoder that panics, as that may be
// why the record is held.
func (a *api) decode(ctx context.Context, listener string, p hark.Payload) (_ []byte, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
		}
	}()
	value, err := a.Decode(ctx, listener, p)
	if err != nil || value == nil {
		return nil, err
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return bytes.TrimSpace(text.Bytes()), nil
}

func showStored(stored []byte) shown {
	switch {
	case stored == nil:
		return shown{Form: "null"}
	case utf8.Valid(stored) && bytes.IndexByte(stored, 0) < 0:
		return showText("text", stored, len(stored))
	}
	dump := hex.Dump(stored[:min(len(stored), maxShownBytes)])
	return shown{Form: "hex", Text: strings.TrimSuffix(dump, "\n"), Size: len(stored), Cut: len(stored) > maxShownBytes}
}

func showText(form string, text []byte, size int) shown {
	start := strings.ToValidUTF8(string(text[:min(len(text), maxShownText)]), "")
	return shown{Form: form, Text: start, Size: size, Cut: len(text) > maxShownText}
}

// indent lays JSON out, unless it is too long or too deep for that to help.
func indent(text []byte) []byte {
	if len(text) > maxShownText {
		return text
	}
	depth, tokens := 0, json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
		switch token {
		case json.Delim('{'), json.Delim('['):
			if depth++; depth > maxIndented {
				return text
			}
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
	}
	var out bytes.Buffer
	_ = json.Indent(&out, text, "", "  ") // the encoder has checked it
	return out.Bytes()
}
