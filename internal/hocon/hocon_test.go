package hocon

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func testEnv(name string) (string, bool) {
	value, ok := map[string]string{"HOST": "kafka", "EMPTY": ""}[name]
	return value, ok
}

// render writes a value on one line: keys in order of definition, strings quoted.
func render(v *Value) string {
	var parts []string
	switch v.Kind {
	case String:
		return fmt.Sprintf("%q", v.Text)
	case List:
		for _, item := range v.Items {
			parts = append(parts, render(item))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case Object:
		for _, key := range v.Keys() {
			parts = append(parts, key+":"+render(v.Fields[key]))
		}
		return "{" + strings.Join(parts, " ") + "}"
	default:
		return v.Text
	}
}

var documents = map[string]string{
	``:                                      `{}`,
	`{"a": [1, 2.50, null, true], "b": ""}`: `{a:[1 2.50 null true] b:""}`,
	"\ufeffa = 1 # one\r\n\r\nb : é // two": `{a:1 b:"é"}`,
	"a\n=\n1\n,b {},":                       `{a:1 b:{}}`,
	`a = [1,2,], b = 10.0bar, c = truefoo`:  `{a:[1 2] b:"10.0bar" c:"truefoo"}`,
	`a = 1e+5, b = 99999999999999999999`:    `{a:1e+5 b:"99999999999999999999"}`,
	`a =  x  "y" 1 null `:                   `{a:"x  y 1 null"}`,
	`a = "\u00e9\n", b = """x\n"y""""`:      `{a:"é\n" b:"x\\n\"y\""}`,
	`a."b.c".3.14 = 1, x y = 2, "" = 3`:     `{a:{b.c:{3:{14:1}}} x y:2 :3}`,
	`include.a = 1, "include".b = include`:  `{include:{a:1 b:"include"}}`,

	`a {x = 1}, a {y = 2}`:           `{a:{x:1 y:2}}`,
	`a {x = 1}, a = null, a {y = 2}`: `{a:{y:2}}`,
	`a = {x = 1} {y = 2}`:            `{a:{x:1 y:2}}`,
	`a = [1] [2], b = [[1] [2]]`:     `{a:[1 2] b:[[1 2]]}`,
	`a {1 = y, 0 = x}, b = ${a} [z]`: `{a:{1:"y" 0:"x"} b:["x" "y" "z"]}`,

	`a = ${b}, b = 1, b = 2`:                            `{a:2 b:2}`,
	`a = ${HOST}":9092", b = ${EMPTY}`:                  `{a:"kafka:9092" b:""}`,
	`HOST = null, a = ${HOST}`:                          `{HOST:null a:null}`,
	`a = 1, a = ${?NONE}, b = ${?NONE}, c = [${?NONE}]`: `{a:1 c:[]}`,
	`a = ${?NONE}${?NONE}, b = x${?NONE}y`:              `{b:"xy"}`,
	`a = ${missing}, a = 1`:                             `{a:1}`,
	`a {x = 1, y = ${a.x}}, a.x = 2`:                    `{a:{y:2 x:2}}`,
	`a {x = ${b.y}, y = 1}, b {x = ${a.y}, y = 2}`:      `{a:{x:2 y:1} b:{x:1 y:2}}`,
	`base {x = 1}, a = ${base} {y = 2}, a.z = ${a.x}`:   `{base:{x:1} a:{x:1 y:2 z:1}}`,
	`p = a, p = ${p}":b", q = ${p}`:                     `{p:"a:b" q:"a:b"}`,
	`a += 1, a += 2, b {c = [0]}, b.c += ${a}`:          `{a:[1 2] b:{c:[0 [1 2]]}}`,
	`a = ${?a}`:          `{}`,
	`a = [1], a += ${a}`: `{a:[1 [1]]}`,
	`foo {a {c = 1}}, foo = ${foo.a}, foo {a = 2}`:       `{foo:{c:1 a:2}}`,
	`s = 1, a {x = 1}, a = ${s}, a {y = 2}, b = ${?a.x}`: `{s:1 a:{y:2}}`,
}

func TestDocuments(t *testing.T) {
	for source, want := range documents {
		v, err := Parse("t.conf", []byte(source), testEnv)
		if err != nil {
			t.Errorf("%q: %v", source, err)
		} else if got := render(v); got != want {
			t.Errorf("%q\n got %s\nwant %s", source, got, want)
		}
	}
}

func doubling(first, next string) string {
	source := "a0 = " + first + "\n"
	for i := range 60 {
		source += fmt.Sprintf("a%d = "+next+"\n", i+1, i)
	}
	return source
}

func TestErrors(t *testing.T) {
	for _, c := range []struct{ source, want string }{
		{"a = 1\né = host:9092", "t.conf:2:9: ':' cannot stand here; put the whole value in double quotes"},
		{"a {\n  b = 1\n", "t.conf:1:3: this '{' is never closed"},
		{"a = 1 }", "t.conf:1:7: this '}' closes nothing"},
		{"{} a = 1", "t.conf:1:4: found text after the closing brace"},
		{"a = [1,,2]", "t.conf:1:8: expected a value"},
		{"a =", "t.conf:1:4: expected a value, found the end of the file"},
		{"a\nb = 1", "t.conf:1:2: expected '=', ':' or '{'"},
		{"a..b = 1", "t.conf:1:1: this path has an empty key"},
		{"a = \"x\nb = 1", "t.conf:1:5: this string is not closed"},
		{`a = "C:\dir"`, `t.conf:1:5: this string has a tab, a control character or a bad escape`},
		{`a = """x`, `is never closed`},
		{"[1]", "the file holds a list"},
		{"a = \xe9", "t.conf:1:5: this is not UTF-8"},
		{"# a comment\ra = 1\r", "the lines end in CR alone"},
		{"a = [1] x", "text cannot be joined to a list"},
		{"a = 1, a += 2", "a number cannot be joined to a list"},
		{"a = [{b += 1}]", "+= cannot be used inside a list"},
		{"\na = ${B}", "t.conf:2:1: ${B} is set neither"},
		{"a = ${B:-x}", "for a default"},
		{"a = ${a}", "depends on itself"},
		{"a = ${b}, b = ${c}, c = ${a}", "depends on itself"},
		{"a {b = ${a}, c = ${a}}", "contains itself"},
		{"a = [${a}]", "contains itself"},
		{`include classpath("x")`, "only files can be included"},
		{`include "https://example.com/x.conf"`, "only files can be included"},
		{`include = 1`, "expected a file name"},
		{`include required("absent.conf")`, "absent.conf does not exist"},
		{"a = " + strings.Repeat("[", 1e4), "nested more than"},
		{strings.Repeat("a{", 1e4), "nested more than"},
		{strings.Repeat("a.", 1e4) + "a = 1", "more than 200 keys"},
		{strings.Repeat(" ", maxSource+1), "larger than"},
		{doubling("x", "${a%[2]d}${a%[2]d}"), "substitutions expand"},
		{doubling("[1]", "${a%[2]d}${a%[2]d}"), "substitutions expand"},
		{doubling("{x = 1}", "${a%[2]d}${a%[2]d}"), "substitutions expand"},
		{doubling("1", "[${a%[2]d}, ${a%[2]d}]"), "substitutions expand"},
		{strings.Repeat("a += 1\n", maxChain), "wait on one another"},
	} {
		_, err := Parse("t.conf", []byte(c.source), testEnv)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q\n got %v\nwant %s", c.source, err, c.want)
		}
	}
}

