package hark

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hark/hark/internal/frame"
)

// A Decoder turns a key or value into a T. It is called concurrently, and
// [Decode] never calls it on a tombstone.
//
// An error means that the bytes are undecodable, which is permanent. A decoder
// that could not reach its schema registry returns [Unavailable] instead.
type Decoder[T any] func(ctx context.Context, p Payload) (T, error)

// Map adds a step to a decoder, so that a service turns wire types into its own
// at the boundary. An error from the step makes the record undecodable.
func Map[Wire, T any](decode Decoder[Wire], step func(Wire) (T, error)) Decoder[T] {
	return func(ctx context.Context, p Payload) (T, error) {
		wire, err := decode(ctx, p)
		if err != nil {
			var zero T
			return zero, err
		}
		return step(wire)
	}
}

// String is a [Decoder] for UTF-8 text.
func String(_ context.Context, p Payload) (string, error) {
	if !utf8.Valid(p.Bytes) {
		return "", errors.New("it is not UTF-8 text; read it as bytes, or in the format that its producer writes")
	}
	return string(p.Bytes), nil
}

// JSON is a [Decoder] that reads JSON as [json.Unmarshal] does, after a schema
// registry's frame if there is one. Text that is not UTF-8 is an error.
func JSON[T any](_ context.Context, p Payload) (value T, err error) {
	text, _ := frame.JSON(p.Bytes)
	if !utf8.Valid(text) {
		return value, errors.New("it is not JSON, nor even UTF-8 text; if it is Avro, decode it with avro.Into")
	}
	if err = json.Unmarshal(text, &value); err == nil {
		return value, nil
	}
	// These errors quote the record, which must stay out of the log.
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return value, fmt.Errorf("it is not JSON, from byte %d on; decode it in the format that its producer writes", syntax.Offset)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return value, fmt.Errorf("its field %q does not fit the type %v; change the Go type", mismatch.Field, mismatch.Type)
	}
	if _, ok := errors.AsType[*time.ParseError](err); ok {
		return value, errors.New("one of its times is not in RFC 3339 form; read that field as a string")
	}
	if strings.HasPrefix(err.Error(), "json: invalid ") { // these have no type of their own
		return value, errors.New(`one of its fields does not fit a json.Number or a field tagged ",string"; change the Go type`)
	}
	return value, err
}
