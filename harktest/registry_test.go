package harktest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hark/hark/avro"
	"github.com/hark/hark/harktest"
)

func TestRegisterFolderFollowsEdits(t *testing.T) {
	registry, dir := harktest.NewRegistry(t), t.TempDir()
	save := func(name, text string) error {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return registry.RegisterFolder(dir)
	}
	if err := save("a-value.avsc", `["null", "shop.Size"]`); err == nil || !strings.Contains(err.Error(), `unknown type "shop.Size"`) {
		t.Fatalf("a schema with a missing type: %v", err)
	}
	for _, edit := range []struct{ symbols, want string }{
		{`"S", "L"`, "\x00\x00\x00\x00\x01\x02\x02"},
		{`"L"`, "\x00\x00\x00\x00\x03\x02\x00"},
		{`"S", "L"`, "\x00\x00\x00\x00\x01\x02\x02"},
	} {
		if err := save("size.avsc", `{"type": "enum", "name": "shop.Size", "symbols": [`+edit.symbols+`]}`); err != nil {
			t.Fatal(err)
		}
		client, err := avro.NewRegistry(registry.Properties())
		if err != nil {
			t.Fatal(err)
		}
		if got, err := client.Encode(t.Context(), "a-value", "L"); string(got) != edit.want {
			t.Errorf("with the symbols %s: got %q, %v; want %q", edit.symbols, got, err, edit.want)
		}
	}
}
