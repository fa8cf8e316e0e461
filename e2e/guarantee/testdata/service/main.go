// Service is ../app as a Go program.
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

func main() {
	cfg, err := config.Load("testdata/app/hark.conf")
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	err = hark.Run(ctx, cfg, hark.Listener{
		Topics: []string{os.Getenv("TOPIC")}, Group: os.Getenv("GROUP"), Order: hark.ByKey,
		Handler: hark.Handle(func(_ context.Context, r hark.Record[[]byte]) error {
			fmt.Println(string(r.Key))
			if string(r.Key) == os.Getenv("POISON") {
				return errors.New("poison")
			}
			return nil
		}),
	})
	stop()
	if err != nil {
		log.Fatal(err)
	}
}
