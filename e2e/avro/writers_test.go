package avro_test

import (
	"bytes"
	"context"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/avro"
	"github.com/hark/hark/e2e/avro/wire"
	"github.com/hark/hark/e2e/cluster"
	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/format"
	"github.com/hark/hark/script"
)

func TestMain(m *testing.M) { cluster.Main(m) }

var check = cluster.Must

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const uuid = "123e4567-e89b-12d3-a456-426614174000"

// What both writers write, in each of Hark's three forms.
var (
	wantJSON = `{"nothing":null,"flag":true,"small":-2147483648,"large":9007199254740993,"single":0.1,` +
		`"reals":[1.5,"-Infinity",1e+300],"text":"blåbær \"😀\"\n","blob":"/wA=","pair":"AQI=","size":"EXTRA_LARGE",` +
		`"counts":{"seven":7},"place":{"name":"Oslo","within":{"name":"Norway","within":null}},` +
		`"events":[null,"note",{"test.Deleted":{"id":7}}],"price":"-1.23","wealth":"-12345678901234567890123456789012.345678",` +
		`"anyScale":"1.20","textUuid":"` + uuid + `","fixedUuid":"` + uuid + `","term":"P1M2DT3.500S","day":"1969-07-20",` +
		`"timeMillis":"23:59:58.123","timeMicros":"23:59:58.123456","atMillis":"1969-07-20T20:17:40.001Z",` +
		`"atMicros":"2024-02-29T23:59:58.123456Z","atNanos":"2024-02-29T23:59:58.123456789Z","localMillis":"2024-02-29T23:59:58.123",` +
		`"localMicros":"2024-02-29T23:59:58.123456","localNanos":"2024-02-29T23:59:58.123456789"}`

	wantInScript = strings.NewReplacer(
		"9007199254740993", "9007199254740993n", `"-Infinity"`, "-Infinity",
		`"/wA="`, "Uint8Array.of(255,0)", `"AQI="`, "Uint8Array.of(1,2)",
	).Replace(wantJSON)

	moment = time.Date(2024, 2, 29, 23, 59, 58, 123456789, time.UTC)
	wantGo = wire.Everything{
		Flag: true, Small: math.MinInt32, Large: 9007199254740993, Single: 0.1, Reals: []float64{1.5, math.Inf(-1), 1e300},
		Text: "blåbær \"😀\"\n", Blob: []byte{255, 0}, Pair: wire.Pair{1, 2}, Size: wire.SizeExtraLarge,
		Counts: map[string]*int64{"seven": new(int64(7))}, Place: wire.Place{Name: "Oslo", Within: &wire.Place{Name: "Norway"}},
		Events: []*wire.EverythingEventsItem{nil, {String: new("note")}, {Deleted: &wire.Deleted{ID: 7}}},
		Price:  new(avro.NewDecimal(-123, 2)), Wealth: must(avro.ParseDecimal("-12345678901234567890123456789012.345678")),
		AnyScale: avro.NewDecimal(120, 2), TextUUID: uuid, FixedUUID: uuid,
		Term: avro.Duration{Months: 1, Days: 2, Milliseconds: 3500}, Day: time.Date(1969, 7, 20, 0, 0, 0, 0, time.UTC),
		TimeMillis: 86398123 * time.Millisecond, TimeMicros: 86398123456 * time.Microsecond,
		AtMillis: time.Date(1969, 7, 20, 20, 17, 40, 1e6, time.UTC), AtMicros: moment.Truncate(time.Microsecond), AtNanos: moment,
		LocalMillis: moment.Truncate(time.Millisecond), LocalMicros: moment.Truncate(time.Microsecond), LocalNanos: moment,
	}
)

// readEverything runs a listener over the topic, and checks its first two values in every form.
func readEverything(t *testing.T, topic string, server *harktest.Registry) (records []hark.Record[[]byte]) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	keep := hark.Handle(func(_ context.Context, r hark.Record[[]byte]) error {
		records = append(records, r)
		return nil
	})
	err := harktest.Connect(cluster.Shared(t).Addr).Run(ctx, hark.Listener{Topics: []string{topic}, Group: cluster.Name(t), Handler: keep})
	if err != nil || len(records) < 2 {
		t.Fatalf("read %d records: %v", len(records), err)
	}

	decode, values := avro.Into[wire.Everything](must(avro.NewRegistry(server.Properties()))), must(format.NewAvro(server.Properties()))
	var printed bytes.Buffer
	printer := must(script.Open(ctx, must(script.Compile("testdata", "literal.ts")), script.Options{Stdout: &printed}))
	defer printer.Close()
	for _, r := range records[:2] {
		if got, err := decode(ctx, format.ValuePayload(&r)); !reflect.DeepEqual(got, wantGo) {
			t.Errorf("in Go: %v\n got %+v\nwant %+v", err, got, wantGo)
		}
		if got, _, err := values.AppendJSON(ctx, nil, format.ValuePayload(&r)); string(got) != wantJSON {
			t.Errorf("as JSON: %v\n got %s\nwant %s", err, got, wantJSON)
		}
		printed.Reset()
		if err := printer.Handler(script.Input{Key: format.String, Value: values}).Call(ctx, r); printed.String() != wantInScript+"\n" {
			t.Errorf("in a script: %v\n got %swant %s", err, &printed, wantInScript)
		}
	}
	return records
}

