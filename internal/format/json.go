package format

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"unicode/utf8"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/frame"
	"github.com/hark/hark/internal/tape"
)

type jsonText struct{}

func (jsonText) AppendTape(_ context.Context, t *tape.Tape, p hark.Payload) (Schema, error) {
	body, id := frame.JSON(p.Bytes)
	schema, err := Schema{ID: id}, t.AddJSON(body)
	switch {
	case err == nil:
		return schema, nil
	case frame.Is(p.Bytes):
		return schema, fmt.Errorf("%w, after a schema registry's frame; if it is Avro, set the format to avro", err)
	default:
		return schema, fmt.Errorf("%w; if it is not meant to be JSON, set the format to string or bytes", err)
	}
}

// tapes are for reading JSON, which they do in a fraction of the time of
// [json.Valid], checking UTF-8 too.
var tapes = sync.Pool{New: func() any { return new(tape.Tape) }}

func borrowTape() *tape.Tape {
	t, _ := tapes.Get().(*tape.Tape)
	return t
}

func returnTape(t *tape.Tape) {
	t.Reset()
	tapes.Put(t)
}

// unquote returns the text of a JSON string, valid until t is reset. Half a
// surrogate pair is not text.
func unquote(t *tape.Tape, jsonText []byte) (text []byte, ok bool) {
	at := t.Len()
	if t.AddJSON(jsonText) != nil || t.Kind(at) != tape.String {
		return nil, false
	}
	return t.Text(at), utf8.Valid(t.Text(at))
}

func (f jsonText) AppendJSON(ctx context.Context, dst []byte, p hark.Payload) ([]byte, Schema, error) {
	t := borrowTape()
	schema, err := f.AppendTape(ctx, t, p)
	returnTape(t)
	if err != nil {
		return dst, schema, err
	}
	body, _ := frame.JSON(p.Bytes)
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
