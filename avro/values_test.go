package avro_test

import (
	"bytes"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/hark/hark"
	"github.com/hark/hark/avro"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/format"
	"github.com/hark/hark/internal/tape"
)

var (
	createdOrDeleted = "[" + record("shop.Created", field("id", `"int"`)) + "," + record("shop.Deleted", field("id", `"int"`)) + "]"
	wideDecimal      = `{"type":"fixed","name":"D","size":16,"logicalType":"decimal","precision":38,"scale":4}`
	duration         = `{"type":"fixed","name":"D","size":12,"logicalType":"duration"}`
	fixedUUID        = `{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}`
	size             = `{"type":"enum","name":"Size","symbols":["S","L"]}`
)

// Each case runs both ways: the bytes to the JSON, and the JSON to the bytes.
func TestValueMapping(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct{ schema, data, json string }{
		{`["null","long"]`, "02 0e", `7`},
		{array(`["null","long"]`), "02 00 00", `[null]`},
		{`"long"`, "82 80 80 80 80 80 80 20", `9007199254740993`},
		{`"long"`, "ff ff ff ff ff ff ff ff ff 01", `-9223372036854775808`},
		{`"float"`, "cd cc cc 3d", `0.1`},
		{`"float"`, "00 00 80 ff", `"-Infinity"`},
		{`"double"`, "00 00 00 00 00 00 f0 7f", `"Infinity"`},
		{`"double"`, "01 00 00 00 00 00 f8 7f", `"NaN"`},
		{`"double"`, "00 00 00 00 00 00 00 80", `-0`},
		{`"string"`, "0a 22 0a c3 a9 00", `"\"\né\u0000"`},
		{`"string"`, "00", `""`},
		{`"bytes"`, "ff 00", `"/wA="`},
		{array(`"bytes"`), "02 04 ff 00 00", `["/wA="]`},
		{`{"type":"fixed","name":"F","size":2}`, "ff 00", `"/wA="`},
		{size, "02", `"L"`},
		{mapOf(`"boolean"`), "02 02 61 01 00", `{"a":true}`},

		{array(money), "06 02 85 02 05 02 00 00", `["-1.23","0.05","0.00"]`},
		{`["null",` + money + `]`, "02 02 85", `"-1.23"`},
		{wideDecimal, "ffffffffffffffff ffffffffffffffff", `"-0.0001"`},
		{wideDecimal, "ffffffffffffffff 0000000000000000", `"-1844674407370955.1616"`},
		{wideDecimal, "0000000000000000 8000000000000000", `"922337203685477.5808"`},
		{array(logical("bytes", "big-decimal")), "04 06 02 78 04 06 02 05 05 00", `["1.20","5E+3"]`},
		{logical("int", "date"), "01", `"1969-12-31"`},
		{logical("int", "date"), "fe ff ff ff 0f", `"+5881580-07-11"`},
		{logical("int", "time-millis"), "fe ef b2 52", `"23:59:59.999"`},
		{logical("long", "time-micros"), "02", `"00:00:00.000001"`},
		{logical("long", "timestamp-millis"), "01", `"1969-12-31T23:59:59.999Z"`},
		{logical("long", "timestamp-millis"), "ff ff ff ff ff ff ff ff ff 01", `"-292275055-05-16T16:47:04.192Z"`},
		{logical("long", "timestamp-micros"), "00", `"1970-01-01T00:00:00.000000Z"`},
		{logical("long", "timestamp-nanos"), "fe ff ff ff ff ff ff ff ff 01", `"2262-04-11T23:47:16.854775807Z"`},
		{logical("long", "local-timestamp-millis"), "02", `"1970-01-01T00:00:00.001"`},
		{logical("long", "local-timestamp-micros"), "02", `"1970-01-01T00:00:00.000001"`},
		{logical("long", "local-timestamp-nanos"), "02", `"1970-01-01T00:00:00.000000001"`},
		{duration, "01000000 02000000 ac0d0000", `"P1M2DT3.500S"`},
		{fixedUUID, "123e4567 e89b 12d3 a456 426614174000", `"123e4567-e89b-12d3-a456-426614174000"`},
		{logical("long", "no-such-type"), "02", `1`},
		{logical("string", "date"), "02 61", `"a"`},

		{createdOrDeleted, "02 0e", `{"shop.Deleted":{"id":7}}`},
		{`["int","long","string"]`, "02 0e", `{"long":7}`},
		{`["int","long","string"]`, "04 02 37", `"7"`},
		{`["string",` + size + `]`, "02 02", `{"Size":"L"}`},
		{`["int",` + logical("long", "timestamp-millis") + `]`, "00 0e", `7`},
		{`["int","long",` + mapOf(`"int"`) + `]`, "04 02 06 69 6e 74 02 00", `{"map":{"int":1}}`},
		{`["null",` + mapOf(`"int"`) + `]`, "02 02 06 6d 61 70 02 00", `{"map":1}`},
		{`["string","float"]`, "02 00 00 c0 3f", `1.5`},
		{`["string","float"]`, "02 00 00 80 7f", `{"float":"Infinity"}`},
		{`["string","float"]`, "00 06 4e 61 4e", `"NaN"`},
		{`["boolean","float"]`, "02 00 00 80 7f", `"Infinity"`},
	} {
		p := w.payload(c.schema, unhex(c.data))
		if got, err := w.json(w.format, p); got != c.json {
			t.Errorf("%s holding %s: got %s, %v; want %s", c.schema, c.data, got, err, c.json)
		}
		got, err := w.format.Encode(t.Context(), hark.Payload{Topic: p.Topic, Bytes: []byte(c.json)})
		if !bytes.Equal(got, p.Bytes) {
			t.Errorf("%s from %s: got % x, %v; want % x", c.schema, c.json, got, err, p.Bytes)
		}
	}
}

