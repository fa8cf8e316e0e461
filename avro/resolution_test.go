package avro_test

import (
	"testing"

	"github.com/hark/hark/internal/failure"
)

func TestResolution(t *testing.T) {
	w := newWorld(t)
	a, b, c := field("a", `"int"`), field("b", `"string"`), field("c", array(`"string"`))
	abc := `{"a":1,"b":"x","c":["y"]}`
	for _, c := range []struct{ name, writer, value, reader, want string }{
		{"the reader's order", record("R", a, b, c), abc, record("R", c, field("n", `"int"`, `"default":5`), a), `{"c":["y"],"n":5,"a":1}`},
		{"another namespace", record("old.R", a), `{"a":1}`, record("new.R", a), `{"a":1}`},
		{"a record's alias", record("old.Q", a), `{"a":1}`, `{"type":"record","name":"R","aliases":["old.Q"],"fields":[` + a + `]}`, `{"a":1}`},
		{"a field's name before its alias", record("R", field("old", `"int"`), a), `{"old":2,"a":1}`, record("R", field("a", `"int"`, `"aliases":["old"]`)), `{"a":1}`},
		{"a long as a float", `"long"`, `16777217`, `"float"`, `16777216`},
		{"the same branch before a promotion", `"int"`, `1`, `["long","int"]`, `{"int":1}`},
		{"a branch that the reader has", `["null","int"]`, `1`, `"long"`, `1`},
		{"a symbol that the reader has", size, `"S"`, `{"type":"enum","name":"Size","symbols":["S"]}`, `"S"`},
		{"a logical type added", `"long"`, `0`, logical("long", "timestamp-millis"), `"1970-01-01T00:00:00.000Z"`},
		{"more precision", money, `"1.50"`, `{"type":"bytes","logicalType":"decimal","precision":20,"scale":2}`, `"1.50"`},
	} {
		if got, err := w.json(w.reader(c.reader), w.written(c.writer, c.value)); got != c.want {
			t.Errorf("%s: got %s, %v; want %s", c.name, got, err, c.want)
		}
	}
}

func TestDefaultsOfEveryKind(t *testing.T) {
	w := newWorld(t)
	defined := field("defined", `["null",`+size+`,`+record("Point", field("x", `"int"`, `"default":3`))+`,`+
		`{"type":"enum","name":"Bare","namespace":"","symbols":["B"]}]`, `"default":null`)
	for _, c := range []struct{ typ, fallback, want string }{
		{`"Size"`, `"L"`, `"L"`},
		{`"Bare"`, `"B"`, `"B"`},
		{`["null","shop.Point"]`, `null`, `null`},
		{`"Point"`, `{}`, `{"x":3}`},
		{array(`"Point"`), `[{"x":1},{}]`, `[{"x":1},{"x":3}]`},
		{`["null","R"]`, `null`, `null`},
		{array(`"R"`), `[]`, `[]`},
		{`["null","string"]`, `"a"`, `"a"`},
		{`"long"`, `9007199254740993`, `9007199254740993`},
		{`"float"`, `0.1`, `0.1`},
		{`"double"`, `"NaN"`, `"NaN"`},
		{money, `"\u00ff\u0085"`, `"-1.23"`},
		{money, `"0"`, `"0.48"`},
		{`{"type":"fixed","name":"F","size":2}`, `"\u00ff\u0000"`, `"/wA="`},
		{logical("long", "timestamp-micros"), `1`, `"1970-01-01T00:00:00.000001Z"`},
	} {
		reader := w.reader(record("shop.R", defined, field("v", c.typ, `"default":`+c.fallback)))
		got, err := w.json(reader, w.payload(record("shop.R"), nil))
		if want := `{"defined":null,"v":` + c.want + `}`; got != want {
			t.Errorf("%s with the default %s: got %s, %v; want %s", c.typ, c.fallback, got, err, want)
		}
	}
}

func TestResolutionRefusesWhatWouldBeWrong(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct{ writer, value, reader, want string }{
		{`"long"`, `1`, `"int"`, "the writer's long cannot be read as int"},
		{`["null","int"]`, `null`, `"int"`, "the writer's null cannot be read as int"},
		{`["int","string"]`, `"a"`, `["null","int"]`, "string is not in the reader's union of null, int"},
		{size, `"L"`, `{"type":"enum","name":"Size","symbols":["S"]}`, "give the enum a default"},
		{record("A"), `{}`, record("B"), "record A cannot be read as record B"},
		{record("A"), `{}`, record("A", field("n", `"int"`)), "give it a default"},
		{`{"type":"fixed","name":"F","size":1}`, `"AA=="`, `{"type":"fixed","name":"F","size":2}`, "of 1 bytes"},
		{logical("long", "timestamp-millis"), `1`, logical("long", "timestamp-micros"), "cannot be read as timestamp-micros"},
		{`"string"`, `"1.50"`, money, "string cannot be read as decimal(9,2)"},
		{money, `"0.65"`, `["null","string"]`, "decimal(9,2) cannot be read as string"},
		{money, `"1"`, `{"type":"bytes","logicalType":"decimal","precision":9,"scale":3}`, "cannot be read as decimal(9,3)"},
	} {
		p := w.written(record("R", field("v", c.writer)), `{"v":`+c.value+`}`)
		_, err := w.json(w.reader(record("R", field("v", c.reader))), p)
		wantError(t, err, failure.Undecodable, "field v", c.want)
	}
}
