package main

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/twmb/franz-go/pkg/kgo"
)

// These rows hold Hark to the bare loop's cost on other inputs than those it was tuned on.
func init() {
	small := func(name string, records int) Input {
		return Input{Name: name, Records: records, WarmUp: records / 10, Record: opaque(200, 1250, fields)}
	}
	vary := func(in Input, change func(*Input)) *Input {
		change(&in)
		return &in
	}
	plain := small("200b", 2_000_000)
	compressed := func(name string, codec kgo.CompressionCodec) Row {
		return bareRow(name, "200 B in "+name, vary(small(name, 1_000_000), func(in *Input) { in.Codec = codec }))
	}
	secure := bareRow("tls", "200 B over TLS", &plain)
	secure.Setup = overTLS
	rows = append(rows,
		compressed("gzip", kgo.GzipCompression()), compressed("snappy", kgo.SnappyCompression()), compressed("zstd", kgo.ZstdCompression()),
		secure,
		bareRow("tiny", "4 B", &Input{Name: "4b", Records: 6_000_000, WarmUp: 500_000, Record: opaque(4, 1250, noise)}),
		bareRow("plain-1k", "1 KB, not compressed", &Input{Name: "1kb-plain", Records: 800_000, WarmUp: 80_000, Record: opaque(1000, 1250, noise)}),
		bareRow("huge", "1 MB", &Input{Name: "1mb", Records: 1000, WarmUp: 80, Record: opaque(1_000_000, 10, noise), BatchBytes: 1_040_000}),
		bareRow("unbatched", "One record a batch", vary(small("unbatched", 100_000), func(in *Input) { in.BatchBytes, in.Record = 512, opaque(300, 1250, noise) })),
		bareRow("one-partition", "1 partition", vary(plain, func(in *Input) { in.Partitions = 1 })),
		bareRow("partitions", "1,000 partitions", vary(plain, func(in *Input) { in.Partitions = 1000 })),
		bareRow("batches", "Batch handler", &plain, "-batch"),
		skewedRow(vary(plain, func(in *Input) { in.Name, in.Record = "skewed", skewed(in.Record) })),
		sendRow(plain.sized(400_000, 40_000)),
	)
}

func bareRow(name, title string, in *Input, flags ...string) Row {
	return Row{
		Name: name, Title: title, Input: in,
		Contenders: []Contender{
			{Name: harkByPartition, Program: harkProgram(flags...)},
			{Name: franzLoop, Program: goProgram("bench/contenders/franz")},
		},
		Targets: []Target{{Of: harkByPartition, Metric: cpuPerRecord, Against: []string{franzLoop}, Times: 1.25}},
	}
}

func skewedRow(in *Input) Row {
	row := bareRow("skewed", "By key, half of the records under one", in, "-by-key")
	row.Targets[0].Times = 2
	return row
}

// skewed gives every other record the same key, which is as long as its own.
func skewed(record func(*rand.Rand, int) ([]byte, []byte, uint32)) func(*rand.Rand, int) ([]byte, []byte, uint32) {
	return func(rng *rand.Rand, partition int) (key, value []byte, weight uint32) {
		if key, value, weight = record(rng, partition); rng.IntN(2) == 0 {
			clear(key)
		}
		return key, value, weight
	}
}

// sendRow has every record written to another topic, or fail. Hark starts a key's next
// record only when the broker has acknowledged the last, and the loop does not wait.
func sendRow(in *Input) Row {
	const batches = "Hark, batch handler"
	return Row{
		Name: "send", Title: "Every record sent on, or failing", Input: in,
		Setup: func(ctx context.Context, b *Bench) ([]string, error) {
			output, err := b.fill(ctx, &Input{Name: fmt.Sprint("output-", rand.Uint32()), Record: in.Record}, 1)
			return []string{"BENCH_OUTPUT=" + output.topics[0]}, err
		},
		Contenders: []Contender{
			{Name: batches, Program: harkProgram("-send", "-batch")},
			{Name: harkByKey, Program: harkProgram("-send", "-by-key"), Input: in.sized(100_000, 10_000)},
			{Name: "Hark, by key, all dead-lettered", Program: harkProgram("-dead-letter", "-by-key")},
			{Name: "Hark, by key, all retried once", Program: harkProgram("-retry", "-by-key")},
			{Name: franzLoop, Program: goProgram("bench/contenders/franz")},
		},
		Targets: []Target{{Of: batches, Metric: cpuPerRecord, Against: []string{franzLoop}, Times: 1.25}},
	}
}
