package format

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/tape"
)

type jsonText struct{}

// unframe drops what may come before the JSON: a registry's prefix, which JSON
// cannot be mistaken for, or the byte order mark that .NET's writers add.
func unframe(payload []byte) ([]byte, Schema) {
	if framed(payload) {
		return payload[frameSize:], Schema{ID: int(binary.BigEndian.Uint32(payload[1:]))}
	}
	return bytes.TrimPrefix(payload, []byte("\ufeff")), Schema{}
}

func (jsonText) AppendTape(_ context.Context, t *tape.Tape, p hark.Payload) (Schema, error) {
	body, schema := unframe(p.Bytes)
	err := t.AddJSON(body)
	switch {
	case err == nil:
		return schema, nil
	case framed(p.Bytes):
		return schema, fmt.Errorf("%w, after a schema registry's frame; if it is Avro, set the format to avro", err)
	default:
		return schema, fmt.Errorf("%w; if it is not meant to be JSON, set the format to string or bytes", err)
	}
}

// validators are tapes that are filled only to see whether they can be, which
// takes a fraction of the time of [json.Valid] and checks UTF-8 too.
var validators = sync.Pool{New: func() any { return new(tape.Tape) }}

func (f jsonText) AppendJSON(ctx context.Context, dst []byte, p hark.Payload) ([]byte, Schema, error) {
	t, _ := validators.Get().(*tape.Tape)
	schema, err := f.AppendTape(ctx, t, p)
	t.Reset()
	validators.Put(t)
	if err != nil {
		return dst, schema, err
	}
	body, _ := unframe(p.Bytes)
	if bytes.IndexByte(body, '\n') < 0 && bytes.IndexByte(body, '\r') < 0 {
		return append(dst, body...), schema, nil
	}
	oneLine := bytes.NewBuffer(dst)
	err = json.Compact(oneLine, body)
	return oneLine.Bytes(), schema, err
}

func (f jsonText) Encode(ctx context.Context, p hark.Payload) ([]byte, error) {
	payload, _, err := f.AppendJSON(ctx, nil, p)
	return payload, err
}
