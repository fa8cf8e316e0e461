package format_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/format"
)

func TestAnyRecordRoundTrips(t *testing.T) {
	payloads := rapid.OneOf(
		rapid.Just([]byte(nil)), rapid.Just([]byte("null")), rapid.SliceOf(rapid.Byte()),
		rapid.Map(rapid.String(), func(s string) []byte { return []byte(s) }))
	rapid.Check(t, func(rt *rapid.T) {
		want := hark.Record[[]byte]{
			Topic: "orders", Partition: 3, Offset: 1 << 60, Timestamp: time.UnixMilli(1700000000123),
			Key: payloads.Draw(rt, "key"), Value: payloads.Draw(rt, "value"),
		}
		want.Tombstone = want.Value == nil
		for range rapid.IntRange(0, 2).Draw(rt, "headers") {
			want.Headers = append(want.Headers, hark.Header{Key: string(payloads.Draw(rt, "name")), Value: payloads.Draw(rt, "header")})
		}
		form := rapid.SampledFrom([]format.Record{{}, {Key: format.String, Value: format.Bytes}}).Draw(rt, "formats")
		line, err := form.Append(t.Context(), nil, &want)
		if err != nil {
			rt.Fatal(err)
		}
		if got, err := form.Parse(t.Context(), "", line); err != nil || !reflect.DeepEqual(got, want) {
			rt.Fatalf("%s reads back as %#v, %v", line, got, err)
		}
	})
}

func TestValues(t *testing.T) {
	for _, c := range []struct{ format, stored, json, storedAgain string }{
		{"string", "é\n", `"é\n","headers":[]`, ""},
		{"bytes", "ab", `"YWI=","valueEncoding":"base64","headers":[]`, ""},
		{"int", "\xff\xff\xff\xfe", `-2,"headers":[]`, ""},
		{"long", "\x00\x20\x00\x00\x00\x00\x00\x01", `9007199254740993,"headers":[]`, ""},
		{"double", "\xff\xf0\x00\x00\x00\x00\x00\x00", `"-Infinity","headers":[]`, ""},
		{"json", "null", `null,"valueEncoding":"json","headers":[]`, ""},
		{"json", "[\n 123456789012345678901\n]", `[123456789012345678901],"headers":[]`, "[123456789012345678901]"},
		{"json", "\x00\x00\x00\x00\x07{}", `{},"headers":[],"schema":{"name":"","id":7}`, "{}"},
	} {
		value, err := format.Named(c.format, nil)
		if err != nil {
			t.Fatal(err)
		}
		form := format.Record{Value: value}
		line, err := form.Append(t.Context(), nil, &hark.Record[[]byte]{Topic: "t", Timestamp: time.UnixMilli(5), Value: []byte(c.stored)})
		if want := `{"topic":"t","partition":0,"offset":0,"timestamp":5,"key":null,"value":` + c.json + "}"; string(line) != want {
			t.Errorf("got %s, %v\nwant %s", line, err, want)
		}
		if c.storedAgain == "" {
			c.storedAgain = c.stored
		}
		if r, err := form.Parse(t.Context(), "", line); string(r.Value) != c.storedAgain {
			t.Errorf("%s is stored as %q, %v", line, r.Value, err)
		}
	}
}

func TestUndecodableValuesNameTheFix(t *testing.T) {
	for _, c := range []struct {
		format       format.Format
		stored, want string
	}{
		{format.String, "secret\xff", "set the format to bytes"},
		{format.String, "\x00\x00\x00\x00\x01secret\xff", "set the format to avro"},
		{format.JSON, "\x00\x00\x00\x00\x01\x02secret", "set the format to avro"},
		{format.JSON, `{"a":secret}`, "invalid JSON at byte 5"},
		{format.JSON, "", "ends early"},
		{format.Long, "secret", "takes 8 bytes, not 6"},
	} {
		_, err := format.Record{Value: c.format}.Append(t.Context(), nil, &hark.Record[[]byte]{Offset: 9, Value: []byte(c.stored)})
		if kind, _ := failure.Classify(err); kind != failure.Undecodable {
			t.Fatalf("%q: got %v", c.stored, err)
		}
		if text := err.Error(); !strings.Contains(text, c.want) || !strings.Contains(text, "value at offset 9") || strings.Contains(text, "secret") {
			t.Errorf("%q: got %v", c.stored, err)
		}
	}
}

func TestParseTakesSpacesEscapesAndNulls(t *testing.T) {
	const line = ` { "v\u0061lue" : {"a": [1, "}"]} , "partition":null,"timestamp" :null, "headers": [ { "name" : "h" } , {"name":"i"} ] } `
	want := hark.Record[[]byte]{Topic: "t", Partition: -1, Value: []byte(`{"a": [1, "}"]}`), Headers: []hark.Header{{Key: "h"}, {Key: "i"}}}
	if got, err := (format.Record{}).Parse(t.Context(), "t", []byte(line)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestParseRefusesWhatIsNotARecord(t *testing.T) {
	for line, want := range map[string]string{
		`{"id":1}`:                               `"id": a record has no such field`,
		`{"value":1,"partition":-3}`:             "negative",
		`[1]`:                                    "not a JSON object",
		`{"value":"\ud800"}`:                     "UTF-8",
		`{"value":1,"partition":4294967296}`:     `"partition": it is not a whole number`,
		`{"value":1,"headers":{"a":"b"}}`:        `"headers": it is not a JSON array`,
		`{"value":1,"headers":[{"key":"k"}]}`:    `"key": a header has no such field`,
		`{"key":"k"}`:                            `no "value"`,
		`{"value":1} {"value":2}`:                "invalid JSON at byte 12",
		`{"value":"!","valueEncoding":"base64"}`: "base64",
		`{"value":"a","valueEncoding":"hex"}`:    "unknown encoding",
		`{"value":1,"headers":[{"value":"v"}]}`:  `header 1: it has no "name"`,
	} {
		if _, err := (format.Record{}).Parse(t.Context(), "t", []byte(line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}
