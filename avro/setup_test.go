package avro_test

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hark/hark"
	"github.com/hark/hark/avro"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/format"
	"github.com/hark/hark/internal/tape"
)

// world is an embedded registry and both of its clients.
type world struct {
	*testing.T
	server   *harktest.Registry
	registry *avro.Registry
	format   *format.Avro
	topics   int
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{T: t, server: harktest.NewRegistry(t)}
	w.registry = must(avro.NewRegistry(w.server.Properties()))
	w.format = must(format.NewAvro(w.server.Properties()))
	return w
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func unhex(text string) []byte { return must(hex.DecodeString(strings.ReplaceAll(text, " ", ""))) }

func frame(id int, data []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), data...)
}

// payload registers the schema for a new topic, and frames the bytes with it.
func (w *world) payload(schema string, data []byte) hark.Payload {
	w.topics++
	topic := fmt.Sprint("topic", w.topics)
	return hark.Payload{Topic: topic, Bytes: frame(must(w.server.Register(topic+"-value", schema)), data)}
}

// written is a payload that holds the value of that JSON.
func (w *world) written(schema, value string) hark.Payload {
	p := w.payload(schema, nil)
	p.Bytes = must(w.format.Encode(w.Context(), hark.Payload{Topic: p.Topic, Bytes: []byte(value)}))
	return p
}

func (w *world) reader(schema string) *format.Avro {
	path := filepath.Join(w.TempDir(), "reader.avsc")
	if err := os.WriteFile(path, []byte(schema), 0o600); err != nil {
		w.Fatal(err)
	}
	return must(w.format.WithReader(path))
}

func (w *world) json(f *format.Avro, p hark.Payload) (string, error) {
	text, _, err := f.AppendJSON(w.Context(), nil, p)
	return string(text), err
}

// errors returns what each of the three outputs says of a payload.
func (w *world) errors(p hark.Payload) map[string]error {
	_, jsonErr := w.json(w.format, p)
	_, tapeErr := w.format.AppendTape(w.Context(), new(tape.Tape), p)
	_, goErr := avro.Into[any](w.registry)(w.Context(), p)
	return map[string]error{"JSON": jsonErr, "tape": tapeErr, "Go": goErr}
}

func record(name string, fields ...string) string {
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(fields, ","))
}

func field(name, typ string, more ...string) string {
	return fmt.Sprintf(`{"name":%q,"type":%s}`, name, strings.Join(append([]string{typ}, more...), ","))
}

func logical(kind, name string) string {
	return fmt.Sprintf(`{"type":%q,"logicalType":%q}`, kind, name)
}

func array(items string) string { return `{"type":"array","items":` + items + `}` }

func mapOf(values string) string { return `{"type":"map","values":` + values + `}` }

const money = `{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}`

func wantError(t *testing.T, err error, kind failure.Kind, parts ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("got no error, want one with %q", parts)
		return
	}
	if got, _ := failure.Classify(failure.Decoding("value", 0, err)); got != kind {
		t.Errorf("%v: is of kind %d, want %d", err, got, kind)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%v: lacks %q", err, part)
		}
	}
}
