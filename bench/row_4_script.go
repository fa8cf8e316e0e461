package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"sync"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hark/hark/harktest"
)

const (
	scriptFolder  = "bench/contenders/script"
	kafkajsFolder = "bench/contenders/kafkajs"
)

func init() {
	for _, format := range []string{"avro", "json"} {
		rows = append(rows, scriptRow(format, "few", "a few fields"), scriptRow(format, "every", "every field"))
	}
	rows = append(rows, soakRow())
}

func scriptProgram(env ...string) Program {
	hark := goProgram("cmd/hark", "run", "--http", "off", inRepo(scriptFolder))
	return func(ctx context.Context, b *Bench) ([]string, error) {
		line, err := hark(ctx, b)
		return slices.Concat([]string{"env"}, env, line), err
	}
}

func scriptRow(format, fields, reads string) Row {
	const peer = "kafkajs"
	in := &Input{Name: "order-" + format, Records: 1_600_000, WarmUp: 80_000, Record: scriptOrders(format, fields)}
	row := Row{
		Name: "script-" + format + "-" + fields, Title: "TypeScript handler, " + reads + " of " + map[string]string{"avro": "Avro", "json": "JSON"}[format],
		Input: in, Setup: scriptSetup(format, fields),
		Contenders: []Contender{
			{Name: harkByPartition, Program: scriptProgram("BENCH_HANDLER=/on-order.ts")},
			{Name: peer, Program: kafkajsProgram, Input: in.sized(400_000, 80_000)},
		},
		Targets: []Target{
			{Of: harkByPartition, Metric: perSecond, Against: []string{peer}, Times: 2},
			{Of: harkByPartition, Metric: perCPUSecond, Against: []string{peer}, Times: 2},
			{Of: harkByPartition, Metric: peakMemory, Against: []string{peer}, Times: 0.33},
		},
	}
	if fields == "every" { // the worst case for values that are built lazily: shown for comparison
		row.Targets = []Target{{Of: harkByPartition, Metric: perSecond, Against: []string{peer}, Times: 1}}
	}
	return row
}

var memoryGrowth = Metric{"peak memory over that after a fifth of the run", "", false}

// soakRow repeats a few orders, which compress well enough to load 20 million quickly.
// Its buffer is small: the default one swings by tens of MiB, which would hide a leak.
func soakRow() Row {
	orders, made := scriptOrders("avro", "few"), [64][]byte{}
	record := func(rng *rand.Rand, _ int) (key, value []byte, weight uint32) {
		i := rng.IntN(len(made))
		if made[i] == nil {
			_, made[i], _ = orders(rand.New(rand.NewPCG(uint64(i), 0)), 0)
		}
		return nil, made[i], 0
	}
	return Row{
		Name: "script-soak", Title: "TypeScript handler, 20 million records of Avro, memory = 16MiB",
		Input: &Input{Name: "order-soak", Records: 20_000_000, Record: record, Codec: kgo.Lz4Compression()},
		Setup: scriptSetup("avro", "few"), Measure: measureSoak,
		Contenders: []Contender{{Name: harkByPartition, Program: scriptProgram("BENCH_HANDLER=/soak.ts", "BENCH_MEMORY=16MiB")}},
		Targets:    []Target{{Of: harkByPartition, Metric: memoryGrowth, Base: 1, Times: 1.1}},
	}
}

func measureSoak(ctx context.Context, t Trial) (Sample, error) {
	p, err := t.launch(ctx, t.measured)
	if err != nil {
		return nil, err
	}
	err = p.await(func() bool { return p.records >= t.measured.records/5 })
	early := p.usage().peak
	if err == nil {
		err = p.awaitAll(&t.measured)
	}
	err = p.stop(err)
	return Sample{memoryGrowth: p.peak / early, peakMemory: p.peak}, err
}

