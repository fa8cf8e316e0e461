// Command franz is a bare franz-go loop with an empty handler.
package main

import (
	"context"
	"flag"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/bench/bare"
	"github.com/hark/hark/bench/meter"
)

func main() {
	delays := flag.Bool("delays", false, "report how long records took to arrive")
	meter.Main(func(ctx context.Context, pass *meter.Pass) error {
		tally := pass.Tallies[0]
		var arrived func([]byte)
		if *delays {
			arrived = pass.Delays()
		}
		return bare.Loop(ctx, pass, func(records []*kgo.Record) {
			for _, r := range records {
				if arrived != nil {
					arrived(r.Value)
				}
				tally.See(r.Partition, meter.Weigh(r.Key, r.Value))
			}
		})
	})
}
