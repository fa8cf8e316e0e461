package shapes

import (
	"syscall"
	"testing"

	twmb "github.com/twmb/avro"

	"github.com/hark/hark"
	"github.com/hark/hark/avro"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/format"
	"github.com/hark/hark/internal/tape"
)

// BenchmarkDecode measures decoding alone, with no broker. There are more
// samples than a branch predictor can learn.
func BenchmarkDecode(b *testing.B) {
	server := harktest.NewRegistry(b)
	registry := must(avro.NewRegistry(server.Properties()))
	values := must(format.NewAvro(server.Properties()))
	for _, shape := range All {
		samples := shape.Samples(must(server.Register(shape.Name, shape.Schema)), 8192)
		codec, handler := twmb.MustParse(shape.Schema), shape.Hark(registry, func(int32, uint32) {})
		ctx, options := b.Context(), []twmb.Opt{twmb.AliasInput()}
		records := make([]hark.Record[[]byte], 1)
		var text []byte
		var filled tape.Tape
		run := func(name string, decode func(payload []byte) error) {
			b.Run(shape.Name+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				start := cpuTime()
				for i := 0; b.Loop(); i++ {
					if err := decode(samples[i%len(samples)]); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(cpuTime()-start)/float64(b.N), "cpu-ns/op")
			})
		}
		run("struct/hark", func(p []byte) error {
			records[0].Value = p
			return handler.Call(ctx, records...)
		})
		run("struct/twmb", func(p []byte) (err error) {
			_, err = shape.Twmb(codec, p[5:])
			return err
		})
		run("json/hark", func(p []byte) (err error) {
			text, _, err = values.AppendJSON(ctx, text[:0], hark.Payload{Bytes: p})
			return err
		})
		run("json/twmb", func(p []byte) (err error) {
			var value any
			if _, err = codec.Decode(p[5:], &value, options...); err == nil {
				text, err = codec.AppendEncodeJSON(text[:0], value)
			}
			return err
		})
		run("tape/hark", func(p []byte) (err error) {
			filled.Reset()
			_, err = values.AppendTape(ctx, &filled, hark.Payload{Bytes: p})
			return err
		})
	}
}

// cpuTime counts the collector's work too, and not other programs'.
func cpuTime() int64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
