// Service has a listener, in a group of its own, for each topic that it is given:
//
//	service BROKERS MEMORY FILL TOPIC...
//
// Its handlers stall until the buffers hold FILL bytes and have stopped filling.
// On SIGTERM it says how many calls there were.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
)

func main() {
	properties, err := config.NewProperties(map[string]string{"bootstrap.servers": os.Args[1]})
	check(err)
	memory, err := strconv.ParseInt(os.Args[2], 10, 64)
	check(err)
	fill, err := strconv.ParseInt(os.Args[3], 10, 64)
	check(err)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	var calls atomic.Int64
	runtime, full := hark.NewRuntime(&config.Config{Kafka: properties, Memory: memory}, hark.Options{}), make(chan struct{})
	for _, topic := range os.Args[4:] {
		check(runtime.Start(hark.Listener{
			Topics: []string{topic}, Group: topic, Order: hark.ByKey,
			Handler: hark.Handle(func(context.Context, hark.Record[[]byte]) error {
				<-full
				calls.Add(1)
				return nil
			}),
		}))
	}
	for most := int64(0); ; time.Sleep(time.Second) {
		status := runtime.Status()
		fmt.Println("buffered:", status.BufferedBytes)
		if status.Ready && most >= fill && status.BufferedBytes <= most {
			break
		}
		most = max(most, status.BufferedBytes)
	}
	close(full)
	<-ctx.Done()
	fmt.Println("calls:", calls.Load())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
