package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"log"
	"math/rand/v2"
	"path/filepath"
	"strconv"

	"github.com/twmb/avro"

	"github.com/hark/hark/bench/shapes"
)

// kcat has a deep queue because librdkafka stops fetching for a second whenever that is full.
const kcat = "kcat -q -b ${BENCH_BROKERS} -X isolation.level=read_committed -X queued.min.messages=1000000 " +
	"-X queued.max.messages.kbytes=262144 -X fetch.message.max.bytes=4194304 -X fetch.wait.max.ms=10"

func init() { rows = append(rows, rawLinesRow(), avroLinesRow()) }

func consumeProgram(args ...string) Program {
	return goProgram("cmd/hark", append([]string{"consume", "${BENCH_TOPIC}", "-b", "${BENCH_BROKERS}", "-G", "${BENCH_GROUP}"}, args...)...)
}

func rawLinesRow() Row {
	weigh := func(line []byte) uint32 {
		if len(line) < 4 {
			return 0
		}
		return binary.LittleEndian.Uint32(line) + uint32(line[len(line)-1]) + uint32(len(line))
	}
	in := &Input{Name: "lines", Records: 4_000_000, WarmUp: 100_000, Record: func(rng *rand.Rand, _ int) (_, value []byte, _ uint32) {
		value = fields(rng, strconv.AppendUint(make([]byte, 0, 128), rng.Uint64(), 36), 100)[:100]
		return nil, value, weigh(value)
	}}
	// kcat writes its last lines as it exits, and the shell stays to account for its CPU time.
	peer := command("sh", "-c", kcat+" -X auto.offset.reset=earliest -c ${BENCH_RECORDS} -G ${BENCH_GROUP} ${BENCH_TOPIC} && sleep 600")
	return Row{
		Name: "consume-raw", Title: "hark consume, 100 B lines", Input: in,
		Contenders: []Contender{
			{Name: "Hark", Program: consumeProgram(), Weigh: weigh},
			{Name: "kcat", Program: peer, Weigh: weigh, Input: in.sized(1_500_000, 100_000)},
		},
		Targets: []Target{{Of: "Hark", Metric: perCPUSecond, Against: []string{"kcat"}, Times: 2}},
	}
}

func avroLinesRow() Row {
	const twmb, python = "franz-go, twmb/avro", "Python, fastavro"
	shape := shapes.All[0]
	records, codec := shapeRecords(shape), avro.MustParse(shape.Schema)
	in := &Input{Name: "order-lines", Records: 1_500_000, WarmUp: 20_000, Record: func(rng *rand.Rand, partition int) ([]byte, []byte, uint32) {
		key, value, _ := records(rng, partition)
		var order shapes.Order
		if _, err := codec.Decode(value[5:], &order); err != nil {
			log.Fatal(err)
		}
		return key, value, uint32(order.ID) + uint32(len(order.Lines))
	}}
	return Row{
		Name: "consume-avro", Title: "hark consume, Avro to JSON lines", Input: in, Setup: avroRow(0).Setup,
		Contenders: []Contender{
			{Name: "Hark", Program: consumeProgram("--value", "avro", "-X", "schema.registry.url=${BENCH_REGISTRY}"), Weigh: weighOrderLine},
			{Name: twmb, Program: goProgram("bench/contenders/lines-twmb"), Weigh: weighOrderLine, Input: in.sized(400_000, 20_000)},
			{Name: python, Program: pythonProgram("lines.py"), Weigh: weighOrderLine, Input: in.sized(150_000, 20_000)},
		},
		Targets: []Target{{Of: "Hark", Metric: perCPUSecond, Against: []string{twmb, python}, Times: 4}},
	}
}

// weighOrderLine does not parse the JSON, which would take a core from the contender.
func weighOrderLine(line []byte) uint32 {
	digits, _, _ := bytes.Cut(bytes.TrimPrefix(line, []byte(`{"id":`)), []byte(","))
	id, _ := strconv.ParseInt(string(digits), 10, 64)
	return uint32(id) + uint32(bytes.Count(line, []byte(`{"sku":`)))
}

// pythonProgram is a script in contenders/python, with the packages in requirements.txt there.
func pythonProgram(script string) Program {
	return func(ctx context.Context, b *Bench) ([]string, error) {
		folder := inRepo("bench/contenders/python")
		python, err := b.once(folder, func() (string, error) {
			environment := filepath.Join(b.scratch, "python")
			python := filepath.Join(environment, "bin", "python")
			_, err := output(ctx, "python3", "-m", "venv", environment)
			if err == nil {
				_, err = output(ctx, python, "-m", "pip", "install", "--quiet", "-r", filepath.Join(folder, "requirements.txt"))
			}
			return python, err
		})
		return []string{python, filepath.Join(folder, script)}, err
	}
}
