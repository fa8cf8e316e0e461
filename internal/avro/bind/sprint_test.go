package bind_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/hark/hark/internal/avro/bind"
	"github.com/hark/hark/internal/avro/schema"
)

func compile[T any](t *testing.T, text string) *bind.Program[T] {
	t.Helper()
	s, err := schema.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return bind.Compile[T](s.Root)
}

// anyText is mostly UTF-8, of the lengths at which another way of reading starts. It
// may begin or end with half of a character, which its neighbour could complete.
func anyText(t *rapid.T) string {
	size := rapid.OneOf(rapid.IntRange(0, 70), rapid.IntRange(2040, 2056), rapid.Just(20_000)).Draw(t, "size")
	edge := rapid.SampledFrom([]string{"", "", "", "", "", "", "", "", "ø", "€", "😀", "\xc3", "\xb8"})
	return edge.Draw(t, "start") + strings.Repeat("x", size) + edge.Draw(t, "end")
}

func TestTheFirstStringThatIsNotTextIsNamed(t *testing.T) {
	type texts struct {
		A, B  string
		Blob  []byte
		Inner struct{ C *string }
		D     map[string]string
	}
	program := compile[texts](t, `{"type":"record","name":"R","fields":[
		{"name":"a","type":"string"}, {"name":"b","type":"string"}, {"name":"blob","type":"bytes"},
		{"name":"inner","type":{"type":"record","name":"I","fields":[{"name":"c","type":["null","string"]}]}},
		{"name":"d","type":{"type":"map","values":"string"}}]}`)
	rapid.Check(t, func(t *rapid.T) {
		var got, want []texts
		for range 20 {
			var data []byte
			var bad string
			text := func(field string, before ...byte) string {
				s := anyText(t)
				if data = appendBlob(append(data, before...), []byte(s)); bad == "" && field != "" && !utf8.ValidString(s) {
					bad = "field " + field + ": a string is not UTF-8"
				}
				return s
			}
			r := texts{A: text("a"), B: text("b"), Blob: []byte(text(""))}
			r.Inner.C = new(text("inner.c", 2))
			r.D = map[string]string{text("d[*]", 2): text("d[*]")}

			var value texts
			err := program.Decode(append(data, 0), &value)
			if (err == nil) != (bad == "") || err != nil && !strings.HasPrefix(err.Error(), bad) {
				t.Fatalf("got %v, want %q", err, bad)
			}
			if clear(data); err == nil {
				got, want = append(got, value), append(want, r)
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatal("a value is wrong, or has changed since it was decoded")
		}
	})
}

func TestTimesBeyondWhatNanosecondsCanCount(t *testing.T) {
	for typ, c := range map[string]struct {
		unit time.Duration
		want func(int64) time.Time
	}{
		`"int","logicalType":"date"`:              {24 * time.Hour, func(n int64) time.Time { return time.Unix(n*86400, 0) }},
		`"long","logicalType":"timestamp-millis"`: {time.Millisecond, time.UnixMilli},
		`"long","logicalType":"timestamp-micros"`: {time.Microsecond, time.UnixMicro},
	} {
		program, most := compile[time.Time](t, `{"type":`+typ+`}`), int64(math.MaxInt64/c.unit)
		for _, n := range []int64{-1, 0, most - 1, most, most + 1, 3 * most, -most, -most - 1, -most - 2} {
			var got time.Time
			if err := program.Decode(binary.AppendVarint(nil, n), &got); err != nil || !reflect.DeepEqual(got, c.want(n).UTC()) {
				t.Errorf("%s: %d is %v, %v", typ, n, got, err)
			}
		}
	}
}

func TestStructsInsideStructsCountTowardTheDepth(t *testing.T) {
	type list struct {
		Next *list
		Tail struct{ Set bool }
	}
	program := compile[list](t, `{"type":"record","name":"L","fields":[{"name":"next","type":["null","L"]},
		{"name":"tail","type":{"type":"record","name":"T","fields":[{"name":"set","type":"boolean"}]}}]}`)
	for links, refused := range map[int]bool{998: false, 999: true} {
		data := append(bytes.Repeat([]byte{2}, links), make([]byte, links+2)...)
		if err := program.Decode(data, new(list)); (err != nil) != refused {
			t.Errorf("%d links: %v", links, err)
		}
	}
}

func TestAnErrorNamesItsItemHoweverFarIntoAnArray(t *testing.T) {
	type item struct {
		N    int64
		Flag struct{ Set bool }
	}
	program := compile[[]item](t, `{"type":"array","items":{"type":"record","name":"I","fields":[
		{"name":"n","type":"long"}, {"name":"unread","type":["string","null"]},
		{"name":"flag","type":{"type":"record","name":"F","fields":[{"name":"set","type":"boolean"}]}}]}}`)
	const count = 50
	for bad := range count + 1 {
		data, want := []byte{2 * count}, make([]item, count)
		for i := range want {
			want[i].N, want[i].Flag.Set = int64(i), true
			data = append(append(data, byte(2*i)), [][]byte{{2}, {0, 2, 0xff}}[i%2]...)
			if data = append(data, 1); i == bad {
				data[len(data)-1] = 7
			}
		}
		var got []item
		err := program.Decode(append(data, 0), &got)
		if bad == count && (err != nil || !reflect.DeepEqual(got, want)) {
			t.Errorf("got %v, %v", got, err)
		}
		if path := fmt.Sprintf("field [%d].flag.set: ", bad); bad < count && !strings.HasPrefix(fmt.Sprint(err), path) {
			t.Errorf("got %v, want %s", err, path)
		}
	}
}
