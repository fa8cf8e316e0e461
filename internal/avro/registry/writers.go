package registry

import (
	"context"
	"encoding/binary"
	"fmt"
	"sync/atomic"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/frame"
)

const recentSlots = 64

// Writers keeps what one decoder has compiled for each writer's schema.
type Writers[P any] struct {
	client  *Client
	compile func(*schema.Schema) P

	// recent answers nearly every record without a lock.
	recent [recentSlots]atomic.Pointer[Writer[P]]
	all    cache[Ref, *Writer[P]]
}

// A Writer is a schema that records were written with.
type Writer[P any] struct {
	Ref
	// Name is the full name of the schema's type, or its kind.
	Name     string
	Compiled P

	// Confluent's serializers store a schema of plain bytes without its length.
	unprefixed bool
}

// NewWriters returns an empty set that calls compile for each new schema.
func NewWriters[P any](client *Client, compile func(*schema.Schema) P) *Writers[P] {
	return &Writers[P]{client: client, compile: compile}
}

// Open returns a payload's writer, and its value in Avro's binary encoding.
func (ws *Writers[P]) Open(ctx context.Context, p *hark.Payload) (*Writer[P], []byte, error) {
	// The usual record, without the cost of building a Ref.
	if len(p.Headers) == 0 && frame.Is(p.Bytes) {
		id := binary.BigEndian.Uint32(p.Bytes[1:])
		if w := ws.recent[id%recentSlots].Load(); w != nil && w.ID == id && id != 0 && !w.unprefixed {
			return w, p.Bytes[frame.Size:], nil
		}
	}
	ref, data, err := unframe(*p)
	if err != nil {
		return nil, nil, err
	}
	slot := &ws.recent[(ref.ID+uint32(ref.GUID[15]))%recentSlots]
	w := slot.Load()
	if w == nil || w.Ref != ref {
		if w, err = ws.load(ctx, ref); err != nil {
			return nil, nil, err
		}
		slot.Store(w)
	}
	if w.unprefixed {
		data = append(binary.AppendVarint(nil, int64(len(data))), data...)
	}
	return w, data, nil
}

func (ws *Writers[P]) load(ctx context.Context, ref Ref) (*Writer[P], error) {
	w, err := ws.all.get(ctx, ref, func(ctx context.Context) (*Writer[P], error) {
		s, err := ws.client.Schema(ctx, ref)
		if err != nil {
			return nil, err
		}
		return &Writer[P]{ref, s.Root.BranchName(), ws.compile(s), s.Root.Kind == schema.Bytes}, nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref, err)
	}
	return w, nil
}

// Blame says which schema a payload did not decode with.
func (w *Writer[P]) Blame(err error) error {
	return fmt.Errorf("%s (%s): %w", w.Name, w.Ref, err)
}
