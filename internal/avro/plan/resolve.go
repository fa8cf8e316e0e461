package plan

import (
	"fmt"
	"slices"

	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/tape"
)

// Resolve returns the plan for reading the writer's data as the reader's type.
// The two may be the same.
func Resolve(writer, reader *schema.Type) *Node {
	return resolver{}.resolve(writer, reader)
}

// resolver remembers each pair of records, which ends recursion.
type resolver map[[2]*schema.Type]*Node

func mismatch(format string, args ...any) *Node {
	return &Node{Op: Mismatch, Err: fmt.Errorf(format, args...)}
}

func (rs resolver) resolve(w, r *schema.Type) *Node {
	switch {
	case w.Kind == schema.Union:
		return rs.union(w, r)
	case r.Kind == schema.Union:
		return rs.branch(w, choices(r))
	case !sameShape(w, r) && !promotes(w.Kind, r.Kind), !sameMeaning(w, r):
		return mismatch("the writer's %s cannot be read as %s; change the reader's schema", w, r)
	}
	n := &Node{Writer: w, Reader: r, Op: opOf(r)}
	switch n.Op {
	case Array, Map:
		n.Inner = rs.resolve(w.Items, r.Items)
	case Enum:
		n.resolveSymbols()
	case Record:
		if known := rs[[2]*schema.Type{w, r}]; known != nil {
			return known
		}
		rs[[2]*schema.Type{w, r}] = n
		rs.record(n)
	default:
	}
	return n
}

var opOfKind = [...]Op{
	schema.Null: Null, schema.Boolean: Boolean, schema.Int: Integer, schema.Long: Integer,
	schema.Float: Real, schema.Double: Real, schema.Bytes: Bytes, schema.Fixed: Bytes, schema.String: String,
	schema.Enum: Enum, schema.Array: Array, schema.Map: Map, schema.Record: Record,
}

func opOf(r *schema.Type) Op {
	if r.Logical != schema.Plain && r.Kind != schema.String {
		return Text
	}
	return opOfKind[r.Kind]
}

func sameShape(w, r *schema.Type) bool {
	return w.Kind == r.Kind && w.Size == r.Size && (r.Name == "" || r.AnswersTo(w.Name))
}

func promotes(w, r schema.Kind) bool {
	return schema.Int <= w && w < r && r <= schema.Double ||
		w == schema.String && r == schema.Bytes || w == schema.Bytes && r == schema.String
}

// sameMeaning refuses what Java's library lets through: milliseconds read as
// microseconds, a decimal with its point moved, or the text "1.50" read as a
// decimal's bytes, are silently wrong values.
func sameMeaning(w, r *schema.Type) bool {
	switch {
	case w.Logical != schema.Plain && r.Logical != schema.Plain:
		return w.Logical == r.Logical && w.Scale == r.Scale
	case w.Logical.IsDecimal(), r.Logical.IsDecimal():
		return w.Kind == r.Kind
	default:
		return true
	}
}

// choice is a reader's union, ready to be searched.
type choice struct {
	*schema.Type
	namings []schema.Naming
	byName  map[string]int
}

func choices(union *schema.Type) choice {
	c := choice{union, union.Namings(), map[string]int{}}
	for i, branch := range union.Branches {
		c.byName[branch.BranchName()] = i
	}
	return c
}

// find prefers the same full name, then an alias, then a short name, then a promotion.
func (c choice) find(w *schema.Type) int {
	if i, ok := c.byName[w.BranchName()]; ok && sameShape(w, c.Branches[i]) {
		return i
	}
	for _, takes := range []func(*schema.Type) bool{
		func(r *schema.Type) bool { return sameShape(w, r) && slices.Contains(r.Aliases, w.Name) },
		func(r *schema.Type) bool { return sameShape(w, r) },
		func(r *schema.Type) bool { return promotes(w.Kind, r.Kind) },
	} {
		if i := slices.IndexFunc(c.Branches, takes); i >= 0 {
			return i
		}
	}
	return -1
}

func (rs resolver) union(w, r *schema.Type) *Node {
	n := &Node{Op: Union, Writer: w, Reader: r}
	c := choices(r)
	for _, branch := range w.Branches {
		if r.Kind == schema.Union {
			n.Branches = append(n.Branches, rs.branch(branch, c))
		} else {
			n.Branches = append(n.Branches, rs.resolve(branch, r))
		}
	}
	return n
}

func (rs resolver) branch(w *schema.Type, c choice) *Node {
	i := c.find(w)
	if i < 0 {
		return mismatch("the writer's %s is not in the reader's %s; add it there", w, c.Type)
	}
	r := c.Branches[i]
	n := rs.resolve(w, r)
	if c.namings[i] == schema.Bare || n.Op == Mismatch {
		return n
	}
	named := &Node{
		Op: Named, Writer: w, Reader: r, Inner: n,
		names:  &tape.Fields{Names: []string{r.BranchName()}},
		quoted: []literal{newLiteral("{" + quote(r.BranchName()) + ":")},
	}
	if c.namings[i] == schema.NamedIfNotFinite {
		named.Op = NamedIfNotFinite
	}
	return named
}

func (n *Node) resolveSymbols() {
	known := map[string]bool{}
	for _, symbol := range n.Reader.Symbols {
		known[symbol] = true
	}
	for _, symbol := range n.Writer.Symbols {
		if !known[symbol] {
			symbol = n.Reader.DefaultSymbol
		}
		n.Symbols, n.quoted = append(n.Symbols, symbol), append(n.quoted, newLiteral(quote(symbol)))
	}
	n.Err = fmt.Errorf("the writer's symbol is not in the reader's %s; add it there, or give the enum a default", n.Reader)
}

func (rs resolver) record(n *Node) {
	written := map[string]int{}
	for i, f := range n.Writer.Fields {
		written[f.Name] = i
		n.Fields = append(n.Fields, Field{Name: f.Name, Dropped: f.Type})
	}
	sources := make([]int, len(n.Reader.Fields))
	for i := range n.Reader.Fields {
		f := &n.Reader.Fields[i]
		sources[i] = firstOf(written, append([]string{f.Name}, f.Aliases...))
		if at := sources[i]; at >= 0 {
			n.Fields[at] = Field{Name: f.Name, Node: rs.resolve(n.Writer.Fields[at].Type, f.Type)}
		} else {
			sources[i] = len(n.Fields)
			n.Fields = append(n.Fields, rs.absent(f, n.Writer))
		}
	}
	n.order(sources)
}

// firstOf returns the index of the first of the names that was written, or -1.
// A valid schema gives no name or alias to two fields.
func firstOf(written map[string]int, names []string) int {
	for _, name := range names {
		if i, ok := written[name]; ok {
			return i
		}
	}
	return -1
}

func (rs resolver) absent(f *schema.Field, writer *schema.Type) Field {
	field := Field{Name: f.Name, IsDefault: true}
	if !f.HasDefault {
		field.Node = mismatch("the writer's %s has no such field; give it a default in the reader's schema", writer)
		return field
	}
	var err error
	if field.Default, err = f.Default(); err != nil {
		field.Node = &Node{Op: Mismatch, Err: err}
	} else {
		field.Node = rs.resolve(f.Type, f.Type)
	}
	return field
}

func quote(name string) string {
	quoted, _ := tape.AppendQuoted(nil, []byte(name))
	return string(quoted)
}
