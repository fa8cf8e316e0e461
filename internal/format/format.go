// Package format owns the formats of keys and values, and the one JSON form of
// a whole record.
//
// It may import the root package, avro, internal/avro, internal/failure,
// internal/frame and internal/tape.
package format

import (
	"context"
	"fmt"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/tape"
)

// A Format reads and writes one kind of key or value. It is safe for concurrent
// use, and is never given a null payload.
//
// An error that is not marked [hark.Unavailable] means that the input does not
// fit. It names the likely fix and never quotes the payload.
type Format interface {
	// AppendJSON appends the payload as JSON text on one line.
	AppendJSON(ctx context.Context, dst []byte, p hark.Payload) ([]byte, Schema, error)
	// AppendTape validates the payload and appends it to t as one value.
	AppendTape(ctx context.Context, t *tape.Tape, p hark.Payload) (Schema, error)
	// Encode is the reverse of AppendJSON: p.Bytes is JSON text, and the result
	// is what to store on that side of p.Topic. The result is never nil.
	Encode(ctx context.Context, p hark.Payload) ([]byte, error)
}

// Schema identifies a writer's schema. It is zero for a payload that names none.
type Schema struct {
	// Name is the full name of the schema's type, if it is known.
	Name string
	// ID is the registry's id, or 0 if the payload gave only a GUID.
	ID int
}

// The formats that need no registry.
var (
	String Format = text{}
	Bytes  Format = raw{}
	JSON   Format = jsonText{}
	Int    Format = integer{size: 4, name: "int"}
	Long   Format = integer{size: 8, name: "long"}
	Double Format = double{}
)

// Named returns the format of that name; no name means string. It calls avro
// only for "avro", so that no other format needs a registry.
func Named(name string, avro func() (Format, error)) (Format, error) {
	switch name {
	case "", "string":
		return String, nil
	case "bytes":
		return Bytes, nil
	case "json":
		return JSON, nil
	case "int":
		return Int, nil
	case "long":
		return Long, nil
	case "double":
		return Double, nil
	case "avro":
		return avro()
	case "protobuf", "proto":
		return nil, fmt.Errorf("the format %s is not supported; use bytes, and decode Protobuf in the handler", name)
	default:
		return nil, fmt.Errorf("unknown format %q; use string, bytes, json, avro, int, long or double", name)
	}
}
