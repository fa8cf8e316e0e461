// Package shapes holds the Avro schemas that decoding is measured on, the types
// generated from them, and realistic values.
package shapes

//go:generate go run -C ../.. ./cmd/hark gen go -o bench/shapes/types.go bench/shapes/schemas

import (
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"strings"

	twmb "github.com/twmb/avro"

	"github.com/hark/hark"
	"github.com/hark/hark/avro"
	"github.com/hark/hark/internal/avro/schema"
)

// A Shape is one schema, and each Go library's way to decode it and weigh the result.
type Shape struct {
	Name, Title, Schema string
	// Hark returns a handler that reports each record's weight.
	Hark func(r *avro.Registry, see func(partition int32, weight uint32)) hark.Handler
	// Twmb decodes into a new value, as a handler that may keep it needs. Its
	// strings point into the data, which is that library's fastest way.
	Twmb func(codec *twmb.Schema, data []byte) (weight uint32, err error)
}

// looseUnions is how twmb/avro holds a union of several types.
type looseUnions struct {
	Unions
	Payment any `avro:"payment"`
	Extra   any `avro:"extra"`
}

// All is every shape. Weights take in a record's first field and a late one.
var All = []Shape{
	shape("order", "an order", func(o Order) int { return int(o.ID) + len(o.Lines) + len(o.Attributes) }),
	shape("wide", "flat and wide", func(w Wide) int { return int(w.ID) + int(w.Int47) }),
	shape("deep", "deeply nested", func(d Deep) int { return int(d.ID) + int(d.Region.Inner.Inner.Inner[0].Inner.Code) }),
	shape("strings", "mostly strings", func(s Strings) int { return int(s.ID) + len(s.Tags) }),
	func() Shape {
		s := shape("unions", "mostly unions", weighUnions)
		s.Twmb = byTwmb(func(u looseUnions) int { return weighUnions(u.Unions) })
		return s
	}(),
}

func weighUnions(u Unions) int {
	if u.Maybe19 == nil {
		return int(u.ID)
	}
	return int(u.ID) + int(*u.Maybe19)
}

func shape[T interface{ AvroSchema() string }](name, title string, weigh func(T) int) Shape {
	return Shape{
		Name: name, Title: title, Schema: (*new(T)).AvroSchema(), Twmb: byTwmb(weigh),
		Hark: func(r *avro.Registry, see func(int32, uint32)) hark.Handler {
			return hark.Decode(avro.Into[T](r), func(_ context.Context, r hark.Record[T]) error {
				see(r.Partition, uint32(weigh(r.Value)))
				return nil
			})
		},
	}
}

func byTwmb[T any](weigh func(T) int) func(*twmb.Schema, []byte) (uint32, error) {
	options := []twmb.Opt{twmb.AliasInput()}
	return func(codec *twmb.Schema, data []byte) (uint32, error) {
		var value T
		if _, err := codec.Decode(data, &value, options...); err != nil {
			return 0, err
		}
		return uint32(weigh(value)), nil
	}
}

// Samples returns n payloads framed with that schema id, always the same.
func (s Shape) Samples(id, n int) [][]byte {
	parsed, err := schema.Parse(s.Schema)
	if err != nil {
		panic(err) // it was parsed when its type was generated
	}
	rng := rand.New(rand.NewPCG(1, 2))
	payloads := make([][]byte, n)
	for i := range payloads {
		payloads[i] = appendValue(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), rng, parsed.Root)
	}
	return payloads
}

func appendValue(b []byte, rng *rand.Rand, t *schema.Type) []byte {
	switch t.Kind {
	case schema.Boolean:
		return append(b, byte(rng.IntN(2)))
	case schema.Int:
		return binary.AppendVarint(b, rng.Int64N(1<<(1+rng.IntN(20))))
	case schema.Long:
		if t.Logical.IsTimestamp() {
			return binary.AppendVarint(b, 1_750_000_000_000+rng.Int64N(1e10))
		}
		return binary.AppendVarint(b, rng.Int64N(1<<(8+rng.IntN(36))))
	case schema.Float:
		return binary.LittleEndian.AppendUint32(b, math.Float32bits(float32(number(rng))))
	case schema.Double:
		return binary.LittleEndian.AppendUint64(b, math.Float64bits(number(rng)))
	case schema.String:
		return appendText(b, rng)
	case schema.Enum:
		return binary.AppendVarint(b, rng.Int64N(int64(len(t.Symbols))))
	case schema.Union:
		branch := rng.IntN(len(t.Branches))
		return appendValue(binary.AppendVarint(b, int64(branch)), rng, t.Branches[branch])
	case schema.Record:
		for _, f := range t.Fields {
			b = appendValue(b, rng, f.Type)
		}
	case schema.Array, schema.Map:
		count := 1 + rng.Int64N(3)
		b = binary.AppendVarint(b, count)
		for range count {
			if t.Kind == schema.Map {
				b = appendText(b, rng)
			}
			b = appendValue(b, rng, t.Items)
		}
		return append(b, 0)
	default:
	}
	return b
}

// number is usually a price, and else a measurement that uses all its digits.
func number(rng *rand.Rand) float64 {
	if rng.IntN(4) == 0 {
		return rng.Float64() * 100
	}
	return float64(rng.IntN(100_000)) / 100
}

var vocabulary = strings.Fields(`north harbour blue 2041 station garden river AB-7731 market winter lane
	express orchard@example.org stone window the of paper delivery copper mill Tromsø west 88 bridge`)

func appendText(b []byte, rng *rand.Rand) []byte {
	words := make([]string, 1+rng.IntN(4))
	for i := range words {
		words[i] = vocabulary[rng.IntN(len(vocabulary))]
	}
	text := strings.Join(words, " ")
	return append(binary.AppendVarint(b, int64(len(text))), text...)
}
