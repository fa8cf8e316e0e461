package format

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/tape"
)

// Record is the JSON form of whole records whose sides have these formats:
//
//	{"topic":"orders","partition":0,"offset":7,"timestamp":1700000000000,
//	 "key":"/wA=","keyEncoding":"base64","value":{"id":1},
//	 "headers":[{"name":"trace","value":"abc"}],
//	 "schema":{"name":"shop.Order","id":3},"attempt":1}
//
// A tag stands beside what it describes, so no value can be mistaken for one.
// "base64" marks bytes, and "json" marks a null that is stored, not a tombstone.
// "schema" is the value's, and like "attempt" and "replayed" is left out when
// there is none.
//
// A nil Format takes any bytes: as text if they are UTF-8, else as base64. So do
// headers, and a [String] key.
type Record struct {
	Key, Value Format
}

// Append appends r on one line, with no line ending. An error comes from
// [failure.Decoding], and leaves dst as it was.
func (f Record) Append(ctx context.Context, dst []byte, r *hark.Record[[]byte]) ([]byte, error) {
	out, err := f.appendKey(ctx, appendPlace(dst, r), r)
	if err != nil {
		return dst, err
	}
	out, schema, err := f.appendValue(ctx, out, r)
	if err != nil {
		return dst, err
	}
	out = appendHeaders(append(out, `,"headers":`...), "name", r.Headers)

	if schema != (Schema{}) {
		out, _ = tape.AppendQuoted(append(out, `,"schema":{"name":`...), []byte(schema.Name))
		out = append(strconv.AppendInt(append(out, `,"id":`...), int64(schema.ID), 10), '}')
	}
	if r.Attempt > 0 {
		out = strconv.AppendInt(append(out, `,"attempt":`...), int64(r.Attempt), 10)
	}
	if r.Replayed {
		out = append(out, `,"replayed":true`...)
	}
	return append(out, '}'), nil
}

// appendPlace opens the object.
func appendPlace(dst []byte, r *hark.Record[[]byte]) []byte {
	// A replayed record's topic comes from a header, so it may be anything.
	dst = appendAny(append(dst, `{"topic":`...), "topic", []byte(r.Topic))
	dst = strconv.AppendInt(append(dst, `,"partition":`...), int64(r.Partition), 10)
	dst = strconv.AppendInt(append(dst, `,"offset":`...), r.Offset, 10)
	return strconv.AppendInt(append(dst, `,"timestamp":`...), r.Timestamp.UnixMilli(), 10)
}

func (f Record) appendKey(ctx context.Context, dst []byte, r *hark.Record[[]byte]) ([]byte, error) {
	if f.Key == String {
		f.Key = nil
	}
	dst, _, err := appendSide(ctx, append(dst, `,"key":`...), "key", f.Key, r.KeyPayload())
	if err != nil {
		return dst, failure.Decoding("key", r.Offset, err)
	}
	return dst, nil
}

func (f Record) appendValue(ctx context.Context, dst []byte, r *hark.Record[[]byte]) ([]byte, Schema, error) {
	dst, schema, err := appendSide(ctx, append(dst, `,"value":`...), "value", f.Value, ValuePayload(r))
	if err != nil {
		return dst, schema, failure.Decoding("value", r.Offset, err)
	}
	return dst, schema, nil
}

func appendHeaders(dst []byte, nameMember string, headers []hark.Header) []byte {
	dst = append(dst, '[')
	for i, h := range headers {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(append(dst, `{"`...), nameMember...), `":`...)
		dst = appendAny(dst, nameMember, []byte(h.Key))
		dst = append(appendAny(append(dst, `,"value":`...), "value", h.Value), '}')
	}
	return append(dst, ']')
}

// ValuePayload returns r's value. Its bytes are nil only for a tombstone.
func ValuePayload(r *hark.Record[[]byte]) hark.Payload {
	p := hark.Payload{Topic: r.Topic, Bytes: r.Value, Headers: r.Headers}
	if r.Tombstone {
		p.Bytes = nil
	} else if p.Bytes == nil {
		p.Bytes = []byte{}
	}
	return p
}

