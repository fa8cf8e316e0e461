package avro_test

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"uuid"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/hark/hark"
	"github.com/hark/hark/avro"
	"github.com/hark/hark/config"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/format"
)

func TestSchemaNamedInAHeader(t *testing.T) {
	w := newWorld(t)
	// As bare Avro, the value starts with a zero and then what looks like an id.
	bare := unhex("00 00 00 00 02 0e")
	id := must(w.server.Register("numbers", record("R",
		field("a", `"int"`), field("b", `"float"`), field("n", `"int"`))))
	registered, _ := w.server.Fake().GetSchema("numbers", 1)
	guid := uuid.MustParse(registered.GUID)
	byGUID, byID := append([]byte{1}, guid[:]...), frame(id, nil)
	header := func(name string, value []byte) hark.Header { return hark.Header{Key: name, Value: value} }

	for name, p := range map[string]hark.Payload{
		"a GUID":         {Bytes: bare, Headers: []hark.Header{header("__value_schema_id", byGUID)}},
		"an id":          {Bytes: bare, Headers: []hark.Header{header("__value_schema_id", byID)}},
		"a key":          {Bytes: bare, IsKey: true, Headers: []hark.Header{header("__key_schema_id", byGUID)}},
		"the last one":   {Bytes: bare, Headers: []hark.Header{header("__value_schema_id", frame(99, nil)), header("__value_schema_id", byGUID)}},
		"the other side": {Bytes: frame(id, bare), Headers: []hark.Header{header("__key_schema_id", byGUID)}},
		"a GUID prefix":  {Bytes: append(append([]byte{}, byGUID...), bare...)},
	} {
		if got, err := into[struct{ N int }](w, p); got.N != 7 {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	_, schema, _ := w.format.AppendJSON(t.Context(), nil, hark.Payload{Bytes: frame(id, bare)})
	equal(t, schema, format.Schema{Name: "R", ID: id})
}

func TestACopiedRecordLosesItsSchemaHeaders(t *testing.T) {
	w := newWorld(t)
	named := frame(must(w.server.Register("copy-value", `"int"`)), nil)
	must(w.server.Register("copy-key", `"int"`))
	original := hark.Record[[]byte]{Key: unhex("02"), Value: unhex("0e"), Headers: []hark.Header{
		{Key: "__key_schema_id", Value: named}, {Key: "trace", Value: []byte("t")}, {Key: "__value_schema_id", Value: named},
	}}
	for _, form := range []format.Record{{Value: w.format}, {Key: w.format, Value: w.format}} {
		copied := must(form.Parse(t.Context(), "copy", must(form.Append(t.Context(), nil, &original))))
		equal(t, must(into[int](w, copied.KeyPayload())), 1)
		equal(t, must(into[int](w, format.ValuePayload(&copied))), 7)
		equal(t, copied.Headers[len(copied.Headers)-1], original.Headers[1])
	}
}

func TestWhatIsNotAvroIsUndecodable(t *testing.T) {
	w := newWorld(t)
	other := func(kind sr.SchemaType, text string) []byte {
		id, _, err := w.server.Fake().RegisterSchema(text, sr.Schema{Type: kind, Schema: text})
		return frame(must(id, err), []byte("{}"))
	}
	for want, p := range map[string]hark.Payload{
		"does not start with a schema registry's frame": {Bytes: []byte(`{"id":1}`)},
		"a zero byte and a schema id":                   {Bytes: unhex("00 ff ff ff ff 00")},
		"header is neither":                             {Bytes: []byte{0}, Headers: []hark.Header{{Key: "__value_schema_id", Value: []byte("7")}}},
		"Protobuf":                                      {Bytes: other(sr.TypeProtobuf, "message M {}")},
		"set the format to json":                        {Bytes: other(sr.TypeJSON, "{}")},
		`unknown type "Missing"`:                        {Bytes: other(sr.TypeAvro, `"Missing"`)},
	} {
		for _, err := range w.errors(p) {
			wantError(t, err, failure.Undecodable, want)
		}
	}
}

func TestSchemasThatOnlyARegistryAccepts(t *testing.T) {
	w := newWorld(t)
	for i, c := range []struct{ field, data, want string }{
		{field("v", `"string"`, `"default":null`), "02 61", `"a"`},
		{field("v", `["null","int"]`, `"default":"null"`), "00", `null`},
		{field("v", `"int"`, `"aliases":["v","first-name"]`), "02", `1`},
		{field("v", `"int"`, `"doc":null`, `"order":"IGNORE"`), "02", `1`},
		{field("v", `{"type":"bytes","logicalType":"decimal","precision":1,"scale":5}`), "02 01", `"AQ=="`},
		{field("v", `{"type":"bytes","logicalType":"decimal","precision":"9","scale":"2"}`), "02 01", `"AQ=="`},
		{field("v", `{"type":"bytes","logicalType":"decimal","scale":2}`), "02 01", `"AQ=="`},
		{field("v", `{"type":"bytes","logicalType":"decimal","precision":4}`), "02 01", `"1"`},
		{field("v", `{"type":"bytes","logicalType":"decimal","precision":131089,"scale":0}`), "02 01", `"1"`},
		{field("v", `{"type":"string","logicalType":"decimal","precision":9,"scale":2}`), "02 61", `"a"`},
		{field("v", `{"type":"string","avro.java.string":"String","size":"big","items":7,"name":"x"}`), "02 61", `"a"`},
		{field("v", `{"type":"long","logicalType":null,"connect.parameters":{"type":"a"}}`), "02", `1`},
		{field("v", `{"type":"string","logicalType":"uuid"}`), "02 61", `"a"`},
		{field("v", `{"type":"record","name":"N","namespace":null,"doc":null,"aliases":["a-b"],"fields":[]}`), "", `{}`},
		{field("v", `{"type":"enum","name":"E","symbols":["a-b","1"],"default":null}`), "02", `"1"`},
		{field("v", `{"type":"error","name":"Oops","fields":[]}`), "", `{}`},
		{field("v", `{"type":"record","name":"map","fields":[]}`), "", `{}`},
		{field("v", `["null",{"type":"array","items":[]}]`), "02 00", `[]`},
	} {
		text := record("my-db.public.Row", field("first-name", money), c.field)
		id, _, err := w.server.Fake().RegisterSchema(strconv.Itoa(i), sr.Schema{Schema: text})
		got, err := w.json(w.format, hark.Payload{Bytes: frame(must(id, err), unhex("02 01"+c.data))})
		if want := `{"first-name":"0.01","v":` + c.want + `}`; got != want {
			t.Errorf("%s: got %s, %v; want %s", c.field, got, err, want)
		}
	}
}

func TestOneBadDefaultLeavesTheOthers(t *testing.T) {
	w := newWorld(t)
	id, _, err := w.server.Fake().RegisterSchema("rows-value", sr.Schema{Schema: record("db.Row",
		field("bad", size, `"default":null`),
		field("good", `["Size","null"]`, `"default":"L"`),
	)})
	equal(t, must(w.registry.Encode(t.Context(), "rows-value", map[string]string{"bad": "S"})), frame(must(id, err), unhex("00 00 02")))
}

// withReferences registers Order, which refers to Customer, and both to Address.
func withReferences(server *harktest.Registry) hark.Payload {
	register := func(subject, schema string, references ...string) int {
		s := sr.Schema{Schema: schema}
		for _, name := range references {
			s.References = append(s.References, sr.SchemaReference{Name: name, Subject: name, Version: 1})
		}
		id, _, err := server.Fake().RegisterSchema(subject, s)
		return must(id, err)
	}
	register("Country", `{"type":"enum","name":"geo.Country","symbols":["NO","SE"]}`)
	register("geo/Address", record("geo.Address", field("country", `"Country"`)), "Country")
	register("Customer", record("shop.Customer", field("home", `"geo.Address"`)), "geo/Address")
	id := register("orders-value", record("shop.Order", field("customer", `"Customer"`), field("to", `"geo.Address"`)), "Customer", "geo/Address")
	return hark.Payload{Topic: "orders", Bytes: frame(id, unhex("00 02"))}
}

const referringJSON = `{"customer":{"home":{"country":"NO"}},"to":{"country":"SE"}}`

func TestReferencesOfReferences(t *testing.T) {
	w := newWorld(t)
	p := withReferences(w.server)
	equal(t, must(w.json(w.format, p)), referringJSON)
	equal(t, must(w.format.Encode(t.Context(), hark.Payload{Topic: p.Topic, Bytes: []byte(referringJSON)})), p.Bytes)
}

func TestOfTwoReferredVersionsTheFirstReachedWins(t *testing.T) {
	w := newWorld(t)
	register := func(subject, schema string, references ...sr.SchemaReference) int {
		id, _, err := w.server.Fake().RegisterSchema(subject, sr.Schema{Schema: schema, References: references})
		return must(id, err)
	}
	register("Size", size)
	register("Size", `{"type":"enum","name":"Size","symbols":["XS","S","L"]}`)
	register("Box", record("Box", field("size", `"Size"`)), sr.SchemaReference{Name: "Size", Subject: "Size", Version: 1})
	id := register("boxes", array(`"Box"`),
		sr.SchemaReference{Name: "Box", Subject: "Box", Version: 1}, sr.SchemaReference{Name: "Size", Subject: "Size", Version: 2})
	equal(t, must(w.json(w.format, hark.Payload{Bytes: frame(id, unhex("02 02 00"))})), `[{"size":"L"}]`)
}

// await calls decode until it succeeds. Until then, every error must be an outage.
func await(t *testing.T, decode func() error) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		err := decode()
		if err == nil {
			return
		}
		if wantError(t, err, failure.Unavailable); t.Failed() || time.Now().After(deadline) {
			t.Fatal("gave up: ", err)
		}
	}
}

