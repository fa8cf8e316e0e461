package avro_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hark/hark"
	"github.com/hark/hark/avro"
	"github.com/hark/hark/harktest"
)

func ExampleInto() {
	ctx := context.Background()
	server := must(harktest.StartRegistry())
	defer server.Close()
	registry := must(avro.NewRegistry(server.Properties()))

	// A producer writes more than this service needs.
	must(registry.Register(ctx, "orders-value", `{"type": "record", "name": "Order", "fields": [
		{"name": "order_id", "type": "long"},
		{"name": "customer", "type": "string"},
		{"name": "total", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}}
	]}`))
	payload := must(registry.Encode(ctx, "orders-value", map[string]any{"order_id": 7, "customer": "c-1", "total": "19.90"}))

	type Order struct {
		OrderID int64
		Total   avro.Decimal
		Channel string `avro:"channel,default=web"`
	}
	handler := hark.Decode(avro.Into[Order](registry), func(_ context.Context, r hark.Record[Order]) error {
		fmt.Println(r.Value.OrderID, r.Value.Total, r.Value.Channel)
		return nil
	})
	if err := handler.Call(ctx, hark.Record[[]byte]{Value: payload}); err != nil {
		log.Print(err)
	}
	// Output: 7 19.90 web
}
