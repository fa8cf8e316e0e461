// Package gen owns the source code that `hark gen` writes for Avro schemas.
//
// It may import schema and bind.
package gen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hark/hark/internal/avro/schema"
)

// An Input is a schema to generate types for.
type Input struct {
	// Label is the file's name or the subject. It names a schema that has no name.
	Label string
	*schema.Schema
}

// catalogue is the named types of all inputs, each once, with their identifiers.
type catalogue struct {
	types  []*schema.Type
	origin map[string]Input
	byName map[string]*schema.Type
	idents map[string]string
	scope  scope
}

func newCatalogue(inputs []Input, reserved ...string) (*catalogue, error) {
	c := &catalogue{
		origin: map[string]Input{}, byName: map[string]*schema.Type{},
		idents: map[string]string{}, scope: newScope(reserved...),
	}
	seen := map[*schema.Type]bool{}
	for _, in := range inputs {
		if err := c.add(in, in.Root, seen); err != nil {
			return nil, err
		}
	}
	uses := map[string]int{}
	for _, t := range c.types {
		uses[pascal(t.ShortName())]++
	}
	for _, t := range c.types {
		ident := pascal(t.ShortName())
		if uses[ident] > 1 {
			ident = pascal(t.Name)
		}
		c.idents[t.Name] = c.scope.claim(ident)
	}
	return c, nil
}

func (c *catalogue) add(in Input, t *schema.Type, seen map[*schema.Type]bool) error {
	if seen[t] {
		return nil
	}
	seen[t] = true
	switch first := c.byName[t.Name]; {
	case t.Name == "":
	case first == nil:
		c.types, c.byName[t.Name], c.origin[t.Name] = append(c.types, t), t, in
	case outline(first) != outline(t):
		return fmt.Errorf("%s and %s define %s differently; generate them separately, or from one version",
			c.origin[t.Name].Label, in.Label, t.Name)
	}
	for _, part := range parts(t) {
		if err := c.add(in, part, seen); err != nil {
			return err
		}
	}
	return nil
}

func parts(t *schema.Type) []*schema.Type {
	inner := slices.Clone(t.Branches)
	if t.Items != nil {
		inner = append(inner, t.Items)
	}
	for _, f := range t.Fields {
		inner = append(inner, f.Type)
	}
	return inner
}

// outline spells all that a type's declaration depends on.
func outline(t *schema.Type) string {
	words := append([]string{t.String()}, t.Symbols...)
	for _, f := range t.Fields {
		words = append(words, f.Name)
	}
	for _, part := range parts(t) {
		if part.Name != "" {
			words = append(words, part.Name)
		} else {
			words = append(words, outline(part))
		}
	}
	return fmt.Sprintf("%q", words)
}

// A scope hands out identifiers that differ.
type scope map[string]bool

func newScope(reserved ...string) scope {
	s := scope{}
	for _, ident := range reserved {
		s[ident] = true
	}
	return s
}

func (s scope) claim(wanted string) string {
	ident := wanted
	for n := 2; s[ident]; n++ {
		ident = wanted + strconv.Itoa(n)
	}
	s[ident] = true
	return ident
}

var initialisms = strings.Fields("API CPU DNS HTML HTTP HTTPS ID IP JSON SKU SQL TCP TLS TTL UI URI URL UTC UUID XML")

// pascal turns order_id, orderId and ORDER_ID into OrderID. The result is always
// an exported identifier.
func pascal(name string) string {
	var out strings.Builder
	shouted := strings.ToUpper(name) == name
	for _, word := range words(name) {
		if shouted {
			word = strings.ToLower(word)
		}
		if upper := strings.ToUpper(word); slices.Contains(initialisms, upper) {
			word = upper
		}
		first, size := utf8.DecodeRuneInString(word)
		out.WriteString(string(unicode.ToUpper(first)) + word[size:])
	}
	if first, _ := utf8.DecodeRuneInString(out.String()); !unicode.IsUpper(first) {
		return "X" + out.String()
	}
	return out.String()
}

func words(name string) []string {
	var spaced strings.Builder
	var last rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		last = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// docLines splits documentation into lines that hold nothing to end a comment
// early or to hide code from a reviewer.
func docLines(paragraphs ...string) []string {
	paragraphs = slices.DeleteFunc(paragraphs, func(p string) bool { return strings.TrimSpace(p) == "" })
	var lines []string
	for line := range strings.Lines(strings.Join(paragraphs, "\n\n")) {
		lines = append(lines, strings.TrimSpace(strings.Map(func(r rune) rune {
			if !unicode.IsGraphic(r) {
				return ' '
			}
			return r
		}, line)))
	}
	return lines
}
