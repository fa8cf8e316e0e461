// Service has a listener, in a group of its own, for each topic that it is given:
//
//	service BROKERS MEMORY TOPIC...
//
// Its handlers stall until the buffers have stopped filling, which it then says.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
)

func main() {
	properties, err := config.NewProperties(map[string]string{"bootstrap.servers": os.Args[1]})
	check(err)
	memory, err := strconv.ParseInt(os.Args[2], 10, 64)
	check(err)
	runtime, full := hark.NewRuntime(&config.Config{Kafka: properties, Memory: memory}, hark.Options{}), make(chan struct{})
	for _, topic := range os.Args[3:] {
		check(runtime.Start(hark.Listener{
			Topics: []string{topic}, Group: topic, Order: hark.ByKey,
			Handler: hark.Handle(func(context.Context, hark.Record[[]byte]) error {
				<-full
				return nil
			}),
		}))
	}
	for most := int64(0); ; time.Sleep(time.Second) {
		status := runtime.Status()
		if status.Ready && most > 0 && status.BufferedBytes <= most {
			fmt.Println(most)
			break
		}
		most = max(most, status.BufferedBytes)
	}
	close(full)
	select {}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