func TestEveryRefusalIsAnOutage(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{500, `{"error_code":50001,"message":"Error in the backend"}`, "Error in the backend"},
		{502, `<html>Authorization: secret</html>`, "502 Bad Gateway"},
		{429, ``, "429 Too Many Requests"},
		{401, `{"error_code":401,"message":"Unauthorized"}`, "basic.auth.user.info"},
		{404, `{"error_code":40403,"message":"Schema not found"}`, "may read it"},
		{422, ``, "422"},
		{200, `<html>Sign in</html>`, "unable to decode"},
		{200, `{}`, "holds no schema"},
	} {
		for _, path := range []string{"/schemas/", "/subjects/Country"} {
			t.Run(c.want+path, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				p := withReferences(w.server)
				w.server.Fake().Intercept(func(rw http.ResponseWriter, r *http.Request) bool {
					if !strings.HasPrefix(r.URL.Path, path) {
						return false
					}
					rw.WriteHeader(c.status)
					must(rw.Write([]byte(c.body)))
					return true
				})
				for _, err := range w.errors(p) {
					if wantError(t, err, failure.Unavailable, "schema id 4", c.want); err != nil && strings.Contains(err.Error(), "secret") {
						t.Errorf("%v: repeats a proxy's page", err)
					}
				}
				w.server.Fake().ClearInterceptors()
				await(t, func() error { _, err := w.json(w.format, p); return err })
			})
		}
	}
}

