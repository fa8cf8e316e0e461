// Command billing is the smallest Go service: it prints each order of the topic
// "orders". Its brokers are in KAFKA_BROKERS.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
)

type Order struct {
	ID    string
	Total float64
}

var orders = hark.Listener{
	Topics: []string{"orders"}, Group: "billing", Order: hark.ByKey, DeadLetter: "orders-dlq",
	Handler: hark.Decode(hark.JSON[Order], func(_ context.Context, r hark.Record[Order]) error {
		if r.Value.Total < 0 {
			return hark.Permanent(errors.New("the total is negative"))
		}
		_, err := fmt.Println("billed", r.Value.ID)
		return err
	}),
}

func main() {
	cfg, err := config.Platform() // or config.Load("application.conf")
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process
	if err := hark.Run(ctx, cfg, orders); err != nil {
		log.Fatal(err)
	}
}