func TestDecimalWithSpareSignByte(t *testing.T) {
	w := newWorld(t)
	p := w.payload(record("R", field("plain", money), field("maybe", `["null",`+money+`]`)), unhex("04 ff 85 02 04 ff 85"))
	if got, err := w.json(w.format, p); got != `{"plain":"-1.23","maybe":"-1.23"}` {
		t.Errorf("got %s, %v", got, err)
	}
	got := must(avro.Into[struct {
		Plain avro.Decimal
		Maybe *string
	}](w.registry)(t.Context(), p))
	if got.Plain != avro.NewDecimal(-123, 2) || *got.Maybe != "-1.23" {
		t.Errorf("got %v and %s", got.Plain, *got.Maybe)
	}
}

func TestLongsAreExactInGoAndOnTapes(t *testing.T) {
	w := newWorld(t)
	p := w.written(`"long"`, "9007199254740993")
	var values tape.Tape
	must(w.format.AppendTape(t.Context(), &values, p))
	if inGo := must(avro.Into[int64](w.registry)(t.Context(), p)); inGo != 9007199254740993 || values.Int(0) != inGo {
		t.Errorf("got %d in Go and %d on the tape", inGo, values.Int(0))
	}
}

func TestEncodingTakesOtherSpellings(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct{ schema, typed, stored string }{
		{`["null","string"]`, `{"string":"a"}`, `"a"`},
		{`["null",` + record("R", field("a", `"int"`)) + `]`, `{"R":{"a":1}}`, `{"a":1}`},
		{`"long"`, `1e3`, `1000`},
		{array(money), `[1.5, "2", "3.100"]`, `["1.50","2.00","3.10"]`},
		{logical("long", "timestamp-micros"), `"2024-05-17T11:30:00.5+02:00"`, `"2024-05-17T09:30:00.500000Z"`},
		{logical("long", "timestamp-millis"), `1715938200000`, `"2024-05-17T09:30:00.000Z"`},
		{logical("int", "date"), `"2024-05-17T00:00:00.000Z"`, `"2024-05-17"`},
		{duration, `"P1Y1WT1H"`, `"P12M7DT3600.000S"`},
		{record("R", field("a", money, `"default":"\u007f"`), field("b", `["int","null"]`)), `{}`, `{"a":"1.27","b":null}`},
	} {
		if got, err := w.json(w.format, w.written(c.schema, c.typed)); got != c.stored {
			t.Errorf("%s from %s: got %s, %v; want %s", c.schema, c.typed, got, err, c.stored)
		}
	}
}