func TestErrorsQuoteNoValue(t *testing.T) {
	for _, source := range []string{"p = hunter2@x", `p = "hunter2`, `p = "hunter2\q"`, "p = [1] hunter2", "p = 1\nhunter2"} {
		if _, err := Parse("t.conf", []byte(source), testEnv); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", source, err)
		}
	}
}

func parseFiles(t *testing.T, files map[string]string) (*Value, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return ParseFile("app/main.conf", testEnv)
}

func TestIncludes(t *testing.T) {
	v, err := parseFiles(t, map[string]string{
		"app/main.conf":           "top = 1\na { x = 0, include \"sub/part\" }\na.x = 2\ninclude \"absent\"\ninclude required( file(\"cwd.conf\") )",
		"app/sub/part.conf":       "x = 1, own = ${x}, outer = ${top}, from = conf, list += 1\ninclude \"../sub/more.json\"",
		"app/sub/part.json":       `{"from": "json", "list": [0]}`,
		"app/sub/more.json":       `{"more": true}`,
		"app/sub/part.properties": "from=properties\np=lost\np.q=${kept}",
		"cwd.conf":                "cwd = yes",
	})
	if err != nil {
		t.Fatal(err)
	}
	want := `{top:1 a:{p:{q:"${kept}"} own:2 outer:1 from:"conf" list:[0 1] more:true x:2} cwd:"yes"}`
	if got := render(v); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	if got := v.Fields["a"].Fields["own"].Position.String(); got != "app/sub/part.conf:1:8" {
		t.Errorf("position = %s", got)
	}
}