func kafkajsProgram(ctx context.Context, b *Bench) ([]string, error) {
	_, err := b.once(kafkajsFolder, func() (string, error) {
		return output(ctx, "npm", "ci", "--ignore-scripts", "--prefix", inRepo(kafkajsFolder))
	})
	return []string{"node", inRepo(kafkajsFolder + "/main.mjs")}, err
}

var scriptSchema = sync.OnceValue(func() string {
	text, err := os.ReadFile(inRepo(scriptFolder + "/order.avsc"))
	if err != nil {
		log.Fatal(err)
	}
	return string(text)
})

func scriptSetup(format, fields string) func(context.Context, *Bench) ([]string, error) {
	return func(ctx context.Context, _ *Bench) ([]string, error) {
		registry, err := harktest.StartRegistry()
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, registry.Close)
		_, err = registry.Register("orders-value", scriptSchema())
		return []string{"BENCH_REGISTRY=" + registry.URL(), "BENCH_FORMAT=" + format, "BENCH_FIELDS=" + fields}, err
	}
}

type scriptOrder struct {
	ID       string `avro:"id" json:"id"`
	Customer struct {
		ID   int    `avro:"id" json:"id"`
		Name string `avro:"name" json:"name"`
	} `avro:"customer" json:"customer"`
	Status    string       `avro:"status" json:"status"`
	Total     int          `avro:"total" json:"total"`
	CreatedAt int64        `avro:"createdAt" json:"createdAt"`
	Lines     []scriptLine `avro:"lines" json:"lines"`
	Note      *string      `avro:"note" json:"note"`
}

type scriptLine struct {
	SKU      string  `avro:"sku" json:"sku"`
	Quantity int     `avro:"quantity" json:"quantity"`
	Price    float64 `avro:"price" json:"price"`
}

func randomScriptOrder(rng *rand.Rand) (o scriptOrder) {
	o.ID, o.Status = fmt.Sprint("order-", rng.IntN(1e9)), []string{"NEW", "PAID", "SHIPPED"}[rng.IntN(3)]
	o.Customer.ID, o.Customer.Name = rng.IntN(1e5), fmt.Sprint("Customer ", rng.IntN(1e5))
	o.Total, o.CreatedAt = rng.IntN(1e5), 1.7e12+rng.Int64N(1e10)
	for range 1 + rng.IntN(3) {
		o.Lines = append(o.Lines, scriptLine{fmt.Sprint("SKU-", rng.IntN(1e4)), 1 + rng.IntN(5), float64(rng.IntN(400)) / 4})
	}
	if rng.IntN(4) == 0 {
		o.Note = new("leave it at the door")
	}
	return o
}

// weigh is as in weigh.mjs.
func (o *scriptOrder) weigh(fields string) int {
	if fields == "few" {
		if o.Status == "PAID" {
			return o.Total + o.Customer.ID
		}
		return len(o.ID)
	}
	sum := len(o.ID) + o.Customer.ID + len(o.Customer.Name) + len(o.Status) + o.Total + int(o.CreatedAt%1000)
	if o.Note != nil {
		sum += len(*o.Note)
	}
	for _, line := range o.Lines {
		sum += len(line.SKU) + int(float64(line.Quantity)*line.Price*4)
	}
	return sum
}

// scriptOrders makes the same orders whichever fields are read, so rows share topics.
func scriptOrders(format, fields string) func(*rand.Rand, int) ([]byte, []byte, uint32) {
	codec := sync.OnceValue(func() *avro.Schema { return avro.MustParse(scriptSchema()) })
	return func(rng *rand.Rand, _ int) (key, value []byte, weight uint32) {
		var err error
		o := randomScriptOrder(rng)
		if format == "avro" {
			value, err = codec().AppendEncode([]byte{0, 0, 0, 0, 1}, &o) // a new registry's first id
		} else {
			value, err = json.Marshal(&o)
		}
		if err != nil {
			log.Fatal(err)
		}
		return []byte(o.ID), value, uint32(o.weigh(fields))
	}
}
