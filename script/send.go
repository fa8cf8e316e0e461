package script

import (
	"cmp"
	"fmt"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/format"
)

// send takes the arguments that runtime/host.d.ts lists.
func (in *instance) send(a args) (any, error) {
	id, config := a.Int(0), a.String(1)
	m := hark.Message{Topic: a.String(2), Key: a.Bytes(3), Value: a.Bytes(4)}
	for i, headers := 0, a.List(7); i < len(headers); i += 2 {
		m.Headers = append(m.Headers, hark.Header{Key: headers.String(i), Value: headers.Bytes(i + 1)})
	}
	if err := cmp.Or(in.encode(&m, "key", &m.Key, a.String(5)), in.encode(&m, "value", &m.Value, a.String(6))); err != nil {
		in.noteSendFailure(err)
		in.vm.Poll() // it may have been waiting for the registry
		return nil, err
	}
	if a.Has(8) {
		m.Partition = new(int32(a.Int(8)))
	}
	if a.Has(9) {
		m.Timestamp = time.UnixMilli(int64(a.Int(9)))
	}
	end := in.startOperation(id)
	in.options.Host.Enqueue(in.ctx, config, m, func(err error) { end(nil, err) })
	return nil, nil
}

// encode replaces the JSON text on one side of m with what a format stores for
// it. Without a format's name, the bytes stay as they are.
func (in *instance) encode(m *hark.Message, side string, payload *[]byte, name string) error {
	if name == "" {
		return nil
	}
	f, err := in.options.Host.Format(name)
	if err == nil && *payload != nil {
		*payload, err = f.Encode(in.ctx, hark.Payload{Topic: m.Topic, IsKey: side == "key", Bytes: *payload})
	}
	if err != nil {
		return fmt.Errorf("encoding a %s for %s: %w", side, m.Topic, err)
	}
	m.Headers = format.HeadersFor(f, side == "key", m.Headers)
	return nil
}
