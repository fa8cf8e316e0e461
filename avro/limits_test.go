package avro_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"
	"testing"

	"github.com/hark/hark/internal/failure"
)

func TestBadBytesAreRefusedCheaply(t *testing.T) {
	w := newWorld(t)
	twentyMillion := binary.AppendVarint(nil, 20_000_000)
	tree := record("Tree", field("children", array(`"Tree"`)))
	// Each level holds the one below twice, so no bytes make 2^40 records.
	doubling := record("E0")
	for i := range 40 {
		doubling = record(fmt.Sprint("E", i+1), field("a", doubling), field("b", fmt.Sprintf(`"E%d"`, i)))
	}
	for _, c := range []struct {
		name, schema string
		data         []byte
		want         string
	}{
		{"claimed items", array(`"long"`), twentyMillion, "claims more items"},
		{"claimed entries", mapOf(`"null"`), twentyMillion, "claims more items"},
		{"claimed nulls", array(`"null"`), twentyMillion, "take no bytes"},
		{"claimed empty records", array(record("E")), twentyMillion, "take no bytes"},
		{"nulls in many blocks", array(`"null"`), bytes.Repeat(binary.AppendVarint(nil, 1000), 1000), "take no bytes"},
		{"empty records in a schema", doubling, nil, "take no bytes"},
		{"a claim at each level", tree, slices.Concat(bytes.Repeat(binary.AppendVarint(nil, 9000), 400), make([]byte, 9000)), "claims more items"},
		{"the most negative count", array(`"int"`), unhex("ff ff ff ff ff ff ff ff ff 01 00"), "claims more items"},
		{"a claimed string", `"string"`, twentyMillion, "ends too early"},
		{"a negative length", `"string"`, unhex("01"), "ends too early"},
		{"deep nesting", tree, bytes.Repeat([]byte{2}, 100_000), "nest more than 1000 deep"},
		{"a record inside itself", record("R", field("r", `"R"`)), nil, "nest more than 1000 deep"},
		{"trailing bytes", `"int"`, unhex("02 00"), "bytes are left"},
		{"an int of 33 bits", `"int"`, unhex("80 80 80 80 10"), "too large"},
		{"a long of 65 bits", `"long"`, unhex("ff ff ff ff ff ff ff ff ff 02"), "too large"},
		{"a boolean", `"boolean"`, unhex("02"), "neither 0 nor 1"},
		{"a branch", `["null","int"]`, unhex("04"), "out of range"},
		{"a symbol", size, unhex("01"), "out of range"},
		{"text", record("R", field("s", `"string"`)), unhex("04 c3 28"), "field s: a string is not UTF-8"},
		{"a map's key", mapOf(`"null"`), unhex("02 02 ff 00"), "not UTF-8"},
		{"a time of day", logical("int", "time-millis"), unhex("01"), "time of day"},
		{"a huge decimal", array(money), slices.Concat([]byte{2}, binary.AppendVarint(nil, 5000), make([]byte, 5001)), "past the limit"},
		{"a huge scale", array(logical("bytes", "big-decimal")), unhex("02 0e 02 01 fe ff ff ff 0f 00"), "past the limit"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := w.payload(c.schema, c.data)
			w.errors(p) // fetches the schema
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			errs := w.errors(p)
			runtime.ReadMemStats(&after)
			for _, err := range errs {
				wantError(t, err, failure.Undecodable, c.want)
				if err != nil && len(err.Error()) > 500 {
					t.Errorf("the message is %d bytes long", len(err.Error()))
				}
			}
			limit := uint64(2 << 20)
			if c.want == "take no bytes" && len(c.data) != len(twentyMillion) {
				limit = 64 << 20 // what the limit itself lets through
			}
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > limit {
				t.Errorf("it allocated %d bytes", allocated)
			}
		})
	}
}

func TestValuesAtTheLimitsAreRead(t *testing.T) {
	w := newWorld(t)
	for schema, data := range map[string][]byte{
		record("L", field("next", `["null","L"]`)): append(bytes.Repeat([]byte{2}, 999), 0),
		array(`"null"`):    append(binary.AppendVarint(nil, 65_536), 0),
		array(`"boolean"`): append(bytes.Repeat([]byte{2, 1}, 200_000), 0),
	} {
		for output, err := range w.errors(w.payload(schema, data)) {
			if err != nil {
				t.Errorf("%s as %s: %v", schema, output, err)
			}
		}
	}
}
