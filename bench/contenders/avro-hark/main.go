// Command avro-hark decodes into generated types with Hark's Go API, on its defaults.
package main

import (
	"context"
	"flag"
	"os"

	"github.com/hark/hark"
	"github.com/hark/hark/avro"
	"github.com/hark/hark/bench/meter"
	"github.com/hark/hark/bench/shapes"
	"github.com/hark/hark/config"
)

func main() {
	shape := flag.Int("shape", 0, "an index into shapes.All")
	meter.Main(func(ctx context.Context, pass *meter.Pass) error {
		properties, err := config.NewProperties(map[string]string{
			"bootstrap.servers": pass.Brokers, "schema.registry.url": os.Getenv("BENCH_REGISTRY"),
		})
		if err != nil {
			return err
		}
		registry, err := avro.NewRegistry(properties)
		if err != nil {
			return err
		}
		return hark.Run(ctx, &config.Config{Kafka: properties}, hark.Listener{
			Topics: pass.Topics, Group: pass.Group, Handler: shapes.All[*shape].Hark(registry, pass.Tallies[0].See),
		})
	})
}