func appendSide(ctx context.Context, dst []byte, member string, f Format, p hark.Payload) ([]byte, Schema, error) {
	if f == nil || p.Bytes == nil {
		return appendAny(dst, member, p.Bytes), Schema{}, nil
	}
	out, schema, err := f.AppendJSON(ctx, dst, p)
	if err != nil {
		return dst, schema, err
	}
	if _, isRaw := f.(raw); isRaw {
		out = appendTag(out, member, "base64")
	} else if isNull(out[len(dst):]) {
		out = appendTag(out, member, "json")
	}
	return out, schema, nil
}

func isNull(jsonText []byte) bool { return string(bytes.TrimSpace(jsonText)) == "null" }

func appendAny(dst []byte, member string, b []byte) []byte {
	if b == nil {
		return append(dst, "null"...)
	}
	if out, ok := tape.AppendQuoted(dst, b); ok {
		return out
	}
	return appendTag(tape.AppendBase64(dst, b), member, "base64")
}

func appendTag(dst []byte, member, tag string) []byte {
	dst = append(append(append(dst, `,"`...), member...), `Encoding":"`...)
	return append(append(dst, tag...), '"')
}

// Parse reads what Append writes, and encodes it for topic or, if that is empty,
// for the topic that the text names. Only "value" is required: without
// "partition" the result's is -1, and without "timestamp" its time is zero.
// Under a nil Format, a string is stored as its text and other JSON as it is.
func (f Record) Parse(ctx context.Context, topic string, jsonText []byte) (hark.Record[[]byte], error) {
	var l line
	if err := l.read(jsonText); err != nil {
		return hark.Record[[]byte]{}, fmt.Errorf(`reading a record such as {"key":"k","value":"v"}: %w`, err)
	}
	if topic != "" {
		l.Topic = topic
	}
	return f.encode(ctx, &l)
}

func (f Record) encode(ctx context.Context, l *line) (r hark.Record[[]byte], err error) {
	r = hark.Record[[]byte]{Topic: l.Topic, Partition: l.Partition, Offset: l.Offset, Attempt: l.Attempt, Replayed: l.Replayed}
	if l.Timestamp != nil {
		r.Timestamp = time.UnixMilli(*l.Timestamp)
	}
	if r.Key, err = encodeSide(ctx, f.Key, l.KeyEncoding, hark.Payload{Topic: l.Topic, IsKey: true, Bytes: l.Key}); err != nil {
		return r, fmt.Errorf("encoding the key: %w", err)
	}
	if r.Value, err = encodeSide(ctx, f.Value, l.ValueEncoding, hark.Payload{Topic: l.Topic, Bytes: l.Value}); err != nil {
		return r, fmt.Errorf("encoding the value: %w", err)
	}
	r.Tombstone = r.Value == nil
	for i, h := range l.Headers {
		name, nameErr := encodeSide(ctx, String, h.NameEncoding, hark.Payload{Bytes: h.Name})
		value, valueErr := encodeSide(ctx, nil, h.ValueEncoding, hark.Payload{Bytes: h.Value})
		if name == nil && nameErr == nil {
			nameErr = errors.New(`it has no "name"`)
		}
		if err := errors.Join(nameErr, valueErr); err != nil {
			return r, fmt.Errorf("encoding header %d: %w", i+1, err)
		}
		r.Headers = append(r.Headers, hark.Header{Key: string(name), Value: value})
	}
	if r.Key != nil && l.KeyEncoding != "base64" {
		r.Headers = HeadersFor(f.Key, true, r.Headers)
	}
	if r.Value != nil && l.ValueEncoding != "base64" {
		r.Headers = HeadersFor(f.Value, false, r.Headers)
	}
	return r, nil
}

func encodeSide(ctx context.Context, f Format, tag string, p hark.Payload) ([]byte, error) {
	switch {
	case tag != "" && tag != "base64" && tag != "json":
		return nil, fmt.Errorf(`unknown encoding %q; use "base64" or "json"`, tag)
	case p.Bytes == nil, tag != "json" && isNull(p.Bytes):
		return nil, nil
	case tag == "base64":
		f = Bytes
	case f == nil && tag == "" && p.Bytes[0] == '"':
		f = String
	case f == nil:
		f = JSON
	}
	return f.Encode(ctx, p)
}