func TestOneRequestInFlightForEachID(t *testing.T) {
	w := newWorld(t)
	slow, other := w.payload(`"int"`, unhex("0e")), w.payload(`"long"`, unhex("0e"))
	var requests atomic.Int32
	asked, answer := make(chan struct{}, 100), make(chan struct{})
	w.server.Fake().Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/schemas/ids/1" {
			requests.Add(1)
			asked <- struct{}{}
			<-answer
		}
		return false
	})

	// The caller that starts the request gives up, which must not end it for the others.
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-asked; cancel() }()
	_, err := avro.Into[int](w.registry)(ctx, slow)
	wantError(t, err, failure.Unavailable, "schema id 1", "has not answered")

	var callers sync.WaitGroup
	for range 50 {
		_, err := avro.Into[int](w.registry)(ctx, slow)
		wantError(t, err, failure.Unavailable)
		callers.Go(func() { equal(t, must(into[int](w, slow)), 7) })
	}
	equal(t, must(into[int](w, other)), 7)
	close(answer)
	callers.Wait()
	equal(t, requests.Load(), int32(1))
}

func TestSeveralURLs(t *testing.T) {
	w, lagging, broken := newWorld(t), harktest.NewRegistry(t), harktest.NewRegistry(t)
	var requests atomic.Int32
	broken.Fake().Intercept(func(http.ResponseWriter, *http.Request) bool {
		requests.Add(1)
		panic(http.ErrAbortHandler)
	})
	w.registry = must(avro.NewRegistry(must(config.NewProperties(map[string]string{
		"schema.registry.url": broken.URL() + "," + lagging.URL() + "," + w.server.URL(),
	}))))
	equal(t, must(into[int](w, w.payload(`"int"`, unhex("0e")))), 7)
	equal(t, must(into[int](w, w.payload(`"long"`, unhex("0e")))), 7)
	equal(t, requests.Load(), int32(1))
}

func TestRegisterThenEncode(t *testing.T) {
	w := newWorld(t)
	_, err := w.registry.Encode(t.Context(), "created-value", created{7, "ops"})
	wantError(t, err, failure.Unavailable, `subject "created-value"`, "404")
	id := must(w.registry.Register(t.Context(), "created-value", created{}.AvroSchema()))
	equal(t, must(w.registry.Encode(t.Context(), "created-value", created{7, "ops"})), frame(id, unhex("0e 06 6f 70 73")))

	w.server.Fake().Intercept(func(rw http.ResponseWriter, _ *http.Request) bool {
		http.Error(rw, `{"error_code":409,"message":"incompatible with an earlier schema"}`, http.StatusConflict)
		return true
	})
	_, err = w.registry.Register(t.Context(), "created-value", `"int"`)
	wantError(t, err, failure.Undecodable, "incompatible")
}

func TestARegistryIsNeededUnlessKafkaIsOff(t *testing.T) {
	_, err := avro.NewRegistry(config.Properties{})
	wantError(t, err, failure.Undecodable, "set schema.registry.url")
	off := must(avro.NewRegistry(must(config.NewProperties(map[string]string{"enabled": "false"}))))
	_, err = avro.Into[int](off)(t.Context(), hark.Payload{Bytes: frame(1, []byte{0})})
	wantError(t, err, failure.Unavailable, "set schema.registry.url")
}
