// Command lines-twmb is a franz-go loop that writes Avro as JSON lines with twmb/avro.
// It is told the schema, so it spends nothing on a registry.
package main

import (
	"context"
	"log"
	"os"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/bench/bare"
	"github.com/hark/hark/bench/meter"
	"github.com/hark/hark/bench/shapes"
)

func main() {
	pass := &meter.Pass{Brokers: os.Getenv("BENCH_BROKERS"), Group: os.Getenv("BENCH_GROUP"), Topics: []string{os.Getenv("BENCH_TOPIC")}}
	codec, options := avro.MustParse(shapes.All[0].Schema), []avro.Opt{avro.AliasInput()}
	var lines []byte
	log.Fatal(bare.Loop(context.Background(), pass, func(records []*kgo.Record) {
		lines = lines[:0]
		for _, r := range records {
			var value any
			_, err := codec.Decode(r.Value[5:], &value, options...)
			if err == nil {
				lines, err = codec.AppendEncodeJSON(lines, value)
			}
			if err != nil {
				log.Fatal(err)
			}
			lines = append(lines, '\n')
		}
		if _, err := os.Stdout.Write(lines); err != nil {
			log.Fatal(err)
		}
	}))
}
