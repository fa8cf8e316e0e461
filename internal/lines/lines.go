// Package lines owns records as lines of text: writing out what a reader gives,
// and sending what an input holds. Each direction is the reverse of the other.
//
// It imports the root package, format and failure.
package lines

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/format"
)

// A Layout says what a line holds.
type Layout struct {
	// A nil format leaves the bytes as they are. Outside whole records, the key is
	// there only if it has a format, and a tab follows it.
	format.Record
	// Whole makes each line a whole record in JSON.
	Whole bool
}

const null = "null"

// append appends r's line. On an error it returns dst as it was.
func (l *Layout) append(ctx context.Context, dst []byte, r *hark.Record[[]byte]) (out []byte, err error) {
	if l.Whole {
		r.Attempt = 0 // only a handler makes attempts
		if out, err = l.Append(ctx, dst, r); err != nil {
			return dst, err
		}
		return append(out, '\n'), nil
	}
	if out = dst; l.Key != nil {
		if out, err = appendSide(ctx, out, l.Key, r.KeyPayload()); err != nil {
			return dst, failure.Decoding("key", r.Offset, err)
		}
		out = append(out, '\t')
	}
	if out, err = appendSide(ctx, out, l.Value, format.ValuePayload(r)); err != nil {
		return dst, failure.Decoding("value", r.Offset, err)
	}
	return append(out, '\n'), nil
}

// appendSide writes JSON, but text and base64 without their quotes.
func appendSide(ctx context.Context, dst []byte, f format.Format, p hark.Payload) ([]byte, error) {
	switch {
	case p.Bytes == nil:
		return append(dst, null...), nil
	case f == nil, f == format.String && utf8.Valid(p.Bytes):
		return append(dst, p.Bytes...), nil
	case f == format.Bytes:
		return base64.StdEncoding.AppendEncode(dst, p.Bytes), nil
	}
	dst, _, err := f.AppendJSON(ctx, dst, p)
	return dst, err
}

// parse returns the message for a line. It keeps none of the line's bytes.
func (l *Layout) parse(ctx context.Context, topic string, line []byte) (m hark.Message, err error) {
	m.Topic = topic
	if l.Whole {
		r, err := l.Parse(ctx, topic, line)
		m.Key, m.Value, m.Headers, m.Timestamp = r.Key, r.Value, r.Headers, r.Timestamp
		if r.Partition >= 0 {
			m.Partition = &r.Partition
		}
		return m, err
	}
	if l.Key != nil {
		key, value, found := bytes.Cut(line, []byte{'\t'})
		if !found {
			return m, errors.New("it has no tab between a key and a value")
		}
		if m.Key, err = parseSide(ctx, l.Key, hark.Payload{Topic: topic, IsKey: true, Bytes: key}); err != nil {
			return m, fmt.Errorf("encoding the key: %w", err)
		}
		line = value
	}
	if m.Value, err = parseSide(ctx, l.Value, hark.Payload{Topic: topic, Bytes: line}); err != nil {
		return m, fmt.Errorf("encoding the value: %w", err)
	}
	return m, nil
}

// parseSide takes null for a null only where it cannot be text or base64, because
// a tombstone that nobody meant deletes a key.
func parseSide(ctx context.Context, f format.Format, p hark.Payload) ([]byte, error) {
	switch {
	case f == format.String && !utf8.Valid(p.Bytes):
		return nil, errors.New("it is not UTF-8 text; convert the input, or give no format to send its bytes as they are")
	case f == nil, f == format.String:
		return append([]byte{}, p.Bytes...), nil
	case f == format.Bytes:
		decoded, err := base64.StdEncoding.AppendDecode([]byte{}, bytes.TrimSpace(p.Bytes))
		if err != nil {
			return nil, errors.New("it is not base64; give no format to send its bytes as they are")
		}
		return decoded, nil
	case string(bytes.TrimSpace(p.Bytes)) == null:
		return nil, nil
	}
	return f.Encode(ctx, p)
}