func TestEncodingRefusesWhatDoesNotFit(t *testing.T) {
	w := newWorld(t)
	lines := record("R", field("lines", array(record("L", field("count", `"int"`)))))
	for _, c := range []struct{ schema, json, want string }{
		{createdOrDeleted, `{"id":7}`, `write it as {"shop.Created": ...}`},
		{`["int","long"]`, `7`, `does not say which branch`},
		{`["int","string"]`, `null`, `wants union of int, string, not null`},
		{lines, `{"lines":[{"count":1},{"count":"secret"}]}`, `field lines[1].count: the schema wants int, not a string`},
		{lines, `{"lines":[{"cuont":1}]}`, `field lines[0]: record L has no field "cuont"`},
		{lines, `{"lines":[{}]}`, `field lines[0].count: it is missing`},
		{lines, `{"lines":[]} secret`, `not valid JSON`},
		{`"int"`, `2147483648`, `does not fit in an int`},
		{`"long"`, `9223372036854775808`, `fits in a long`},
		{`"long"`, `1.5`, `not a whole number`},
		{`"float"`, `1e39`, `does not fit in a float`},
		{`"string"`, `1`, `wants string, not a number`},
		{size, `"secret"`, `not a symbol of enum Size: S, L`},
		{`"bytes"`, `"secret!"`, `not base64`},
		{`{"type":"fixed","name":"F","size":2}`, `"AA=="`, `cannot hold 1 bytes`},
		{money, `"1.234"`, `more than 2 decimals`},
		{money, `"10000000"`, `more than 7 digits before the point`},
		{money, `"1e999999"`, `past the limit`},
		{logical("long", "timestamp-millis"), `"2024-05-17T09:30:00.0001Z"`, `more precise`},
		{logical("long", "timestamp-millis"), `"2024-05-17T09:30:00"`, `like 2024-05-17T09:30:00Z`},
		{logical("long", "local-timestamp-millis"), `"2024-05-17T09:30:00Z"`, `with no zone`},
		{logical("long", "timestamp-nanos"), `"9999-01-01T00:00:00Z"`, `out of the range`},
		{logical("int", "date"), `"2023-02-29"`, `like 2024-05-17`},
		{logical("int", "time-millis"), `86400000`, `time of day`},
	} {
		_, err := w.format.Encode(t.Context(), hark.Payload{Topic: w.payload(c.schema, nil).Topic, Bytes: []byte(c.json)})
		wantError(t, err, failure.Undecodable, c.want)
		if err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%v: quotes the value", err)
		}
	}
}

func TestNullAndEmptyNeedNoRegistry(t *testing.T) {
	w := newWorld(t)
	w.server.Fake().Intercept(func(http.ResponseWriter, *http.Request) bool {
		t.Error("the registry was called")
		return false
	})
	form := format.Record{Key: w.format, Value: w.format}
	for want, r := range map[string]hark.Record[[]byte]{
		`"key":null,"value":null`: {Tombstone: true},
		`"key":null,"value":""`:   {Value: []byte{}},
	} {
		if got, err := form.Append(t.Context(), nil, &r); !bytes.Contains(got, []byte(want)) {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
	empty := hark.Payload{Bytes: []byte{}}
	if got, err := avro.Into[[]byte](w.registry)(t.Context(), empty); err != nil || !reflect.DeepEqual(got, []byte{}) {
		t.Errorf("got %#v, %v", got, err)
	}
	_, err := avro.Into[struct{ ID int }](w.registry)(t.Context(), empty)
	wantError(t, err, failure.Undecodable, "it is empty")
	_, err = avro.Into[string](w.registry)(t.Context(), hark.Payload{IsKey: true})
	wantError(t, err, failure.Undecodable, "has no key")
}
