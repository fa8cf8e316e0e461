package format

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/avro/encode"
	"github.com/hark/hark/internal/avro/plan"
	"github.com/hark/hark/internal/avro/registry"
	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/tape"
)

// Avro is the format of registry-framed Avro. It reads values as their writers'
// schemas say, and encodes with the latest schema of the subject TOPIC-value or
// TOPIC-key. An empty payload, which names no schema, is the empty string.
type Avro struct {
	client  *registry.Client
	writers *registry.Writers[*plan.Node]
}

// NewAvro returns the format for the registry that the properties name. It does
// not connect, so an error is one of configuration.
func NewAvro(properties config.Properties) (*Avro, error) {
	client, err := registry.New(properties)
	if err != nil {
		return nil, err
	}
	return &Avro{client, registry.NewWriters(client, func(writer *schema.Schema) *plan.Node {
		return plan.Resolve(writer.Root, writer.Root)
	})}, nil
}

// WithReader returns a format on the same registry client that resolves values
// to the schema in an .avsc file. That may use types from the files beside it.
func (a *Avro) WithReader(path string) (*Avro, error) {
	reader, err := schema.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return &Avro{a.client, registry.NewWriters(a.client, func(writer *schema.Schema) *plan.Node {
		return plan.Resolve(writer.Root, reader.Root)
	})}, nil
}

// AppendJSON implements [Format].
func (a *Avro) AppendJSON(ctx context.Context, dst []byte, p hark.Payload) ([]byte, Schema, error) {
	writer, data, err := a.writers.Open(ctx, &p)
	if err != nil {
		if errors.Is(err, registry.ErrEmpty) {
			return String.AppendJSON(ctx, dst, p)
		}
		return dst, Schema{}, err
	}
	if dst, err = writer.Compiled.AppendJSON(dst, data); err != nil {
		err = writer.Blame(err)
	}
	return dst, Schema{writer.Name, int(writer.ID)}, err
}

// AppendTape implements [Format].
func (a *Avro) AppendTape(ctx context.Context, t *tape.Tape, p hark.Payload) (Schema, error) {
	writer, data, err := a.writers.Open(ctx, &p)
	if err != nil {
		if errors.Is(err, registry.ErrEmpty) {
			return String.AppendTape(ctx, t, p)
		}
		return Schema{}, err
	}
	if err = writer.Compiled.AppendTape(t, data); err != nil {
		err = writer.Blame(err)
	}
	return Schema{writer.Name, int(writer.ID)}, err
}

// Encode implements [Format].
func (a *Avro) Encode(ctx context.Context, p hark.Payload) ([]byte, error) {
	subject := p.Topic + "-value"
	if p.IsKey {
		subject = p.Topic + "-key"
	}
	latest, err := a.client.Latest(ctx, subject)
	if err != nil {
		return nil, err
	}
	data, err := encode.JSON(latest.Schema, p.Bytes)
	switch {
	case err == nil:
		return latest.Frame(data), nil
	case string(p.Bytes) == `""`:
		return []byte{}, nil
	default:
		return nil, fmt.Errorf("it does not fit subject %q: %w", subject, err)
	}
}

// HeadersFor returns the headers that may go with a key or value that f has just
// encoded, and reuses the slice. Avro names its schema in a prefix, so a header
// that was copied from another record would make every reader misread it.
func HeadersFor(f Format, isKey bool, headers []hark.Header) []hark.Header {
	if _, ok := f.(*Avro); !ok {
		return headers
	}
	return slices.DeleteFunc(headers, func(h hark.Header) bool { return h.Key == registry.Header(isKey) })
}
