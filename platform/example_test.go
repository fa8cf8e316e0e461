package platform_test

import (
	"context"
	"log"

	"github.com/hark/hark"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/platform"
)

// A Go program runs an app folder: here, the one that hark init writes.
func Example() {
	ctx, dir := context.Background(), "../internal/cli/scaffold"
	broker, err := harktest.StartBroker()
	check(err)
	defer broker.Close()
	check(broker.Produce(ctx, hark.Message{Topic: "orders", Value: []byte(`{"id": "A-1", "customer": "C-17", "total": 42.5}`)}))
	overrides := broker.Config().Kafka

	folder, err := platform.Load(dir, platform.LoadOptions{Flags: overrides})
	check(err)
	app := platform.New(folder, platform.Options{})
	defer func() { check(app.Shutdown(context.Background())) }()
	err = app.Start(ctx)
	check(err)

	check(broker.WaitFinished(ctx, "orders", "orders"))
	// Output: order A-1: C-17 pays 42.50
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
