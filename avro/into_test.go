package avro_test

import (
	"bytes"
	"math/big"
	"net/netip"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"uuid"

	"github.com/hark/hark"
	"github.com/hark/hark/avro"
	"github.com/hark/hark/internal/failure"
)

func into[T any](w *world, p hark.Payload) (T, error) {
	return avro.Into[T](w.registry)(w.Context(), p)
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

type audit struct{ CreatedBy string }

func TestPlainStruct(t *testing.T) {
	type code string
	type order struct {
		audit
		OrderID  uint16
		Total    big.Rat        `avro:"amount"`
		Note     *string        `avro:"note,alias=remark"`
		Channel  string         `avro:"channel,default=web"`
		Retries  *int           `avro:",default=3"`
		Coupon   *string        `avro:",default=null"`
		Tags     []code         `avro:"tags"`
		Counts   map[code]int8  `avro:"counts"`
		Size     code           `avro:"size"`
		From     netip.Addr     `avro:"from"`
		Trace    uuid.UUID      `avro:"trace"`
		Opens    time.Duration  `avro:"opens"`
		Term     avro.Duration  `avro:"term"`
		Day      string         `avro:"day"`
		RawTime  int64          `avro:"at"`
		Digest   [2]byte        `avro:"digest"`
		Extra    map[string]any `avro:"extra"`
		Ignored  bool           `avro:"-"`
		Nullable []int          `avro:"nullable"`
	}
	w := newWorld(t)
	p := w.written(record("Order",
		field("created_by", `"string"`), field("orderId", `"long"`), field("amount", money),
		field("unread", mapOf(array(size))), field("remark", `["null","string"]`), field("tags", array(`"string"`)),
		field("counts", mapOf(`"int"`)), field("size", `"Size"`), field("from", `"string"`), field("trace", fixedUUID),
		field("opens", logical("int", "time-millis")), field("term", duration), field("day", logical("int", "date")),
		field("at", logical("long", "timestamp-millis")), field("digest", `{"type":"fixed","name":"F","size":2}`),
		field("extra", record("Extra", field("n", `["int","long"]`))), field("nullable", `["null",`+array(`"int"`)+`]`),
	), `{"created_by":"ops","orderId":7,"amount":"1.50","unread":{"a":["S"]},"remark":"fragile","tags":[],"counts":{"a":-1},
		"size":"L","from":"192.0.2.1","trace":"123e4567-e89b-12d3-a456-426614174000","opens":"09:30:00","term":"P1M",
		"day":"2024-05-17","at":5,"digest":"AQI=","extra":{"n":{"long":1}},"nullable":null}`)

	got := must(into[order](w, p))
	equal(t, got.Total.String(), "3/2")
	got.Total = big.Rat{}
	equal(t, got, order{
		audit: audit{"ops"}, OrderID: 7, Note: new("fragile"), Channel: "web", Retries: new(3), Tags: []code{},
		Counts: map[code]int8{"a": -1}, Size: "L", From: netip.MustParseAddr("192.0.2.1"),
		Trace: uuid.MustParse("123e4567-e89b-12d3-a456-426614174000"), Opens: 9*time.Hour + 30*time.Minute,
		Term: avro.Duration{Months: 1}, Day: "2024-05-17", RawTime: 5, Digest: [2]byte{1, 2},
		Extra: map[string]any{"n": map[string]any{"long": int64(1)}},
	})
}

// misfit decodes the value of the JSON, two records down, into a V.
func misfit[V any](w *world, schema, value string, want ...string) {
	w.Helper()
	p := w.written(record("Outer", field("items", array(record("Inner", field("v", schema))))), `{"items":[{"v":`+value+`}]}`)
	got, err := into[struct{ Items []struct{ V V } }](w, p)
	wantError(w.T, err, failure.Undecodable, append(want, "Outer (schema id ", "field items[0].v")...)
	if got.Items != nil || err != nil && strings.Contains(err.Error(), "secret") {
		w.Errorf("got %v, %v; want no part of the value in either", got, err)
	}
}

func TestAStructThatCannotHoldTheDataFailsWithThePath(t *testing.T) {
	w := newWorld(t)
	point := record("Point", field("x", `"int"`))
	misfit[int32](w, `"long"`, `2147483648`, "int32 cannot hold this long exactly; use int64")
	misfit[uint](w, `"int"`, `-1`, "exactly")
	misfit[float64](w, `"long"`, `9007199254740993`, "exactly")
	misfit[float64](w, `"long"`, `9223372036854775807`, "exactly")
	misfit[float32](w, `"double"`, `0.1`, "exactly")
	misfit[int](w, `"double"`, `1`, "use float64")
	misfit[string](w, `["null","string"]`, `null`, "it is null", "use a pointer")
	misfit[struct{ X int }](w, `["null",`+point+`]`, `null`, "it is null")
	misfit[*int](w, `["int","string"]`, `"secret"`, "int cannot hold string")
	misfit[float64](w, money, `"1.00"`, "use avro.Decimal")
	misfit[time.Time](w, `"long"`, `1`, "use int64")
	misfit[time.Duration](w, logical("long", "timestamp-millis"), `1`, "use time.Time")
	misfit[time.Time](w, `"string"`, `"secret"`, "UnmarshalText")
	misfit[time.Time](w, point, `{"x":1}`, "no exported field")
	misfit[[1]byte](w, `{"type":"fixed","name":"F","size":2}`, `"AQI="`, "not as long")
	misfit[[2]int](w, array(`"int"`), `[1,2,3]`, "use []T")
	misfit[int](w, size, `"S"`, "use string")
	misfit[string](w, `"bytes"`, `"/w=="`, "not UTF-8")
	misfit[map[string]int8](w, mapOf(`"int"`), `{"secret":300}`, ".v[*]: ")
	misfit[struct{ X, Y int }](w, point, `{"x":1}`, ".v.Y: ", "has no field for the struct's Y")
	misfit[struct{ Y *int }](w, point, `{"x":1}`, ".v.Y: ", "default=")
	misfit[struct{ AB int }](w, record("R", field("a_b", `"int"`), field("aB", `"int"`)), `{"a_b":1,"aB":2}`, ".v.AB: ")
	misfit[struct {
		X int `avro:"x,optional"`
	}](w, point, `{"x":1}`, `unknown option "optional"`)
	misfit[struct {
		Y int `avro:"y,default=many"`
	}](w, point, `{"x":1}`, "not a value of int")
	misfit[struct {
		avro.Union
		Int *int
	}](w, `["int","string"]`, `"secret"`, "has no field for string")
}

type created struct {
	ID    int64  `avro:"id"`
	Owner string `avro:"owner"`
}

func (created) AvroSchema() string {
	return record("shop.Created", field("id", `"long"`), field("owner", `"string"`, `"default":"nobody"`))
}

type event struct {
	avro.Union
	New     *created
	Deleted *struct{ ID int } `avro:"shop.Deleted"`
}

func TestSeveralRecordTypesOnOneTopic(t *testing.T) {
	w := newWorld(t)
	decode := avro.Into[event](w.registry)
	one := func(name string) hark.Payload { return w.written(record(name, field("id", `"int"`)), `{"id":7}`) }
	wantCreated, wantDeleted := event{New: &created{7, "nobody"}}, event{Deleted: &struct{ ID int }{7}}
	equal(t, must(decode(t.Context(), one("shop.Created"))), wantCreated)
	equal(t, must(decode(t.Context(), one("shop.Deleted"))), wantDeleted)
	_, err := decode(t.Context(), one("shop.Moved"))
	wantError(t, err, failure.Undecodable, `add one with the tag `+"`"+`avro:"shop.Moved"`)

	p := w.written(createdOrDeleted, `{"shop.Deleted":{"id":7}}`)
	equal(t, must(decode(t.Context(), p)), wantDeleted)
	equal(t, must(w.registry.Encode(t.Context(), p.Topic+"-value", wantDeleted)), p.Bytes)
	_, err = w.registry.Encode(t.Context(), p.Topic+"-value", event{New: wantCreated.New, Deleted: wantDeleted.Deleted})
	wantError(t, err, failure.Undecodable, "more than one field")
	_, err = w.registry.Encode(t.Context(), p.Topic+"-value", wantCreated)
	wantError(t, err, failure.Undecodable, `has no field "owner"`)
}

type link struct {
	Name string
	Data []byte
	Next *link
	Tags []string
}

var linkSchema = record("Link",
	field("name", `"string"`), field("data", `"bytes"`), field("next", `["null","Link"]`), field("tags", array(`"string"`)))

func TestAHandlerMayKeepAndChangeWhatItIsGiven(t *testing.T) {
	w := newWorld(t)
	subject, decode := w.payload(linkSchema, nil).Topic+"-value", avro.Into[link](w.registry)
	sample := func(i int) link {
		name := strings.Repeat(strconv.Itoa(i), i%7*i%1000)
		return link{name, []byte{1}, &link{name, []byte(name), nil, []string{}}, []string{"a", name}}
	}
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			var kept []link
			for i := range 500 {
				payload := must(w.registry.Encode(t.Context(), subject, sample(i)))
				got := must(decode(t.Context(), hark.Payload{Bytes: payload}))
				clear(payload)
				kept = append(kept, got)
				if i > 0 {
					_, _ = append(kept[i-1].Data, 9, 9), append(kept[i-1].Tags, "x", "x")
				}
			}
			runtime.GC()
			for i, got := range kept {
				equal(t, got, sample(i))
			}
		})
	}
	workers.Wait()
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestOneKeptRecordDoesNotKeepTheStream(t *testing.T) {
	w := newWorld(t)
	p, decode := w.payload(linkSchema, nil), avro.Into[link](w.registry)
	value := link{Name: "first", Data: bytes.Repeat([]byte{1}, 100)}
	for range 6 {
		value = link{Name: "next", Next: new(value), Tags: []string{"a"}}
	}
	p.Bytes = must(w.registry.Encode(t.Context(), p.Topic+"-value", value))
	for range 1000 {
		value = must(decode(t.Context(), p))
	}
	before := liveHeap()
	for range 30_000 {
		must(decode(t.Context(), p))
	}
	if grown := liveHeap() - before; grown > 1<<20 {
		t.Errorf("the live heap grew by %d bytes", grown)
	}
	runtime.KeepAlive(value)
}

type Created = created

func TestAnEmbeddedPointerIsAMember(t *testing.T) {
	type union struct {
		avro.Union
		*Created
	}
	w := newWorld(t)
	p := w.written(record("shop.Created", field("id", `"int"`)), `{"id":7}`)
	equal(t, must(into[union](w, p)), union{Created: &created{7, "nobody"}})
	_, err := into[struct{ *Created }](w, p)
	wantError(t, err, failure.Undecodable, "has no field for the struct's Created")
}
