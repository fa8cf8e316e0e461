package script_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/hark/hark/internal/format"
	"github.com/hark/hark/script"
)

const benchOrder = `{"id":"order-123456789","customer":{"id":12345,"name":"Customer 54321"},"status":"PAID","total":1234,"createdAt":1700000000000,` +
	`"lines":[{"sku":"SKU-1000","quantity":2,"price":10.5},{"sku":"SKU-2000","quantity":1,"price":99.25}],"note":null}`

const benchPrelude = `import { send } from "hark";
	let sum = 0;
	const few = (o) => { sum += o.status === "PAID" ? o.total + o.customer.id : 0 };
	const every = (o) => {
		sum += o.id.length + o.customer.id + o.customer.name.length + o.status.length + o.total + o.createdAt + (o.note ?? 0);
		for (const line of o.lines) sum += line.sku.length + line.quantity * line.price;
	};
	export const `

// instantService answers with no network, which leaves only the script's own cost.
type instantService struct{}

func (instantService) RoundTrip(*http.Request) (*http.Response, error) {
	header := http.Header{"Content-Type": {"application/json"}, "Content-Length": {"17"}, "Date": {"Mon, 01 Jan 2001 00:00:00 GMT"}}
	return &http.Response{StatusCode: http.StatusOK, Status: "200 OK", Header: header, Body: io.NopCloser(strings.NewReader(`{"status":"paid"}`))}, nil
}

func BenchmarkCall(b *testing.B) {
	for _, c := range []struct{ name, handler string }{
		{"empty", `onRecord = (r) => {}`},
		{"few", `onRecord = (r) => few(r.value)`},
		{"async", `onRecord = async (r) => few(r.value)`},
		{"every", `onRecord = (r) => every(r.value)`},
		{"spread", `onRecord = (r) => few({ ...r.value })`},
		{"batch", `onBatch = (records) => { for (const r of records) few(r.value) }`},
		{"message", `onMessage = (text) => few(JSON.parse(JSON.parse(text).value))`},
		{"message-every", `onMessage = (text) => every(JSON.parse(JSON.parse(text).value))`},
		{"stringify", `onRecord = (r) => { JSON.stringify(r.value) }`},
		{"send", `onRecord = (r) => send("out", { key: r.key, value: { id: r.value.id, total: r.value.total } })`},
		{"forward", `onRecord = (r) => send("out", { key: r.key, value: r.value })`},
		{"log", `onRecord = (r) => console.log("order", r.value.id, r.value.total)`},
		{"log-object", `onRecord = (r) => console.log(r.value)`},
		{"fetch", `onRecord = async (r) => {
			const init = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(r.value) };
			await (await fetch("http://localhost/charges", init)).json() }`},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := new(world)
			options := w.options()
			options.Stdout, options.Transport = io.Discard, instantService{}
			s, err := script.Open(b.Context(), mustCompile(b, files{"main.js": benchPrelude + c.handler}), options)
			if err != nil {
				b.Fatal(err)
			}
			defer s.Close()
			input := script.Input{Value: format.JSON}
			if strings.HasPrefix(c.handler, "onMessage") {
				input.Value = format.String
			}
			h, records := s.Handler(input), slices.Repeat([]record{order(benchOrder)}, 100)
			b.ReportAllocs()
			for b.Loop() {
				if err := h.Call(b.Context(), records...); err != nil {
					b.Fatal(err)
				}
				w.sent = w.sent[:0]
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(records)), "ns/record")
		})
	}
}

func BenchmarkNewInstance(b *testing.B) {
	program, options := mustCompile(b, files{"main.ts": `export function onRecord() {}`}), new(world).options()
	for b.Loop() {
		if err := script.Run(b.Context(), program, options); err != nil {
			b.Fatal(err)
		}
	}
}
