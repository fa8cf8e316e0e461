package avro_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hark/hark"
	"github.com/hark/hark/avro"
	"github.com/hark/hark/config"
	"github.com/hark/hark/harktest"
)

// The producer writes more than this service needs, and has no channel or coupon.
const producersOrder = `{"type": "record", "name": "Order", "fields": [
	{"name": "order_id", "type": "long"},
	{"name": "customer", "type": "string"},
	{"name": "amount", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
	{"name": "remark", "type": ["null", "string"]}
]}`

// A service reads orders into a plain struct.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	broker, server := must(harktest.StartBroker()), must(harktest.StartRegistry())
	defer broker.Close()
	defer server.Close()
	cfg := broker.Config()
	cfg.Kafka = cfg.Kafka.With(server.Properties())
	check(broker.CreateTopic("orders-dlq", 1))
	must(server.Register("orders-value", producersOrder))

	registry, err := avro.NewRegistry(cfg.Kafka)
	check(err)

	order := map[string]any{"order_id": 7, "customer": "c-1", "amount": "19.90", "remark": "gift"}
	payload, err := registry.Encode(ctx, "orders-value", order)
	check(err)
	check(broker.Produce(ctx, hark.Message{Topic: "orders", Value: payload}))

	type Order struct {
		OrderID int64        // order_id or orderId
		Total   avro.Decimal `avro:"amount"`
		Note    *string      `avro:"note,alias=remark"`   // a union with null
		Channel string       `avro:"channel,default=web"` // for writers that lack it
		Coupon  *string      `avro:"coupon,default=null"`
		Cached  bool         `avro:"-"`
	}
	charge := func(_ context.Context, o Order) error {
		fmt.Println(o.OrderID, o.Total, *o.Note, o.Channel, o.Coupon)
		stop()
		return nil
	}
	err = hark.Run(ctx, cfg, hark.Listener{
		Topics: []string{"orders"}, Group: "billing", Order: hark.ByKey, DeadLetter: "orders-dlq",
		Handler: hark.Decode(avro.Into[Order](registry), func(ctx context.Context, r hark.Record[Order]) error {
			return charge(ctx, r.Value)
		}),
	})
	check(err)
	// Output: 7 19.90 gift web <nil>
}

// One struct reads a topic that has two record types.
func ExampleUnion() {
	ctx := context.Background()
	server := must(harktest.StartRegistry())
	defer server.Close()
	must(server.Register("shop.Deleted", `{"type": "record", "name": "shop.Deleted", "fields": [{"name": "id", "type": "long"}]}`))
	cfg := config.Config{Kafka: server.Properties()}

	type Created struct{ ID int64 }
	type Deleted struct{ ID int64 }
	type Event struct {
		avro.Union
		Created *Created `avro:"shop.Created"`
		Deleted *Deleted `avro:"shop.Deleted"`
	}
	onEvent := func(_ context.Context, r hark.Record[Event]) error {
		fmt.Println(r.Value.Created, r.Value.Deleted)
		return nil
	}
	registry, err := avro.NewRegistry(cfg.Kafka)
	check(err)
	handler := hark.Decode(avro.Into[Event](registry), onEvent)

	check(handler.Call(ctx, hark.Record[[]byte]{Value: must(registry.Encode(ctx, "shop.Deleted", Deleted{ID: 7}))}))
	// Output: <nil> &{7}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleParseDecimal() {
	price, err := avro.ParseDecimal("-1.230")
	check(err)
	fmt.Println(price, price.Unscaled(), price.Scale(), price.Rat())
	// Output: -1.230 -1230 3 -123/100
}
