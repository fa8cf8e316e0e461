// Package schema owns Avro schemas as a graph of types: parsing them, joining
// those that refer to each other, and the rule for when a union names its branch.
//
// twmb/avro judges whether a schema is valid. The package imports nothing from Hark.
package schema

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/twmb/avro"
)

// Kind is an Avro type's kind.
type Kind uint8

// The kinds of the Avro specification.
const (
	Null Kind = iota
	Boolean
	Int
	Long
	Float
	Double
	Bytes
	String
	Fixed
	Enum
	Array
	Map
	Record
	Union
)

var kindNames = []string{
	"null", "boolean", "int", "long", "float", "double", "bytes", "string",
	"fixed", "enum", "array", "map", "record", "union",
}

func (k Kind) String() string { return kindNames[k] }

// Logical is a logical type. One that is unknown, or on the wrong kind, is
// [Plain], as the specification asks.
type Logical uint8

// The logical types of the Avro specification.
const (
	Plain Logical = iota
	Decimal
	BigDecimal
	UUID
	Duration
	Date
	TimeMillis
	TimeMicros
	TimestampMillis
	TimestampMicros
	TimestampNanos
	LocalTimestampMillis
	LocalTimestampMicros
	LocalTimestampNanos
)

var logicalNames = []string{
	"", "decimal", "big-decimal", "uuid", "duration", "date", "time-millis", "time-micros",
	"timestamp-millis", "timestamp-micros", "timestamp-nanos",
	"local-timestamp-millis", "local-timestamp-micros", "local-timestamp-nanos",
}

func (l Logical) String() string { return logicalNames[l] }

// IsDecimal reports whether l is a decimal or a big-decimal.
func (l Logical) IsDecimal() bool { return l == Decimal || l == BigDecimal }

// IsTime reports whether l is a time of day.
func (l Logical) IsTime() bool { return l == TimeMillis || l == TimeMicros }

// IsTimestamp reports whether l is a timestamp, local or not.
func (l Logical) IsTimestamp() bool { return l >= TimestampMillis }

// IsLocal reports whether l is a timestamp without a zone.
func (l Logical) IsLocal() bool { return l >= LocalTimestampMillis }

// A Schema is one parsed, self-contained schema. It never changes.
type Schema struct {
	Root *Type
	// Text is the schema's JSON, with all that it refers to written in.
	Text string
	// Codec encodes values of the schema.
	Codec *avro.Schema
}

// A Type is one node of a schema. A named type is one *Type wherever it is
// used, so the graph has cycles when the schema is recursive.
type Type struct {
	Kind    Kind
	Logical Logical
	// Name is the full name of a record, enum or fixed.
	Name    string
	Aliases []string
	Doc     string

	Fields   []Field
	Items    *Type // of an array or a map
	Branches []*Type
	Symbols  []string
	// DefaultSymbol is "" when an enum has none.
	DefaultSymbol    string
	Size             int
	Precision, Scale int

	// MinSize is a lower bound on the bytes that a value takes, not counting
	// the items of arrays and maps. It is 0 only if a value takes none.
	MinSize int
}

// A Field is one field of a record.
type Field struct {
	Name       string
	Aliases    []string
	Doc        string
	Type       *Type
	HasDefault bool

	source avro.SchemaField
}

// Default returns the field's default in Avro's binary encoding.
func (f *Field) Default() ([]byte, error) {
	alone := avro.SchemaNode{Type: "record", Name: "_default", Fields: []avro.SchemaField{f.source}}
	codec, err := alone.Schema(laxNames)
	if err != nil {
		return nil, fmt.Errorf("reading the default: %w", err)
	}
	return codec.Encode(map[string]any{})
}

// BranchName is what a union calls t: its full name, or else its kind.
func (t *Type) BranchName() string {
	if t.Name != "" {
		return t.Name
	}
	return t.Kind.String()
}

// ShortName is t's name without its namespace.
func (t *Type) ShortName() string { return shortName(t.BranchName()) }

// AnswersTo reports whether a reader's named type t takes a writer's type of
// that full name. The specification compares names without their namespaces.
func (t *Type) AnswersTo(name string) bool {
	return t.ShortName() == shortName(name) ||
		slices.Contains(t.Aliases, name) || slices.Contains(t.Aliases, shortName(name))
}

// String describes t for a message.
func (t *Type) String() string {
	switch {
	case t.Logical == Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Logical != Plain:
		return t.Logical.String()
	case t.Kind == Fixed:
		return fmt.Sprintf("fixed %s of %d bytes", t.Name, t.Size)
	case t.Name != "":
		return t.Kind.String() + " " + t.Name
	case t.Kind == Union:
		names := make([]string, len(t.Branches))
		for i, branch := range t.Branches {
			names[i] = branch.BranchName()
		}
		return "union of " + strings.Join(names, ", ")
	}
	return t.Kind.String()
}

func shortName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func namespaceOf(name string) string { return name[:max(strings.LastIndexByte(name, '.'), 0)] }

func qualify(namespace, name string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}

// Depth returns how deeply records, arrays and maps can nest in a value of t. For a
// recursive type, that is at least [math.MaxInt32].
func (t *Type) Depth() int64 { return t.depth(map[*Type]int64{}) }

func (t *Type) depth(known map[*Type]int64) (deepest int64) {
	if d, ok := known[t]; ok {
		return d
	}
	known[t] = math.MaxInt32 // for when it turns up inside itself
	for _, f := range t.Fields {
		deepest = max(deepest, f.Type.depth(known))
	}
	for _, branch := range t.Branches {
		deepest = max(deepest, branch.depth(known))
	}
	if t.Items != nil {
		deepest = t.Items.depth(known)
	}
	if t.Kind == Record || t.Items != nil {
		deepest++
	}
	known[t] = deepest
	return deepest
}
