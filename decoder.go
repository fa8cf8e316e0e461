package hark

import (
	"context"
	"errors"
	"unicode/utf8"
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
