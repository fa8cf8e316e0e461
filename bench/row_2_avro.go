package main

import (
	"context"
	"log"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/twmb/avro"

	"github.com/hark/hark/bench/shapes"
	"github.com/hark/hark/harktest"
)

const javaAvro = "org.apache.avro:avro:1.12.2"

func init() {
	for i := range shapes.All {
		rows = append(rows, avroRow(i))
	}
}

func avroRow(index int) Row {
	const twmb = "franz-go, twmb/avro"
	shape, flag := shapes.All[index], "-shape="+strconv.Itoa(index)
	return Row{
		Name: "avro-" + shape.Name, Title: "Avro into a Go struct: " + shape.Title,
		Input: &Input{Name: "avro-" + shape.Name, Records: 1_000_000, WarmUp: 200_000, Record: shapeRecords(shape)},
		Setup: func(ctx context.Context, _ *Bench) ([]string, error) {
			registry, err := harktest.StartRegistry()
			if err != nil {
				return nil, err
			}
			context.AfterFunc(ctx, registry.Close)
			_, err = registry.Register(shape.Name, shape.Schema)
			return []string{"BENCH_REGISTRY=" + registry.URL()}, err
		},
		Contenders: []Contender{
			{Name: harkByPartition, Program: goProgram("bench/contenders/avro-hark", flag)},
			{Name: twmb, Program: goProgram("bench/contenders/avro-twmb", flag)},
			{Name: javaClient, Program: javaAvroProgram(shape.Name)},
		},
		Targets: []Target{{Of: harkByPartition, Metric: perCPUSecond, Against: []string{twmb, javaClient}, Times: 2}},
	}
}

// shapeRecords draws from a pool of samples, framed with a new registry's first id.
func shapeRecords(shape shapes.Shape) func(*rand.Rand, int) ([]byte, []byte, uint32) {
	pool := sync.OnceValues(func() ([][]byte, []uint32) {
		samples, codec := shape.Samples(1, 1<<15), avro.MustParse(shape.Schema)
		weights := make([]uint32, len(samples))
		for i, sample := range samples {
			var err error
			if weights[i], err = shape.Twmb(codec, sample[5:]); err != nil {
				log.Fatal(err)
			}
		}
		return samples, weights
	})
	return func(rng *rand.Rand, _ int) (key, value []byte, weight uint32) {
		samples, weights := pool()
		i := rng.IntN(len(samples))
		return strconv.AppendInt(nil, int64(i), 10), samples[i], weights[i]
	}
}

// javaAvroProgram generates the classes first, as a Java service's build does.
func javaAvroProgram(shape string) Program {
	return func(ctx context.Context, b *Bench) ([]string, error) {
		folder, err := b.once("Avro's Java classes", func() (string, error) {
			folder := filepath.Join(b.scratch, "avro-classes")
			compiler := []string{"org.apache.avro:avro-compiler:1.12.2"}
			line, err := javaProgram("AvroClasses", compiler, inRepo("bench/shapes/schemas"), folder)(ctx, b)
			if err == nil {
				_, err = output(ctx, line[0], line[1:]...)
			}
			return folder, err
		})
		if err != nil {
			return nil, err
		}
		classes, _ := filepath.Glob(filepath.Join(folder, "shapes", "*.java")) // without them, javac says what is missing
		// Generated decoders are Avro's fastest way, but a class with a logical type
		// or a union of several types has none; the fast reader is the next best.
		generated := shape != "order" && shape != "unions"
		words := append([]string{
			shape, "-Dorg.apache.avro.SERIALIZABLE_PACKAGES=shapes",
			"-Dorg.apache.avro.specific.use_custom_coders=true", "-Dorg.apache.avro.fastread=" + strconv.FormatBool(!generated),
		}, throughputJVM...)
		return javaProgram("AvroRecords", append(classes, javaAvro), words...)(ctx, b)
	}
}
