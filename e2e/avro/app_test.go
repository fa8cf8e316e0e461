package avro_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hark/hark/e2e/cluster"
)

func TestAListenerReadsAvroKeysAndResolvesValues(t *testing.T) {
	t.Parallel()
	file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	dir := t.TempDir()
	check(t, os.CopyFS(dir, fstest.MapFS{
		"hark.conf": file(`listeners.orders { topic = orders, handler = /print.js, key = avro, value = avro, reader-schema = order.avsc }`),
		"print.js":  file(`export const onRecord = (r) => console.log(JSON.stringify([r.key, r.value, r.schema?.name]));`),
		"order.avsc": file(`{"type": "record", "name": "Order", "fields": [
			{"name": "town", "aliases": ["city"], "type": "string"}, {"name": "rush", "type": "boolean", "default": false}]}`),
		"schemas/orders-key.avsc": file(`{"type": "record", "name": "Key", "fields": [{"name": "id", "type": "long"}]}`),
		"schemas/orders-value.avsc": file(`{"type": "record", "name": "shop.Order", "fields": [
			{"name": "count", "type": "int"}, {"name": "city", "type": "string"}]}`),
		"samples/orders.records.jsonl": file(`{"key": {"id": 9007199254740993}, "value": {"count": 2, "city": "Oslo"}}
			{"key": {"id": 7}, "value": null}`),
	}))
	out := cluster.Output(t, exec.CommandContext(t.Context(), cluster.Hark(t), "test", dir))
	for _, want := range []string{`[{"id":9007199254740993},{"town":"Oslo","rush":false},"shop.Order"]`, `[{"id":7},null,null]`} {
		if !strings.Contains(out, want) {
			t.Errorf("the output lacks %s:\n%s", want, out)
		}
	}
}
