package script_test

import (
	"testing"

	"github.com/hark/hark/internal/format"
	"github.com/hark/hark/script"
)

const benchOrder = `{"id":"order-123456789","customer":{"id":12345,"name":"Customer 54321"},"status":"PAID","total":1234,"createdAt":1700000000000,` +
	`"lines":[{"sku":"SKU-1000","quantity":2,"price":10.5},{"sku":"SKU-2000","quantity":1,"price":99.25}],"note":null}`

func BenchmarkCall(b *testing.B) {
	const few = `{ const o = r.value; sum += o.status === "PAID" ? o.total + o.customer.id : 0 }`
	for _, c := range []struct{ name, handler string }{
		{"empty", `(r) => {}`},
		{"few", `(r) => ` + few},
		{"async", `async (r) => ` + few},
		{"every", `({ value: o }) => {
			sum += o.id.length + o.customer.id + o.customer.name.length + o.status.length + o.total + o.createdAt + (o.note ?? 0);
			for (const line of o.lines) sum += line.sku.length + line.quantity * line.price }`},
		{"stringify", `(r) => { JSON.stringify(r.value) }`},
		{"send", `(r) => send("out", { key: r.key, value: r.value })`},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := new(world)
			h := w.open(b, files{"main.ts": `import { send } from "hark"; let sum = 0; export const onRecord = ` + c.handler}).Handler(script.Input{Value: format.JSON})
			records := []record{order(benchOrder)}
			b.ReportAllocs()
			for b.Loop() {
				if err := h.Call(b.Context(), records...); err != nil {
					b.Fatal(err)
				}
				w.sent = w.sent[:0]
			}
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
