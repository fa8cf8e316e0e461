// Package avro reads and writes Avro that is framed for a schema registry, as
// Confluent's serializers write it.
//
// [Into] makes the decoder that a listener's handler needs:
//
//	registry, err := avro.NewRegistry(cfg.Kafka)
//	handler := hark.Decode(avro.Into[Order](registry), bill)
//
// It may import the root package, config and internal/avro.
package avro

import (
	"context"
	"errors"
	"fmt"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/avro/bind"
	"github.com/hark/hark/internal/avro/encode"
	"github.com/hark/hark/internal/avro/registry"
	"github.com/hark/hark/internal/avro/schema"
)

// A Registry is a client of a schema registry, with a cache. It is safe for
// concurrent use, and needs no closing.
//
// While the registry is away, refuses the credentials or lacks a schema, errors
// are marked [hark.Unavailable], so a listener waits and uses no attempt.
type Registry struct {
	client *registry.Client
}

// NewRegistry returns a client for the registry at schema.registry.url, with the
// properties' credentials and TLS settings. It does not connect.
func NewRegistry(properties config.Properties) (*Registry, error) {
	client, err := registry.New(properties)
	if err != nil {
		return nil, err
	}
	return &Registry{client}, nil
}

// Into returns a decoder of keys or values into T. Make it once: it compiles a
// plan for each writer's schema that it meets.
//
// If T has a method AvroSchema() string, as types from `hark gen go` do, data is
// resolved to that schema as the Avro specification says. Otherwise a struct's
// exported fields are matched by name, and the writer's other fields are skipped:
//
//	type Order struct {
//		ID      int64                                  // id, or any spelling such as Id
//		Total   avro.Decimal `avro:"amount"`
//		Note    *string      `avro:"note,alias=remark"` // a union with null
//		Channel string       `avro:"channel,default=web"`
//		Cached  bool         `avro:"-"`
//	}
//
// A value that its Go type cannot hold exactly, or a struct's field that the
// writer lacks and that has no default, is an error that gives the field's path.
func Into[T any](r *Registry) hark.Decoder[T] {
	writers := registry.NewWriters(r.client, func(writer *schema.Schema) *bind.Program[T] {
		return bind.Compile[T](writer.Root)
	})
	return func(ctx context.Context, p hark.Payload) (value T, err error) {
		writer, data, err := writers.Open(ctx, &p)
		if err != nil {
			return orEmpty[T](err)
		}
		if err = writer.Compiled.Decode(data, &value); err != nil {
			err = writer.Blame(err)
		}
		return value, err
	}
}

// orEmpty lets an empty payload through to the types that can be empty.
func orEmpty[T any](err error) (zero T, _ error) {
	if errors.Is(err, registry.ErrEmpty) {
		for _, empty := range []any{"", []byte{}} {
			if value, ok := empty.(T); ok {
				return value, nil
			}
		}
	}
	return zero, err
}

// Encode returns value as a payload in the latest schema of a subject, which is
// usually the topic's name and "-value" or "-key". The value may be of any type
// that [Into] decodes. A field that it lacks gets the schema's default; one that
// the schema lacks is an error.
func (r *Registry) Encode(ctx context.Context, subject string, value any) ([]byte, error) {
	latest, err := r.client.Latest(ctx, subject)
	if err != nil {
		return nil, err
	}
	data, err := encode.Value(latest.Schema, value)
	if err != nil {
		return nil, fmt.Errorf("encoding %T for subject %q: %w", value, subject, err)
	}
	return latest.Frame(data), nil
}

// Register adds a schema to a subject, unless it is already there, and returns
// its id. Nothing else in Hark changes a registry.
func (r *Registry) Register(ctx context.Context, subject, schemaJSON string) (id int, err error) {
	if _, err := schema.Parse(schemaJSON); err != nil {
		return 0, fmt.Errorf("registering under %q: not a valid Avro schema: %w", subject, err)
	}
	return r.client.Register(ctx, subject, schemaJSON)
}
