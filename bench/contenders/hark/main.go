// Command hark runs Hark's Go API on its defaults, with a listener for each
// topic and a handler that does not parse.
package main

import (
	"context"
	"flag"
	"fmt"
	"sync"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/bench/meter"
	"github.com/hark/hark/config"
)

var (
	byKey       = flag.Bool("by-key", false, "order by key, not by partition")
	concurrency = flag.Int("concurrency", 0, "calls at once")
	latency     = flag.Duration("latency", 0, "how long a call takes")
	delays      = flag.Bool("delays", false, "report how long records took to arrive")
	stall       = flag.Bool("stall", false, "never return from a call")
)

func main() {
	meter.Main(func(ctx context.Context, pass *meter.Pass) error {
		properties, err := config.NewProperties(map[string]string{"bootstrap.servers": pass.Brokers})
		if err != nil {
			return err
		}
		var listeners []hark.Listener
		for i, topic := range pass.Topics {
			listener := hark.Listener{
				Topics: []string{topic}, Group: pass.Group, Concurrency: *concurrency,
				Handler: hark.Handle(handler(pass, pass.Tallies[i])),
			}
			if *byKey {
				listener.Order = hark.ByKey
			}
			listeners = append(listeners, listener)
		}
		return hark.Run(ctx, &config.Config{Kafka: properties}, listeners...)
	})
}

func handler(pass *meter.Pass, tally *meter.Tally) func(context.Context, hark.Record[[]byte]) error {
	switch {
	case *stall:
		report := sync.OnceFunc(func() { fmt.Println("figure stalled 1") })
		return func(ctx context.Context, _ hark.Record[[]byte]) error {
			report()
			<-ctx.Done()
			return ctx.Err()
		}
	case *delays:
		arrived := pass.Delays()
		return func(_ context.Context, r hark.Record[[]byte]) error {
			arrived(r.Value)
			tally.SeeConcurrently(r.Partition, meter.Weigh(r.Key, r.Value))
			return nil
		}
	case *byKey || *latency > 0:
		return func(_ context.Context, r hark.Record[[]byte]) error {
			if *latency > 0 {
				time.Sleep(*latency)
			}
			tally.SeeConcurrently(r.Partition, meter.Weigh(r.Key, r.Value))
			return nil
		}
	default:
		return func(_ context.Context, r hark.Record[[]byte]) error {
			tally.See(r.Partition, meter.Weigh(r.Key, r.Value))
			return nil
		}
	}
}
