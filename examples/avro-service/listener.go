package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/avro"
	"github.com/hark/hark/examples/avro-service/wire"
)

// paymentListener keeps the book in step with a topic of payments.
func paymentListener(topic string, registry *avro.Registry, book *Book) hark.Listener {
	keys := avro.Into[wire.PaymentKey](registry)
	values := hark.Map(avro.Into[wire.Payment](registry), fromWire)
	return hark.Listener{
		Name: "payments", Topics: []string{topic}, Order: hark.ByKey,
		Handler: hark.Decode(values, func(ctx context.Context, r hark.Record[Payment]) error {
			key, err := keys(ctx, r.KeyPayload())
			if err != nil {
				return fmt.Errorf("decoding the key: %w", err) // an outage stays Unavailable
			}
			if r.Tombstone {
				book.Delete(key.ID)
			} else {
				book.Put(key.ID, r.Value)
			}
			return nil
		}),
	}
}

// fromWire is the boundary: generated types go no further.
func fromWire(w wire.Payment) (Payment, error) {
	if w.State == wire.StateUnknown {
		return Payment{}, errors.New("the payment is in a state that this service does not know")
	}
	cents := w.Amount.Unscaled() // the reader's schema fixes the scale at 2
	if !cents.IsInt64() {
		return Payment{}, errors.New("the amount is too large")
	}
	p := Payment{Cents: cents.Int64(), Due: w.Due.Format(time.DateOnly), Paid: w.State == wire.StatePaid}
	if w.Note != nil {
		p.Note = *w.Note
	}
	return p, nil
}
