package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
)

// A Source is the JSON of a schema that may use types which other sources define.
type Source struct {
	// Name says where the text came from, for messages.
	Name string
	Text []byte
}

// A library holds the named types of some sources. They may refer to each other
// in any order, in cycles too, and may each repeat a type that they share.
type library struct {
	roots map[string]any
	types map[string][]definition
}

type definition struct {
	source string
	body   map[string]any
}

func newLibrary(sources ...Source) (*library, error) {
	l := &library{roots: map[string]any{}, types: map[string][]definition{}}
	for _, source := range sources {
		root, err := decodeJSON(source)
		if err != nil {
			return nil, err
		}
		l.roots[source.Name] = root
		l.collect(source.Name, root, "")
	}
	return l, nil
}

func decodeJSON(source Source) (root any, err error) {
	// Unlike a Decoder, Unmarshal refuses trailing text and says where a text ends early.
	if syntax, bad := errors.AsType[*json.SyntaxError](json.Unmarshal(source.Text, new(json.RawMessage))); bad {
		line := 1 + bytes.Count(source.Text[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("%s:%d: an Avro schema must be JSON: %w", source.Name, line, syntax)
	}
	decoder := json.NewDecoder(bytes.NewReader(source.Text))
	decoder.UseNumber()
	return root, decoder.Decode(&root)
}

// definedName returns the full name that a JSON object defines, or "".
func definedName(object map[string]any, namespace string) string {
	kindName, _ := object["type"].(string)
	name, _ := object["name"].(string)
	if kind, _ := kindOf(kindName); name == "" || kind != Record && kind != Enum && kind != Fixed {
		return ""
	}
	if own, ok := object["namespace"].(string); ok {
		namespace = own
	}
	return qualify(namespace, name)
}

// rewrite returns a copy of a schema object with visit applied to each type directly in it.
func rewrite(object map[string]any, visit func(any) any) map[string]any {
	object = maps.Clone(object)
	for _, key := range []string{"items", "values"} {
		if inner, ok := object[key]; ok {
			object[key] = visit(inner)
		}
	}
	if fields, ok := object["fields"].([]any); ok {
		object["fields"] = each(fields, func(field any) any {
			f, ok := field.(map[string]any)
			if !ok || f["type"] == nil {
				return field
			}
			f = maps.Clone(f)
			f["type"] = visit(f["type"])
			return f
		})
	}
	return object
}

func each(list []any, visit func(any) any) []any {
	visited := make([]any, len(list))
	for i, item := range list {
		visited[i] = visit(item)
	}
	return visited
}

func (l *library) collect(source string, node any, namespace string) {
	visit := func(inner any) any {
		l.collect(source, inner, namespace)
		return nil
	}
	switch node := node.(type) {
	case []any:
		each(node, visit)
	case map[string]any:
		if name := definedName(node, namespace); name != "" {
			namespace = namespaceOf(name)
			body := maps.Clone(node)
			body["name"], body["namespace"] = shortName(name), namespace
			l.types[name] = append(l.types[name], definition{source, body})
		}
		rewrite(node, visit)
	}
}

// schema returns the named source as a self-contained schema.
func (l *library) schema(source string) (*Schema, error) {
	return l.link(source, strict)
}

// Part returns one of the schema's named types as a self-contained schema.
func (s *Schema) Part(name string) (*Schema, error) {
	l, err := newLibrary(Source{Name: name, Text: []byte(s.Text)})
	if err != nil {
		return nil, err
	}
	l.roots[name] = name
	return l.schema(name)
}

func (l *library) link(source string, mode leniency) (*Schema, error) {
	k := linker{library: l, source: source, mode: mode, written: map[string]bool{}}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := errors.Join(encoder.Encode(k.link(l.roots[source], "")), k.err); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	s, err := Parse(strings.TrimSpace(text.String()))
	if err != nil {
		return nil, fmt.Errorf("%s: not a valid Avro schema: %w", source, err)
	}
	return s, nil
}

// linker writes each named type in where it is first used, and its name after that.
type linker struct {
	*library
	source  string
	mode    leniency
	written map[string]bool
	err     error
}

func (k *linker) link(node any, namespace string) any {
	switch node := node.(type) {
	case string:
		if _, builtIn := kindOf(node); !builtIn {
			return k.use(node, namespace)
		}
	case []any:
		return each(node, func(branch any) any { return k.link(branch, namespace) })
	case map[string]any:
		if name := definedName(node, namespace); name != "" {
			return k.define(name, namespace)
		}
		if node["type"] == nil {
			k.err = errors.New(`an object has no "type"; a protocol or a registry's answer is not itself a schema`)
		}
		if name, ok := node["type"].(string); ok {
			if _, builtIn := kindOf(name); !builtIn {
				return k.use(name, namespace)
			}
		}
		return k.inside(node, namespace)
	}
	return node
}

func (k *linker) use(name, namespace string) any {
	for _, full := range []string{qualify(namespace, name), name} {
		if len(k.types[full]) > 0 {
			return k.define(full, namespace)
		}
	}
	k.err = fmt.Errorf("unknown type %q: check its spelling, or add the schema that defines it", qualify(namespace, name))
	return name
}

func (k *linker) define(name, enclosing string) any {
	if k.written[name] {
		return name
	}
	k.written[name] = true
	body := k.inside(k.choose(name), namespaceOf(name))
	if namespaceOf(name) == enclosing {
		delete(body, "namespace")
	}
	return body
}

// choose prefers the source's own definition, and never guesses between two that differ.
func (k *linker) choose(name string) map[string]any {
	var own []definition
	for _, d := range k.types[name] {
		if d.source == k.source {
			own = append(own, d)
		}
	}
	if own == nil {
		own = k.types[name]
	}
	for _, other := range own[1:] {
		if !reflect.DeepEqual(own[0].body, other.body) {
			k.err = fmt.Errorf("%s has two different definitions, in %s and in %s: keep one, and use its name elsewhere",
				name, own[0].source, other.source)
		}
	}
	return own[0].body
}

func (k *linker) inside(object map[string]any, namespace string) map[string]any {
	object = rewrite(object, func(inner any) any { return k.link(inner, namespace) })
	if k.mode != strict {
		k.repair(object, namespace)
	}
	return object
}
