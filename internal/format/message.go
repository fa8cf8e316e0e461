package format

import (
	"context"
	"strconv"
	"unicode/utf8"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/failure"
)

// AppendMessage appends r as Eclipse Dirigible gives it to onMessage, which is
// with the field names of Java's ConsumerRecord. Keys, values and tags are as
// in [Record.Append], but a null key or value is left out.
func (f Record) AppendMessage(ctx context.Context, dst []byte, r *hark.Record[[]byte]) (out []byte, err error) {
	clock := "CREATE_TIME"
	if r.LogAppendTime {
		clock = "LOG_APPEND_TIME"
	}
	out = append(append(appendPlace(dst, r), `,"timestampType":"`...), clock...)
	out = appendSize(append(out, `","serializedKeySize":`...), r.Key)
	out = appendSize(append(out, `,"serializedValueSize":`...), ValuePayload(r).Bytes)
	if r.Key != nil {
		if out, err = f.appendKey(ctx, out, r); err != nil {
			return dst, err
		}
	}
	if !r.Tombstone {
		if out, _, err = f.appendValue(ctx, out, r); err != nil {
			return dst, err
		}
	}
	return append(appendHeaders(append(out, `,"headers":{"headers":`...), "key", r.Headers), "}}"...), nil
}

func appendSize(dst, payload []byte) []byte {
	if payload == nil {
		return append(dst, "-1"...)
	}
	return strconv.AppendInt(dst, int64(len(payload)), 10)
}

// AppendBareMessage appends the text of a value that is not a tombstone: a
// [String] as it is, and any other format's JSON.
func (f Record) AppendBareMessage(ctx context.Context, dst []byte, r *hark.Record[[]byte]) ([]byte, error) {
	if f.Value == String && utf8.Valid(r.Value) {
		return append(dst, r.Value...), nil
	}
	out, _, err := f.Value.AppendJSON(ctx, dst, ValuePayload(r))
	if err != nil {
		return dst, failure.Decoding("value", r.Offset, err)
	}
	return out, nil
}
