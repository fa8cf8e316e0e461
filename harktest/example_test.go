package harktest_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/harktest"
)

// Run a listener over some records, and see which of them it gave up on.
func Example() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	broker, err := harktest.StartBroker() // in a test: harktest.NewBroker(t)
	check(err)
	defer broker.Close()

	check(broker.Produce(ctx,
		hark.Message{Topic: "orders", Key: []byte("A-1"), Value: []byte(`{"total": 25}`)},
		hark.Message{Topic: "orders", Key: []byte("A-2"), Value: []byte(`{"total": -3}`)},
	))

	type order struct{ Total int }
	check(broker.Run(ctx, hark.Listener{
		Topics: []string{"orders"}, Group: "billing", DeadLetter: "orders-dlq",
		Handler: hark.Decode(hark.JSON[order], func(_ context.Context, r hark.Record[order]) error {
			if r.Value.Total < 0 {
				return hark.Permanent(errors.New("negative total"))
			}
			fmt.Printf("billed %s for %d\n", r.Key, r.Value.Total)
			return nil
		}),
	}))

	letters, err := broker.DeadLetters(ctx, "orders-dlq")
	check(err)
	for _, letter := range letters {
		fmt.Printf("gave up on %s at offset %d: %s\n", letter.Key, letter.Offset, letter.Error)
	}
	// Output:
	// billed A-1 for 25
	// gave up on A-2 at offset 1: negative total
}

// Test a service that starts its own runtime, and read what it sent.
func ExampleClient_WaitFinished() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	broker, err := harktest.StartBroker()
	check(err)
	defer broker.Close()
	check(broker.CreateTopic("orders", 4))
	check(broker.CreateTopic("invoices", 1))

	service := hark.NewRuntime(broker.Config(), hark.Options{})
	defer func() { check(service.Close()) }()
	producer, err := service.Producer(config.Properties{})
	check(err)
	check(service.Start(hark.Listener{
		Topics: []string{"orders"}, Group: "billing",
		Handler: hark.Handle(func(ctx context.Context, r hark.Record[[]byte]) error {
			return producer.Send(ctx, hark.Message{Topic: "invoices", Value: fmt.Appendf(nil, "invoice for %s", r.Key)})
		}),
	}))

	check(broker.Produce(ctx, hark.Message{Topic: "orders", Key: []byte("A-1"), Value: []byte("{}")}))
	check(broker.WaitFinished(ctx, "billing", "orders"))

	invoices, err := broker.Records(ctx, "invoices")
	check(err)
	fmt.Printf("%d: %s\n", len(invoices), invoices[0].Value)
	// Output: 1: invoice for A-1
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
