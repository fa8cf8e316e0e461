// Command hark runs Hark's Go API on its defaults, with a listener for each
// topic and a handler that does not parse.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/bench/meter"
	"github.com/hark/hark/config"
)

type record = hark.Record[[]byte]

var (
	byKey       = flag.Bool("by-key", false, "order by key, not by partition")
	concurrency = flag.Int("concurrency", 0, "calls at once")
	latency     = flag.Duration("latency", 0, "how long a call takes")
	batch       = flag.Bool("batch", false, "use a batch handler")
	delays      = flag.Bool("delays", false, "report how long records took to arrive")
	each        = flag.Bool("each", false, "report each record, as other processes share the topic")
	stall       = flag.Bool("stall", false, "never return from a call")
	send        = flag.Bool("send", false, "send each record to BENCH_OUTPUT")
	retry       = flag.Bool("retry", false, "fail each record once")
	deadLetter  = flag.Bool("dead-letter", false, "dead-letter each record to BENCH_OUTPUT")

	output     = os.Getenv("BENCH_OUTPUT")
	errPlanned = errors.New("a planned failure")
)

func main() { meter.Main(consume) }

func consume(ctx context.Context, pass *meter.Pass) error {
	settings := map[string]string{"bootstrap.servers": pass.Brokers}
	if ca := os.Getenv("BENCH_CA"); ca != "" {
		settings["security.protocol"], settings["ssl.ca.location"] = "SSL", ca
	}
	properties, err := config.NewProperties(settings)
	if err != nil {
		return err
	}
	rt := hark.NewRuntime(&config.Config{Kafka: properties}, hark.Options{})
	defer rt.Close()
	producer, err := rt.Producer(config.Properties{})
	for i := 0; i < len(pass.Topics) && err == nil; i++ {
		err = rt.Start(listener(pass, i, handler(pass, pass.Tallies[i], producer)))
	}
	if err == nil {
		<-ctx.Done()
	}
	return err
}

func listener(pass *meter.Pass, topic int, handle func(context.Context, record) error) hark.Listener {
	l := hark.Listener{Topics: pass.Topics[topic : topic+1], Group: pass.Group, Concurrency: *concurrency, Handler: hark.Handle(handle)}
	if *byKey {
		l.Order = hark.ByKey
	}
	if *deadLetter {
		l.DeadLetter = output
	}
	if *retry {
		l.RetryDelay = time.Millisecond
	}
	if *batch {
		l.Handler = hark.HandleBatch(func(ctx context.Context, records []record) (err error) {
			for i := 0; i < len(records) && err == nil; i++ {
				err = handle(ctx, records[i])
			}
			return err
		})
	}
	return l
}

func handler(pass *meter.Pass, tally *meter.Tally, producer *hark.Producer) func(context.Context, record) error {
	switch {
	case *stall:
		report := sync.OnceFunc(func() { fmt.Println("figure stalled 1") })
		return func(ctx context.Context, _ record) error {
			report()
			<-ctx.Done()
			return ctx.Err()
		}
	case *delays:
		arrived := pass.Delays()
		return func(_ context.Context, r record) error {
			arrived(r.Value)
			tally.SeeConcurrently(r.Partition, meter.Weigh(r.Key, r.Value))
			return nil
		}
	case *each:
		return func(_ context.Context, r record) error {
			time.Sleep(*latency)
			_, err := fmt.Println("saw 1", meter.Weigh(r.Key, r.Value))
			return err
		}
	case *send || *retry || *deadLetter:
		return func(ctx context.Context, r record) error {
			if *retry && r.Attempt == 1 {
				return errPlanned
			}
			if *send {
				producer.Enqueue(ctx, hark.Message{Topic: output, Key: r.Key, Value: r.Value}, nil)
			}
			if tally.SeeConcurrently(r.Partition, meter.Weigh(r.Key, r.Value)); *deadLetter {
				return hark.Permanent(errPlanned)
			}
			return nil
		}
	case *byKey:
		return func(_ context.Context, r record) error {
			if *latency > 0 {
				time.Sleep(*latency)
			}
			tally.SeeConcurrently(r.Partition, meter.Weigh(r.Key, r.Value))
			return nil
		}
	default:
		return func(_ context.Context, r record) error {
			tally.See(r.Partition, meter.Weigh(r.Key, r.Value))
			return nil
		}
	}
}
