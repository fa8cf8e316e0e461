package bind_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/hark/hark/internal/avro/schema"
)

type object = map[string]any

// random makes schemas, changes that a reader might make to them, and values.
type random struct {
	*rand.Rand
	names int
	// defined has the types that a schema may use again, and open those that it is inside.
	defined, open []string
}

func newRandom(seed uint64) *random { return &random{Rand: rand.New(rand.NewPCG(seed, 7))} }

func pick[T any](r *random, choices ...T) T { return choices[r.IntN(len(choices))] }

func (r *random) name(prefix string) string {
	r.names++
	return prefix + strings.Repeat("x", pick(r, 0, 0, 0, 26, 40)) + strconv.Itoa(r.names)
}

// pair returns a writer's schema and a reader's that can read all its values.
func (r *random) pair() (writer, reader string) {
	w, evolved := r.record(4)
	a, _ := json.Marshal(w)
	b, _ := json.Marshal(evolved)
	return string(a), string(b)
}

var promotions = map[string][]string{
	"null": nil, "boolean": nil, "int": {"long", "float", "double"}, "long": {"float", "double"},
	"float": {"double"}, "double": nil, "string": {"bytes"}, "bytes": {"string"},
}

// branch returns a type that is not a union, as the writer and the reader see it.
func (r *random) branch(depth int) (w, evolved any) {
	switch n := r.IntN(12); {
	case n < 5:
		kind := pick(r, slices.Sorted(maps.Keys(promotions))...)
		return kind, pick(r, append([]string{kind, kind, kind}, promotions[kind]...)...)
	case n < 8 || depth <= 0:
		return r.leaf()
	case n == 8:
		a, b := r.anyType(depth - 1)
		return object{"type": "array", "items": a}, object{"type": "array", "items": b}
	case n == 9:
		a, b := r.anyType(depth - 1)
		return object{"type": "map", "values": a}, object{"type": "map", "values": b}
	default:
		return r.record(depth - 1)
	}
}

func (r *random) leaf() (w, evolved any) {
	if r.IntN(5) == 0 {
		name := r.name("ns.E")
		return object{"type": "enum", "name": name, "symbols": []string{"A", "B", "C"}},
			object{"type": "enum", "name": name, "symbols": []string{"D", "C", "A"}, "default": "D"}
	}
	t := pick(r,
		object{"type": "fixed", "size": r.IntN(5)},
		object{"type": "fixed", "size": 16, "logicalType": "uuid"},
		object{"type": "fixed", "size": 12, "logicalType": "duration"},
		object{"type": "fixed", "size": 17, "logicalType": "decimal", "precision": 38, "scale": r.IntN(30)},
		object{"type": "bytes", "logicalType": "decimal", "precision": 38, "scale": r.IntN(6)},
		object{"type": "bytes", "logicalType": "big-decimal"},
		object{"type": "int", "logicalType": pick(r, "date", "time-millis")},
		object{"type": "long", "logicalType": "time-micros"},
		object{"type": "long", "logicalType": pick(r, "", "local-") + "timestamp-" + pick(r, "millis", "micros", "nanos")},
	)
	if t["type"] == "fixed" {
		t["name"] = r.name("F")
	}
	return t, t
}

func branchName(t any) any {
	if o, ok := t.(object); ok {
		if o["name"] != nil {
			return o["name"]
		}
		return o["type"]
	}
	return t
}

func (r *random) anyType(depth int) (w, evolved any) {
	switch r.IntN(12) {
	case 0:
		if len(r.open) > 0 {
			again := []any{"null", pick(r, slices.Concat(r.open, r.defined)...)}
			return again, again
		}
	case 1:
		if w, evolved = r.branch(depth); evolved != "null" {
			return w, []any{"null", evolved}
		}
	case 2, 3:
		if w, evolved = r.branch(depth); w != "null" {
			return pick(r, []any{"null", w}, []any{w, "null"}), []any{evolved, "null"}
		}
	case 4, 5:
		return r.union(depth)
	}
	return r.branch(depth)
}

func (r *random) union(depth int) (w, evolved []any) {
	seen := map[any]bool{}
	for range 1 + r.IntN(5) {
		defined := len(r.defined)
		a, b := r.branch(depth)
		if _, primitive := a.(string); primitive {
			b = a
		}
		if seen[branchName(a)] {
			r.defined = r.defined[:defined]
			continue
		}
		seen[branchName(a)] = true
		w, evolved = append(w, a), append(evolved, b)
	}
	r.Shuffle(len(evolved), func(i, j int) { evolved[i], evolved[j] = evolved[j], evolved[i] })
	return w, evolved
}

func (r *random) record(depth int) (w, evolved any) {
	name := r.name("ns.R")
	r.open = append(r.open, name)
	written, read := []any{}, []any{}
	for range r.IntN(7) {
		defined := len(r.defined)
		a, b := r.anyType(depth)
		field := r.name("f")
		written = append(written, object{"name": field, "type": a})
		switch r.IntN(10) {
		case 0:
			r.defined = r.defined[:defined]
		case 1:
			read = append(read, object{"name": r.name("renamed"), "aliases": []string{field}, "type": b})
		case 2:
			read = append(read, r.addedField(), object{"name": field, "type": b})
		default:
			read = append(read, object{"name": field, "type": b})
		}
	}
	if r.IntN(3) == 0 {
		r.Shuffle(len(read), func(i, j int) { read[i], read[j] = read[j], read[i] })
	}
	r.open, r.defined = r.open[:len(r.open)-1], append(r.defined, name)
	return object{"type": "record", "name": name, "fields": written}, object{"type": "record", "name": name, "fields": read}
}