func TestFilesSavedOnWindows(t *testing.T) {
	wide := []byte{0xff, 0xfe}
	for _, c := range []byte("name = \xe5\r\ninclude \"client.properties\"\r\n") {
		wide = append(wide, c, 0)
	}
	v, err := parseFiles(t, map[string]string{
		"app/main.conf":         string(wide),
		"app/client.properties": "\ufeff# Bj\xf8rn\r\nservers=x\r\nservers=a,\\\r\n  b\r\nword=\\uD83D\\uDE42\r\n",
	})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := render(v), `{name:"å" servers:"a,b" word:"🙂"}`; got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	if got := v.Fields["word"].Position.String(); got != "app/client.properties:5:1" {
		t.Errorf("position = %s", got)
	}
}

func TestRunawayIncludes(t *testing.T) {
	_, err := parseFiles(t, map[string]string{"app/main.conf": `include "b"`, "app/b.conf": `include "main"`})
	if err == nil || !strings.Contains(err.Error(), "includes itself") {
		t.Errorf("cycle: %v", err)
	}
	files := map[string]string{"app/main.conf": `include "0"`}
	for i := range 40 {
		files[fmt.Sprintf("app/%d.conf", i)] = strings.Repeat(fmt.Sprintf("include \"%d\"\n", i+1), 2)
	}
	if _, err = parseFiles(t, files); err == nil || !strings.Contains(err.Error(), "files are included") {
		t.Errorf("doubling: %v", err)
	}
}

func TestHides(t *testing.T) {
	for source, want := range map[string]bool{
		"a = 1, a.b = 2":               true,
		"a.b = 2, a = 1":               true,
		"a.b = 2, a = 1, a = ${?HOST}": true,
		"a = ${?HOST}, a.b = 2":        true,
		"a = ${?NONE}, a.b = 2":        false,
		"a = 1, a = null, a.b = 2":     false,
		"a.b = 2, a = null, a = 1":     false,
		"a = 1, a = 2":                 false,
	} {
		v, err := Parse("t.conf", []byte(source), testEnv)
		if err != nil || (v.Fields["a"].Hides != nil) != want {
			t.Errorf("%q: want hides = %v (error %v)", source, want, err)
		}
	}
}

func TestUnits(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"250": 250 * time.Millisecond, "1.5s": 1500 * time.Millisecond, "2 minutes": 2 * time.Minute,
		"1d": 24 * time.Hour, "-1us": -time.Microsecond, "010s": 10 * time.Second,
	} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q = %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]int64{"7": 7, "1K": 1024, "1kB": 1000, "0.5 GiB": 1 << 29, "2 megabytes": 2e6, "7Ei": 7 << 60} {
		if got, err := ParseSize(text); got != want || err != nil {
			t.Errorf("%q = %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "s", "1S", "1m30s", "1/2", "0x10", "1e999999999", "9999999999d", "8EiB"} {
		_, durationErr := ParseDuration(text)
		_, sizeErr := ParseSize(text)
		if durationErr == nil || sizeErr == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

// asJSON writes a value as JSON, with every scalar as a string.
func asJSON(v *Value) string {
	var plain func(*Value) any
	plain = func(v *Value) any {
		fields, items := map[string]any{}, []any{}
		for key, field := range v.Fields {
			fields[key] = plain(field)
		}
		for _, item := range v.Items {
			items = append(items, plain(item))
		}
		if collection, ok := map[Kind]any{Object: fields, List: items}[v.Kind]; ok {
			return collection
		}
		return v.Text
	}
	text, _ := json.Marshal(plain(v))
	return string(text)
}

// FuzzParse checks that any input gives an error with a position, or a value
// that reads back the same from its JSON.
func FuzzParse(f *testing.F) {
	for source := range documents {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if strings.Contains(source, "include") {
			return // it could name any file on this machine
		}
		v, err := Parse("t.conf", []byte(source), testEnv)
		if err != nil {
			if e, ok := errors.AsType[*Error](err); !ok || e.Position.Line < 1 || e.Position.Column < 1 {
				t.Fatalf("error without a position: %v", err)
			}
			return
		}
		text := asJSON(v)
		if len(text) > maxSource {
			return
		}
		again, err := Parse("t.json", []byte(text), testEnv)
		if err != nil || asJSON(again) != text {
			t.Fatalf("%s does not read back: %v", text, err)
		}
	})
}
