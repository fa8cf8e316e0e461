package schema

import (
	"fmt"
	"math"
	"slices"

	"github.com/twmb/avro"
)

// Registries hold names that the specification forbids, such as those with a
// hyphen that Kafka Connect derives from table names. They decode all the same.
var laxNames = avro.WithLaxNames(nil)

// Parse reads a self-contained schema.
func Parse(text string) (*Schema, error) {
	codec, err := avro.Parse(text, laxNames)
	if err != nil {
		return nil, err
	}
	g := graph{named: map[string]*Type{}}
	root := codec.Root()
	g.declare(root)
	t := g.build(root, "")
	if g.err != nil {
		return nil, g.err
	}
	return &Schema{Root: t, Text: text, Codec: codec}, nil
}

// graph turns twmb/avro's tree, which repeats a named type as its name, into Types.
type graph struct {
	named map[string]*Type
	err   error
}

func kindOf(name string) (Kind, bool) {
	if name == "error" {
		return Record, true
	}
	i := slices.Index(kindNames, name)
	return Kind(max(i, 0)), i >= 0
}

// declare comes first because a name may be used before it is defined.
func (g *graph) declare(n *avro.SchemaNode) {
	switch kind, _ := kindOf(n.Type); kind {
	case Record, Enum, Fixed:
		name := qualify(n.Namespace, n.Name)
		g.named[name] = &Type{Kind: kind, Name: name, Aliases: n.Aliases, MinSize: 1}
		for i := range n.Fields {
			g.declare(&n.Fields[i].Type)
		}
	case Array:
		g.declare(n.Items)
	case Map:
		g.declare(n.Values)
	default:
		for i := range n.Branches {
			g.declare(&n.Branches[i])
		}
	}
}

func (g *graph) build(n *avro.SchemaNode, namespace string) *Type {
	kind, builtIn := kindOf(n.Type)
	if !builtIn {
		return g.lookUp(n.Type, namespace)
	}
	t := &Type{Kind: kind, MinSize: 1}
	if kind == Record || kind == Enum || kind == Fixed {
		t = g.named[qualify(n.Namespace, n.Name)]
	}
	t.Doc, t.Precision, t.Scale = n.Doc, n.Precision, n.Scale
	switch kind {
	case Null:
		t.MinSize = 0
	case Float:
		t.MinSize = 4
	case Double:
		t.MinSize = 8
	case Fixed:
		t.Size, t.MinSize = n.Size, min(n.Size, math.MaxInt32)
	case Enum:
		t.Symbols, t.DefaultSymbol = n.Symbols, n.EnumDefault
	case Array:
		t.Items = g.build(n.Items, namespace)
	case Map:
		t.Items = g.build(n.Values, namespace)
	case Union:
		for i := range n.Branches {
			t.Branches = append(t.Branches, g.build(&n.Branches[i], namespace))
		}
	case Record:
		g.fields(t, n.Fields)
	default:
	}
	t.Logical = logicalOf(t, n.LogicalType)
	return t
}

func (g *graph) fields(record *Type, fields []avro.SchemaField) {
	var size int64
	for _, f := range fields {
		t := g.build(&f.Type, namespaceOf(record.Name))
		record.Fields = append(record.Fields, Field{
			Name: f.Name, Aliases: f.Aliases, Doc: f.Doc, Type: t, HasDefault: f.HasDefault, source: f,
		})
		size += int64(t.MinSize)
	}
	record.MinSize = int(min(size, math.MaxInt32))
}

func (g *graph) lookUp(name, namespace string) *Type {
	for _, full := range []string{qualify(namespace, name), name} {
		if t := g.named[full]; t != nil {
			return t
		}
	}
	g.err = fmt.Errorf("unknown type %q", name)
	return &Type{}
}

func logicalOf(t *Type, name string) Logical {
	logical := Logical(max(slices.Index(logicalNames, name), 0))
	var fits bool
	switch logical {
	case Decimal:
		fits = t.Kind == Bytes || t.Kind == Fixed
	case BigDecimal:
		fits = t.Kind == Bytes
	case UUID:
		fits = t.Kind == String || t.Size == 16
	case Duration:
		fits = t.Size == 12
	case Date, TimeMillis:
		fits = t.Kind == Int
	default:
		fits = t.Kind == Long
	}
	if !fits {
		return Plain
	}
	return logical
}