func TestJavaWrites(t *testing.T) {
	t.Parallel()
	kafka, server := cluster.Shared(t), harktest.NewRegistry(t)
	topic, schema := kafka.Topic(t, 1), wire.Everything{}.AvroSchema()
	id := must(server.Register(topic+"-value", schema))
	cluster.Output(t, cluster.Java(t, cluster.Path("e2e", "avro", "testdata", "WriteAvro.java"),
		[]string{"org.apache.avro:avro:1.12.2"}, kafka.Addr, topic, strconv.Itoa(id), schema))
	records := readEverything(t, topic, server)

	// Hark writes what Java does, byte for byte.
	fromGo := must(must(avro.NewRegistry(server.Properties())).Encode(t.Context(), topic+"-value", wantGo))
	fromJSON := must(must(format.NewAvro(server.Properties())).Encode(t.Context(), hark.Payload{Topic: topic, Bytes: []byte(wantJSON)}))
	if java := records[0].Value; !bytes.Equal(fromGo, java) || !bytes.Equal(fromJSON, java) || bytes.Equal(records[1].Value, java) {
		t.Errorf("from Go   %x\nfrom JSON %x\nJava      %x\nin blocks %x", fromGo, fromJSON, java, records[1].Value)
	}
}

func TestPythonWrites(t *testing.T) {
	t.Parallel()
	kafka, server := cluster.Shared(t), harktest.NewRegistry(t)
	topic := kafka.Topic(t, 1)
	python := filepath.Join(must(os.UserCacheDir()), "hark", "python-avro", "bin", "python") // from .ci/install
	cluster.Output(t, exec.CommandContext(t.Context(), python, "testdata/write_avro.py", kafka.Addr, topic, server.URL(), "testdata/schemas"))
	records := readEverything(t, topic, server)
	if len(records) != 3 || len(records[1].Headers) != 1 || len(records[1].Headers[0].Value) != 17 {
		t.Fatalf("want a prefix, a GUID in a header and a tombstone; got %v", records)
	}
	key, err := avro.Into[[]byte](must(avro.NewRegistry(server.Properties())))(t.Context(), records[2].KeyPayload())
	if !bytes.Equal(key, []byte{2, 1}) || !records[2].Tombstone {
		t.Errorf("the tombstone's key is %v, %v", key, err)
	}
}

func TestGeneratedTypeScriptDescribesWhatScriptsGet(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cluster.Output(t, exec.CommandContext(t.Context(), cluster.Hark(t), "gen", "ts", "-o", filepath.Join(dir, "types.ts"), "testdata/schemas"))
	use := `import type { Everything, EverythingOrTombstone } from "./types";
		export const values: EverythingOrTombstone[] = [null, ` + wantInScript + `];
		// @ts-expect-error A long may be a bigint.
		export const large = (e: Everything): number => e.large;
		// @ts-expect-error A bare record does not name its branch.
		export const events: Everything["events"] = [{ id: 7 }];`
	if err := os.WriteFile(filepath.Join(dir, "use.ts"), []byte(use), 0o600); err != nil {
		t.Fatal(err)
	}
	tsc := exec.CommandContext(t.Context(), cluster.Path("node_modules", ".bin", "tsc"), "--strict", "--noEmit", "--target", "es2023", "--lib", "es2023", "use.ts")
	tsc.Dir = dir
	cluster.Output(t, tsc)
}

func TestAwkwardNamesRoundTrip(t *testing.T) {
	server := harktest.NewRegistry(t)
	if err := server.RegisterFolder("testdata/schemas"); err != nil {
		t.Fatal(err)
	}
	registry := must(avro.NewRegistry(server.Properties()))
	want := wire.Awkward{OneItem: &wire.OneItem{
		AvroSchema2: wire.Uint8ArrayAB2, FirstName: wire.OneItemFirstName{Long: new(int64(1))},
		Type: &wire.OneItemType{Union2: &wire.Union{}}, X: [][]int64{{}},
	}}
	payload := must(registry.Encode(t.Context(), "awkward", want))
	if got, err := avro.Into[wire.Awkward](registry)(t.Context(), hark.Payload{Bytes: payload}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got.OneItem, err)
	}
}