func (r *random) addedField() object {
	field := pick(r,
		object{"type": []any{"null", "long"}, "default": nil},
		object{"type": []any{"string", "null"}, "default": "déjà"},
		object{"type": "bytes", "default": "ÿ\x00"},
		object{"type": "double", "default": 0.25},
		object{"type": object{"type": "int", "logicalType": "date"}, "default": 19000},
		object{"type": object{"type": "array", "items": "string"}, "default": []string{"a", "b", "c"}},
		object{"type": object{"type": "map", "values": "int"}, "default": object{"k": 1}},
		object{"type": object{"type": "record", "name": r.name("D"), "fields": []any{
			object{"name": "a", "type": "int"}, object{"name": "b", "type": "string", "default": "b"},
		}}, "default": object{"a": 1}},
	)
	field["name"] = r.name("added")
	return field
}

// long has any number of digits, up to that many bits.
func (r *random) long(bits int) int64 { return int64(r.Uint64()) >> (64 - bits + r.IntN(bits)) }

func (r *random) real() float64 {
	return pick(r,
		math.Float64frombits(r.Uint64()), r.NormFloat64(), float64(r.long(50))/math.Pow10(r.IntN(9)), float64(r.long(24))/1e3,
		pick(r, 0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 1e-7, 1e8, 1e21, 8191.999),
	)
}

func appendBlob(b, blob []byte) []byte {
	return append(binary.AppendVarint(b, int64(len(blob))), blob...)
}

func (r *random) text() []byte {
	text := []byte(strings.Repeat("plain text ", 8)[:r.IntN(pick(r, 3, 40, 80))])
	if r.IntN(3) == 0 {
		odd := pick(r, `"`, `\`, "\n", "\x00", "\x1f", "\x7f", "é", "世", "😀", "NaN")
		text = slices.Insert(text, r.IntN(len(text)+1), []byte(odd)...)
	}
	return text
}

func (r *random) bytes(n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(r.Uint32())
	}
	return b
}

func (r *random) blob(t *schema.Type) []byte {
	switch t.Logical {
	case schema.Decimal:
		b := r.bytes(1 + r.IntN(15))
		return append(slices.Repeat([]byte{byte(int8(b[0]) >> 7)}, max(t.Size-len(b), 0)), b...)
	case schema.BigDecimal:
		// The oracle forgets the scale, so the last digit must not be a zero.
		unscaled := big.NewInt(10*r.Int64N(1e9) + 3)
		return binary.AppendVarint(appendBlob(nil, unscaled.FillBytes(make([]byte, 6))), r.Int64N(15))
	default:
		if t.Kind == schema.Fixed {
			return r.bytes(t.Size)
		}
		return r.text() // a reader may promote bytes to a string
	}
}

func (r *random) integer(t *schema.Type) int64 {
	switch t.Logical {
	case schema.Date:
		return r.long(20)
	case schema.TimeMillis:
		return r.Int64N(86400e3)
	case schema.TimeMicros:
		return r.Int64N(86400e6)
	case schema.TimestampMillis, schema.LocalTimestampMillis:
		return r.long(46)
	case schema.TimestampMicros, schema.LocalTimestampMicros:
		return r.long(56)
	default:
		if t.Kind == schema.Int {
			return r.long(32)
		}
		return r.long(64)
	}
}

// value appends a value in Avro's binary encoding, in any of the forms that it allows.
func (r *random) value(b []byte, t *schema.Type, depth int) []byte {
	switch t.Kind {
	case schema.Null:
	case schema.Boolean:
		return append(b, byte(r.IntN(2)))
	case schema.Int, schema.Long:
		return binary.AppendVarint(b, r.integer(t))
	case schema.Float:
		return binary.LittleEndian.AppendUint32(b, math.Float32bits(float32(r.real())))
	case schema.Double:
		return binary.LittleEndian.AppendUint64(b, math.Float64bits(r.real()))
	case schema.Bytes, schema.String:
		return appendBlob(b, r.blob(t))
	case schema.Fixed:
		return append(b, r.blob(t)...)
	case schema.Enum:
		return binary.AppendVarint(b, r.Int64N(int64(len(t.Symbols))))
	case schema.Union:
		i := r.IntN(len(t.Branches))
		if depth > 8 {
			i = 0 // null, if this is where the schema recurs
		}
		return r.value(binary.AppendVarint(b, int64(i)), t.Branches[i], depth+1)
	case schema.Record:
		for _, f := range t.Fields {
			b = r.value(b, f.Type, depth+1)
		}
	case schema.Array, schema.Map:
		return r.blocks(b, t, depth)
	}
	return b
}

func (r *random) blocks(b []byte, t *schema.Type, depth int) []byte {
	for block := range pick(r, 0, 1, 1, 3) {
		var items []byte
		count := 1 + r.Int64N(3)
		for i := range count {
			if t.Kind == schema.Map {
				items = appendBlob(items, fmt.Append(r.text(), block, i))
			}
			items = r.value(items, t.Items, depth+2)
		}
		if r.IntN(3) == 0 {
			b = appendBlob(binary.AppendVarint(b, -count), items)
		} else {
			b = append(binary.AppendVarint(b, count), items...)
		}
	}
	return append(b, 0)
}
