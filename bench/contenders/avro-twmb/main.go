// Command avro-twmb is a franz-go loop that decodes into structs with twmb/avro.
// It is told the schema, so it spends nothing on a registry or on resolution.
package main

import (
	"context"
	"flag"
	"log"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/bench/bare"
	"github.com/hark/hark/bench/meter"
	"github.com/hark/hark/bench/shapes"
)

func main() {
	index := flag.Int("shape", 0, "an index into shapes.All")
	meter.Main(func(ctx context.Context, pass *meter.Pass) error {
		shape, tally := shapes.All[*index], pass.Tallies[0]
		codec := avro.MustParse(shape.Schema)
		return bare.Loop(ctx, pass, func(records []*kgo.Record) {
			for _, r := range records {
				weight, err := shape.Twmb(codec, r.Value[5:])
				if err != nil {
					log.Fatal(err)
				}
				tally.See(r.Partition, weight)
			}
		})
	})
}
