package bind_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"reflect"
	"testing"

	twmb "github.com/twmb/avro"

	"github.com/hark/hark/internal/avro/bind"
	"github.com/hark/hark/internal/avro/encode"
	"github.com/hark/hark/internal/avro/plan"
	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/tape"
)

var seeds = flag.Uint64("seeds", 400, "how many random pairs of schemas to try")

// trial is one pair of schemas, with each way to read its data.
type trial struct {
	*random
	writer, reader *schema.Schema
	oracle         *twmb.Schema
	plan           *plan.Node
	typed, untyped func([]byte) (reflect.Value, error)
}

// newTrial evolves the schema for odd seeds only.
func newTrial(t testing.TB, seed uint64) *trial {
	t.Helper()
	tr := &trial{random: newRandom(seed)}
	writer, reader := tr.pair()
	if seed%2 == 0 {
		reader = writer
	}
	// Shuffled fields may use a name before it is defined, which joining puts right.
	parse := func(text string) *schema.Schema {
		s, err := schema.Registered([]schema.Source{{Text: []byte(text)}})
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, text)
		}
		return s
	}
	tr.writer, tr.reader = parse(writer), parse(reader)
	var err error
	if tr.oracle, err = twmb.Resolve(tr.writer.Codec, tr.reader.Codec); err != nil {
		t.Fatalf("seed %d: %v\n%s\n%s", seed, err, writer, reader)
	}
	tr.plan = plan.Resolve(tr.writer.Root, tr.reader.Root)
	tr.typed = bind.Decoder(tr.plan, goType(tr.reader.Root, map[*schema.Type]bool{}))
	tr.untyped = bind.Decoder(tr.plan, reflect.TypeFor[any]())
	return tr
}

// results holds what each output made of one payload.
type results struct {
	text           []byte
	tape           tape.Tape
	typed, untyped reflect.Value
	errors         [4]error
}

func (tr *trial) decode(data []byte) (r results) {
	r.text, r.errors[0] = tr.plan.AppendJSON(nil, data)
	r.errors[1] = tr.plan.AppendTape(&r.tape, data)
	r.typed, r.errors[2] = tr.typed(data)
	r.untyped, r.errors[3] = tr.untyped(data)
	return r
}

func (tr *trial) check(data []byte, r *results) error {
	var want any
	if _, err := tr.oracle.Decode(data, &want, twmb.TaggedUnions()); err != nil {
		return fmt.Errorf("twmb/avro: %w", err)
	}
	if r.errors != [4]error{} {
		return fmt.Errorf("errors: %q", r.errors)
	}
	parsed, err := fromJSON(r.text)
	if err != nil {
		return fmt.Errorf("%s: %w", r.text, err)
	}
	back := func(data []byte, err error) any {
		var v any
		if err == nil {
			_, err = tr.reader.Codec.Decode(data, &v, twmb.TaggedUnions())
		}
		if err != nil {
			return err
		}
		return asJSON.expect(tr.reader.Root, v)
	}
	for _, c := range []struct {
		name string
		output
		got any
	}{
		{"JSON", asJSON, parsed},
		{"tape", asTape, fromTape(&r.tape, 0)},
		{"struct", asGo, fromGo(r.typed)},
		{"any", asGo, fromGo(r.untyped)},
		{"JSON, encoded again", asJSON, back(encode.JSON(tr.reader, r.text))},
		{"struct, encoded again", asJSON, back(encode.Value(tr.reader, r.typed.Interface()))},
		{"any, encoded again", asJSON, back(encode.Value(tr.reader, r.untyped.Interface()))},
	} {
		if want := c.expect(tr.reader.Root, want); !reflect.DeepEqual(c.got, want) {
			return fmt.Errorf("%s:\n got %v\nwant %v", c.name, c.got, want)
		}
	}
	return nil
}

func TestEveryOutputAgreesWithTwmb(t *testing.T) {
	for seed := range *seeds {
		tr := newTrial(t, seed)
		// All are decoded before any is checked, so a later record must not change an earlier.
		var payloads [8][]byte
		var decoded [8]results
		for i := range payloads {
			payloads[i] = tr.value(nil, tr.writer.Root, 0)
			decoded[i] = tr.decode(payloads[i])
		}
		for i, data := range payloads {
			if err := tr.check(data, &decoded[i]); err != nil {
				t.Fatalf("seed %d: %v\nwriter %s\nreader %s\ndata % x", seed, err, tr.writer.Text, tr.reader.Text, data)
			}
		}
	}
}

func TestEveryTruncationAndExtensionIsRefused(t *testing.T) {
	for seed := range *seeds / 4 {
		tr := newTrial(t, seed)
		data := append(tr.value(nil, tr.writer.Root, 0), 0)
		whole := len(data) - 1
		for size := max(whole-500, 0); size <= len(data); size++ {
			for output, err := range tr.decode(data[:size]).errors {
				if (err == nil) != (size == whole) {
					t.Fatalf("seed %d, output %d, %d of %d bytes: %v", seed, output, size, whole, err)
				}
			}
		}
	}
}

// FuzzDecode checks that any bytes get one verdict from every output and, when
// they are accepted, the same value as from twmb/avro.
func FuzzDecode(f *testing.F) {
	var trials [128]*trial
	for seed := range trials {
		trials[seed] = newTrial(f, uint64(seed))
		f.Add(uint8(seed), trials[seed].value(nil, trials[seed].writer.Root, 0))
	}
	f.Fuzz(func(t *testing.T, seed uint8, data []byte) {
		tr := trials[int(seed)%len(trials)]
		r := tr.decode(data)
		for _, err := range r.errors {
			if (err == nil) != (r.errors[0] == nil) {
				t.Fatalf("the outputs disagree: %q", r.errors)
			}
		}
		if r.errors[0] != nil {
			return
		}
		if !json.Valid(r.text) || r.tape.Next(0) != r.tape.Len() {
			t.Fatalf("the JSON or the tape is not one value: %s", r.text)
		}
		got := fromGo(r.typed)
		if !reflect.DeepEqual(got, fromGo(r.untyped)) {
			t.Fatalf("struct %v\nany %v", got, fromGo(r.untyped))
		}
		// Its limits are lower than Hark's, so it may refuse more.
		var want any
		if _, err := tr.oracle.Decode(data, &want, twmb.TaggedUnions()); err == nil {
			if want = asGo.expect(tr.reader.Root, want); !reflect.DeepEqual(got, want) {
				t.Fatalf("got %v\nwant %v", got, want)
			}
		}
	})
}
