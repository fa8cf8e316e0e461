// Package hocon_test compares Hark's HOCON parser with Lightbend's, which JVM services use.
package hocon_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hark/hark/e2e/cluster"
	"github.com/hark/hark/internal/hocon"
)

var seed = flag.Uint64("seed", 1, "the seed of the generated documents")

func TestMain(m *testing.M) { cluster.Main(m) }

// A reading is what one parser made of one file.
type reading struct {
	Value any
	Units string
	Error string
	// Crash is an internal error of the reference, which says nothing about the file.
	Crash string
}

func TestAgreesWithLightbend(t *testing.T) {
	for name, value := range map[string]string{"HOCON_HOST": "db.internal", "HOCON_PORT": "9000", "HOCON_LIST_0": "x", "HOCON_LIST_1": "y"} {
		t.Setenv(name, value)
	}
	realistic := []string{"testdata/application.conf", "testdata/cluster.conf"}
	files := slices.Concat(realistic, writeDocuments(t))

	java := cluster.Java(t, cluster.Path("e2e", "hocon", "Reference.java"), []string{"com.typesafe:config:1.4.10"})
	java.Stdin = strings.NewReader(strings.Join(files, "\n"))
	references := json.NewDecoder(strings.NewReader(cluster.Output(t, java)))

	var accepted, refused, crashes, disagreements int
	for i, file := range files {
		var want reading
		if err := references.Decode(&want); err != nil {
			t.Fatal(err)
		}
		got := read(file)
		switch {
		case want.Crash != "":
			crashes++
		case got.Error != "" && want.Error != "" && i >= len(realistic):
			refused++
		case got.Error == "" && reflect.DeepEqual(got, want):
			accepted++
		default:
			source, _ := os.ReadFile(file)
			disagreements++
			t.Errorf("%q\n     Hark: %q\nLightbend: %q", source, fmt.Sprint(got), fmt.Sprint(want))
		}
	}
	t.Logf("both accept %d, both refuse %d, they disagree on %d, the reference crashes on %d", accepted, refused, disagreements, crashes)
	if accepted < len(files)/3 || refused < len(files)/20 {
		t.Error("the generated documents no longer cover both outcomes")
	}
}

func writeDocuments(t *testing.T) (files []string) {
	t.Helper()
	var sources []string
	g := &generator{Rand: rand.New(rand.NewPCG(*seed, 0))}
	for range 2000 {
		g.loose = false
		linked := g.document()
		g.loose = true
		loose := g.document()
		sources = append(sources, linked, loose, g.mutate(g.field("a.", 2)))
	}
	for _, amount := range []string{"2", "2 ", "0.25", "1e1 ", ""} {
		for unit := range strings.FieldsSeq("ns us ms s m h d nanos micro millis second minutes hours day S sec w MB") {
			sources = append(sources, "as-duration = "+amount+unit)
		}
		for unit := range strings.FieldsSeq("B b byte k K Ki KiB kB KB kb kibibytes kilobyte m M MB MiB megabytes g GB Gi T TB tebibyte PB s") {
			sources = append(sources, "as-size = "+amount+unit)
		}
	}
	dir := t.TempDir()
	for i, source := range sources {
		files = append(files, filepath.Join(dir, fmt.Sprint(i, ".conf")))
		if err := os.WriteFile(files[i], []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return files
}

func read(file string) reading {
	root, err := hocon.ParseFile(file, os.LookupEnv)
	if err != nil {
		return reading{Error: err.Error()}
	}
	if v := root.Fields["as-duration"]; v != nil {
		return units(hocon.ParseDuration(v.Text))
	}
	if v := root.Fields["as-size"]; v != nil {
		return units(hocon.ParseSize(v.Text))
	}
	return reading{Value: plain(root)}
}

func units[T ~int64](n T, err error) reading {
	if err != nil {
		return reading{Error: err.Error()}
	}
	return reading{Units: strconv.FormatInt(int64(n), 10)}
}

// plain returns a value as encoding/json would decode it.
func plain(v *hocon.Value) any {
	switch v.Kind {
	case hocon.Null:
		return nil
	case hocon.Bool:
		return v.Text == "true"
	case hocon.Number:
		n, _ := strconv.ParseFloat(v.Text, 64)
		return n
	case hocon.List:
		items := []any{}
		for _, item := range v.Items {
			items = append(items, plain(item))
		}
		return items
	case hocon.Object:
		fields := map[string]any{}
		for key, field := range v.Fields {
			fields[key] = plain(field)
		}
		return fields
	default:
		return v.Text
	}
}
