package tape

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

// unfold builds what a json.Decoder with UseNumber would.
func unfold(t *Tape, i int) any {
	switch kind := t.Kind(i); kind {
	case Null:
		return nil
	case False, True:
		return kind == True
	case Int:
		return json.Number(strconv.FormatInt(t.Int(i), 10))
	case BigInt, Number:
		return json.Number(t.Text(i))
	case Array:
		items := []any{}
		for j := i + 1; len(items) < t.Count(i); j = t.Next(j) {
			items = append(items, unfold(t, j))
		}
		return items
	case Object:
		members := map[string]any{}
		for j := i + 1; j < t.Next(i); j = t.Next(j + 1) {
			key, _ := unfold(t, j).(string)
			members[key] = unfold(t, j+1)
		}
		return members
	default: // the oracle writes one U+FFFD for the three bytes of a lone surrogate
		return strings.ReplaceAll(string([]rune(string(t.Text(i)))), "\ufffd\ufffd\ufffd", "\ufffd")
	}
}

func FuzzJSONAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		``, ` `, `null`, `nul`, `[true,false]`, `[1,]`, `{"a":1,}`, `{"a" 1}`, `{a:1}`, `[] []`, "\t{ \"a\" : [ ] ,\r\n\"a\":{}}",
		`0`, `-0`, `01`, `-`, `1.`, `.5`, `1e`, `1E+2`, `-1.50e-3`, `9007199254740993`, `-9223372036854775809`, `18446744073709551616`,
		`"plain text, longer than a word"`, `"é\n\u00e9\ud83d\ude00\/"`, `"\ud800x"`, `"\u12"`, `"\u+123"`, `"\x"`, "\"\xff\"", "\"a\nb\"", `"open`,
		strings.Repeat("[", maxDepth+1) + strings.Repeat("]", maxDepth+1),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		var tape Tape
		tape.AddString("an earlier value")
		err := tape.AddJSON(src)
		if valid := json.Valid(src) && utf8.Valid(src); valid != (err == nil) {
			t.Fatalf("valid is %v, but the error is %v", valid, err)
		}
		if err != nil {
			return
		}
		var want any
		decoder := json.NewDecoder(bytes.NewReader(src))
		decoder.UseNumber()
		if err := decoder.Decode(&want); err != nil {
			t.Fatal(err)
		}
		if got := unfold(&tape, 1); !reflect.DeepEqual(got, want) || tape.Next(1) != tape.Len() {
			t.Errorf("got %#v, want %#v", got, want)
		}
	})
}

func FuzzQuotingRoundTrips(f *testing.F) {
	for _, seed := range []string{"", "eight by", "a \"quoted\" \\ word\x00\x1f\x7f\n", "é😀\ufffd", "late, and bad \xc3"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, s []byte) {
		quoted, ok := AppendQuoted(nil, s)
		if ok != utf8.Valid(s) {
			t.Fatalf("ok is %v", ok)
		}
		var back string
		if err := json.Unmarshal(quoted, &back); ok && (err != nil || back != string(s)) {
			t.Errorf("%s reads back as %q, %v", quoted, back, err)
		}
	})
}
