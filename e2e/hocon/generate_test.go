package hocon_test

import (
	"math/rand/v2"
	"slices"
	"strings"
)

// A generator writes random documents, of two families.
//
// In a loose one a key changes between object, list and scalar at will, and
// substitutions read only the environment. In a linked one each key keeps its
// kind, and substitutions read the document. The two are not mixed, because the
// reference then contradicts itself: it can resolve ${?b.y} to nothing while its
// own result has a b.y.
//
// The specification leaves the result of a cycle open, so a top-level key refers
// only to its own earlier value, or to keys that rank below it, wherever they stand.
type generator struct {
	*rand.Rand
	loose bool
	lower []string // the top-level keys that may be referred to
}

type kind int

const (
	scalar kind = iota
	list
	object
)

var keysOf = map[kind][]string{
	scalar: {"s", "s", `"s"`, "x.s", `"x.s"`, "two words", "é", `""`, "1.5", "true"},
	list:   {"l", "x.l"},
	object: {"x", "y", `"x"`, "x.y"},
}

func (g *generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) anyKind(depth int) kind {
	if depth == 0 {
		return scalar
	}
	return kind(g.IntN(3))
}

func (g *generator) document() string {
	roots := []string{"a", "b", "c", "d"}
	g.Shuffle(len(roots), func(i, j int) { roots[i], roots[j] = roots[j], roots[i] })
	var fields []string
	add := func(field string) { fields = slices.Insert(fields, g.IntN(len(fields)+1), field) }
	for rank, root := range roots {
		if g.lower = roots[:rank]; g.loose {
			g.lower = nil
		}
		for range 1 + g.IntN(3) {
			add(g.topField(root))
		}
		add(root + " {}")
		add(g.selfReference())
	}
	if g.IntN(5) == 0 {
		return "{" + g.sequence(fields) + "}"
	}
	return g.oneOf("", "", "\ufeff", "# head\n") + g.sequence(fields)
}

func (g *generator) sequence(elements []string) string {
	var text strings.Builder
	text.WriteString(g.oneOf("", " ", "\n"))
	for i, element := range elements {
		text.WriteString(element)
		if i < len(elements)-1 || g.IntN(3) == 0 {
			text.WriteString(g.oneOf("\n", "\n", ",", ", ", "\r\n", " # note\n", "// note\n\n", "\n,\u00a0"))
		}
	}
	return text.String()
}

func (g *generator) topField(root string) string {
	if g.IntN(2) == 0 {
		return g.field(root+".", 2)
	}
	return g.define(root, object, 3)
}

// selfReference keeps to the key "own", which only literal objects define. In an
// object that also merges with a substitution, the reference drops the earlier
// value, against the specification: "a = ${b}, a.l += 1" loses b.l.
func (g *generator) selfReference() string {
	return g.oneOf("own.l += "+g.value(g.anyKind(1), 1), "own { l = [8] ${?own.l} }", "own.l = "+g.literal(list, 1),
		"own.s = ${?own.s}-tail", "own.s = "+g.value(scalar, 0), "own.x = ${?own.x} "+g.literal(object, 1))
}

func (g *generator) field(prefix string, depth int) string {
	k := g.anyKind(depth)
	return g.define(prefix+g.oneOf(keysOf[k]...), k, depth)
}

func (g *generator) define(path string, k kind, depth int) string {
	if g.loose && g.IntN(3) == 0 {
		k = g.anyKind(depth)
	}
	if k == object && g.IntN(3) == 0 {
		return path + g.oneOf(" ", "") + g.literal(k, depth)
	}
	return path + g.oneOf(" = ", "=", ": ", " :\n ") + g.value(k, depth)
}

func (g *generator) value(k kind, depth int) string {
	space := g.oneOf("", " ", " \t")
	switch g.IntN(8) {
	case 0, 1:
		return g.substitution(k)
	case 2:
		return g.literal(k, depth) + space + g.substitution(k)
	case 3:
		return g.substitution(k) + g.literal(k, depth)
	case 4:
		return g.literal(k, depth) + " " + g.literal(k, depth)
	}
	return g.literal(k, depth)
}

func (g *generator) literal(k kind, depth int) string {
	var elements []string
	switch k {
	case object:
		for range g.IntN(4) {
			elements = append(elements, g.field("", depth-1))
		}
		return "{" + g.sequence(elements) + "}"
	case list:
		for range g.IntN(3) {
			elements = append(elements, g.value(g.anyKind(depth-1), depth-1))
		}
		return "[" + g.sequence(elements) + "]"
	default:
		return g.oneOf("1", "-7", "1.50", "1e+3", "007", "10s", "1.2.3", "-", "9223372036854775808", "true", "false", "null", "nullable",
			"word", "a/b", "søt", "it's", `""`, `"a, b: {c}"`, `"\u00e9\t\\\"\/"`, `"${a}"`, `"# no"`, "\"\"\"x\n\\y\"\"\"\"")
	}
}

func (g *generator) substitution(k kind) string {
	if len(g.lower) == 0 || g.IntN(5) == 0 {
		return g.oneOf("${?HOCON_UNSET}", [...]string{scalar: "${HOCON_HOST}", list: "${HOCON_LIST[]}", object: "${?HOCON_UNSET}"}[k])
	}
	path := g.oneOf(g.lower...)
	if k == object && g.IntN(2) == 0 {
		return "${" + path + "}"
	}
	path += "." + g.oneOf(keysOf[k]...)
	return g.oneOf("${?"+path+"}", "${? "+path+" }")
}

// mutate makes one slip of the keyboard.
func (g *generator) mutate(source string) string {
	runes := []rune(source)
	at := g.IntN(len(runes))
	slip := g.oneOf(append(strings.Split("{}[]:=,\"#$.+@\\ \n", ""), "", "", "//")...)
	return string(runes[:at]) + slip + string(runes[at+g.IntN(2):])
}
