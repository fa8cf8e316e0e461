package hark_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"strings"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/seek"
)

type Order struct {
	ID    string `json:"id"`
	Cents int    `json:"cents"`
}

// brokerWithOrders stands in for a cluster. A service calls config.Load instead.
func brokerWithOrders() *harktest.Broker {
	broker, err := harktest.StartBroker()
	check(err)
	check(errors.Join(broker.CreateTopic("orders", 1), broker.CreateTopic("orders-dlq", 1), broker.CreateTopic("invoices", 1)))
	check(broker.Produce(context.Background(),
		hark.Message{Topic: "orders", Key: []byte("shop-1"), Value: []byte(`{"id": "A1", "cents": 1250}`)},
		hark.Message{Topic: "orders", Key: []byte("shop-1"), Value: []byte(`{"id": "A2", "cents": -5}`)},
		hark.Message{Topic: "orders", Key: []byte("shop-1"), Value: []byte(`{"id": "A3", "cents": 990}`)},
	))
	return broker
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleRun() {
	broker := brokerWithOrders()
	defer broker.Close()
	ctx, stop := context.WithCancel(context.Background()) // a service uses signal.NotifyContext
	defer stop()

	check(hark.Run(ctx, broker.Config(), hark.Listener{
		Topics: []string{"orders"}, Group: "billing", Order: hark.ByKey,
		Handler: hark.Decode(hark.JSON[Order], func(_ context.Context, r hark.Record[Order]) error {
			fmt.Println(r.Offset, r.Value.ID)
			if r.Value.ID == "A3" {
				stop()
			}
			return nil
		}),
	}))
	// Output:
	// 0 A1
	// 1 A2
	// 2 A3
}

// A runtime waits for the application, sends from its handlers, and reports on itself.
func ExampleRuntime() {
	broker := brokerWithOrders()
	defer broker.Close()
	cfg, logger := broker.Config(), slog.New(slog.DiscardHandler)

	ready := make(chan struct{})
	rt := hark.NewRuntime(cfg, hark.Options{Logger: logger, Gate: ready})
	defer rt.Close()
	producer, err := rt.Producer(config.Properties{})
	check(err)
	orders := hark.Listener{
		Topics: []string{"orders"}, Group: "billing", DeadLetter: "orders-dlq",
		Handler: hark.Decode(hark.JSON[Order], func(ctx context.Context, r hark.Record[Order]) error {
			if r.Value.Cents < 0 {
				return hark.Permanent(errors.New("the amount is negative"))
			}
			return producer.Send(ctx, hark.Message{Topic: "invoices", Key: r.Key, Value: []byte(r.Value.ID)})
		}),
	}
	err = rt.Start(orders)
	check(err)
	fmt.Println(rt.Status().Listeners[0].State)

	close(ready)
	check(broker.WaitFinished(context.Background(), "billing", "orders"))
	l := rt.Status().Listeners[0]
	fmt.Println(l.State, l.Totals.Handled, "handled,", l.Totals.DeadLettered, "dead-lettered, lag", l.Partitions[0].Lag)
	// Output:
	// gated
	// running 2 handled, 1 dead-lettered, lag 0
}

func ExampleMap() {
	type Invoice struct{ Reference string }
	decode := hark.Map(hark.JSON[Order], func(o Order) (Invoice, error) {
		return Invoice{Reference: "inv-" + strings.ToLower(o.ID)}, nil
	})
	handler := hark.Decode(decode, func(_ context.Context, r hark.Record[Invoice]) error {
		fmt.Printf("%q, tombstone: %v\n", r.Value.Reference, r.Tombstone)
		return nil
	})
	check(handler.Call(context.Background(), hark.Record[[]byte]{Value: []byte(`{"id": "A1"}`)}, hark.Record[[]byte]{Tombstone: true}))
	// Output:
	// "inv-a1", tombstone: false
	// "", tombstone: true
}

func ExampleReader() {
	broker := brokerWithOrders()
	defer broker.Close()
	check(printSince(context.Background(), broker.Config(), time.Now().AddDate(0, 0, -1)))
	// Output:
	// 0 {"id": "A1", "cents": 1250}
	// 1 {"id": "A2", "cents": -5}
	// 2 {"id": "A3", "cents": 990}
}

func printSince(ctx context.Context, cfg *config.Config, yesterday time.Time) error {
	reader, err := hark.OpenReader(ctx, cfg, hark.ReaderOptions{
		Topics: []string{"orders"}, From: seek.Time(yesterday), Until: seek.End(),
	})
	if err != nil {
		return err
	}
	defer reader.Close()
	for record, err := range reader.All(ctx) {
		if err != nil {
			return err
		}
		fmt.Println(record.Offset, string(record.Value))
	}
	return nil
}

// A reader's records are bytes, and any decoder gives them a type.
func ExampleDecoder_Record() {
	decode := hark.Decoder[Order](hark.JSON[Order])
	record, err := decode.Record(context.Background(), hark.Record[[]byte]{Offset: 7, Value: []byte(`{"id": "A1"}`)})
	check(err)
	fmt.Println(record.Offset, record.Value.ID)
	// Output: 7 A1
}
