// Package bind owns decoding into Go values. It compiles a plan and a Go type
// into instructions that store at known offsets.
//
// It is Hark's only user of unsafe for Avro. The compiler checks every type with
// reflect and is the only source of instructions; the machine trusts it, and
// nothing unsafe crosses the package's boundary.
//
// It may import schema, wire, logical and plan.
package bind

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/hark/hark/internal/avro/plan"
	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/avro/wire"
)

type target struct {
	node *plan.Node
	typ  reflect.Type
	// resolved says that the node already reads as a reader's schema says.
	resolved bool
}

type compiler struct {
	bodies map[target]*body
	plans  map[[2]*schema.Type]*plan.Node
	slabs  []reflect.Type
	// shallow says that no data can nest too deeply.
	shallow bool
}

// compile returns what makes a machine for t.
func compile(t target) (newMachine func() machine) {
	c := compiler{bodies: map[target]*body{}, plans: map[[2]*schema.Type]*plan.Node{}}
	c.shallow = t.node.Writer.Depth() <= wire.MaxDepth
	root := c.inline(nil, c.compile(t))
	slabs := c.slabs
	return func() machine { return machine{memory: newMemory(slabs), root: root, typ: t.typ} }
}

func fail(err error) instruction { return instruction{code: opFail, err: err} }

func cannotHold(t target) instruction {
	return fail(fmt.Errorf("the Go type %s cannot hold %s; use %s", t.typ, t.node.Reader, advice(t.node)))
}

func holdsNull(t reflect.Type) bool {
	k := t.Kind()
	return k == reflect.Pointer || k == reflect.Slice || k == reflect.Map || k == reflect.Interface
}

func (c *compiler) slab(t reflect.Type) int {
	i := slices.Index(c.slabs, t)
	if i < 0 {
		i, c.slabs = len(c.slabs), append(c.slabs, t)
	}
	return i
}

// compile never fails: what does not fit becomes an instruction that fails, so
// that the error gets its path, and only from data that has such a value.
func (c *compiler) compile(t target) instruction {
	n := t.node
	switch {
	case n.Op == plan.Mismatch:
		return fail(n.Err)
	case n.Op == plan.Union:
		return c.union(t)
	case n.Op == plan.Null && holdsNull(t.typ):
		return instruction{code: opNothing}
	case t.typ.Kind() == reflect.Interface && t.typ.NumMethod() == 0:
		return c.dynamic(t)
	case n.Op == plan.Named, n.Op == plan.NamedIfNotFinite:
		return c.compile(target{n.Inner, t.typ, t.resolved})
	case t.typ.Kind() == reflect.Pointer && t.typ.Elem() != t.typ:
		return c.pointer(t.typ, c.compile(target{n, t.typ.Elem(), t.resolved}))
	case t.typ.Kind() == reflect.Struct && (n.Op == plan.Record || !isScalar(t.typ)):
		return c.structure(t)
	case n.Op == plan.Array, n.Op == plan.Map:
		return c.collection(t)
	case n.Op == plan.Record && t.typ.ConvertibleTo(objectType):
		return c.object(t)
	default:
		return scalar(t)
	}
}

func (c *compiler) union(t target) instruction {
	union := instruction{code: opUnion}
	for _, branch := range t.node.Branches {
		union.branches = append(union.branches, c.compile(target{branch, t.typ, t.resolved}))
	}
	if b := union.branches; len(b) == 2 && t.typ.Kind() == reflect.Pointer {
		for null := range 2 {
			if b[null].code == opNothing && b[1-null].code == opPointer {
				return instruction{code: opOptional, nullable: true, null: byte(2 * null), slab: b[1-null].slab, next: b[1-null].next, branches: b}
			}
		}
	}
	return union
}

func (c *compiler) pointer(typ reflect.Type, next instruction) instruction {
	return instruction{code: opPointer, slab: c.slab(typ.Elem()), next: &next}
}

func (c *compiler) collection(t target) instruction {
	switch {
	case t.node.Op == plan.Array && t.typ.Kind() == reflect.Slice:
		return c.sliceOf(t)
	case t.node.Op == plan.Map && t.typ.Kind() == reflect.Map && t.typ.Key().Kind() == reflect.String:
		return c.mapOf(t)
	default:
		return cannotHold(t)
	}
}

func (c *compiler) structure(t target) instruction {
	layout, err := LayoutOf(t.typ)
	switch {
	case err != nil:
		return fail(err)
	case layout.Schema != nil && !t.resolved:
		pair := [2]*schema.Type{t.node.Writer, layout.Schema.Root}
		if c.plans[pair] == nil {
			c.plans[pair] = plan.Resolve(pair[0], pair[1])
		}
		return c.compile(target{c.plans[pair], t.typ, true})
	case layout.IsUnion:
		return c.branch(t, layout)
	case t.node.Op != plan.Record:
		return scalar(t)
	case len(layout.Members) == 0 && t.typ.NumField() > 0:
		return fail(fmt.Errorf("the Go type %s has no exported field to hold %s", t.typ, t.node.Reader))
	}
	b := c.bodies[t]
	if b == nil {
		b = &body{}
		c.bodies[t] = b
		b.instructions = c.fields(t, layout)
	}
	return instruction{code: opRecord, node: t.node, body: b}
}

func (c *compiler) branch(t target, layout *Layout) instruction {
	if t.node.Op == plan.Null {
		return instruction{code: opNothing}
	}
	m := layout.Branch(t.node.Reader)
	if m == nil {
		return fail(fmt.Errorf("the union %s has no field for %s; add one with the tag `avro:%q`",
			t.typ, t.node.Reader, t.node.Reader.BranchName()))
	}
	in := c.compile(target{t.node, m.typ, t.resolved})
	in.offset += m.offset
	return in
}

func (c *compiler) fields(t target, layout *Layout) []instruction {
	names := make([]string, len(t.node.Fields))
	for i, f := range t.node.Fields {
		if f.Node != nil {
			names[i] = f.Name
		}
	}
	members := make([]*Member, len(names))
	var unmatched []instruction
	for i, at := range layout.Match(names) {
		m := layout.Members[i]
		if at >= 0 {
			members[at] = m
			continue
		}
		in := c.absent(m, t.node.Reader)
		in.offset, in.name = m.offset, m.Name
		unmatched = append(unmatched, in)
	}

	var instructions []instruction
	for i, f := range t.node.Fields {
		var in instruction
		switch m := members[i]; {
		case m != nil:
			in = c.field(f, target{f.Node, m.typ, t.resolved})
			in.offset += m.offset
		case f.IsDefault:
			continue
		default:
			in = skip(t.node.Writer.Fields[i].Type)
		}
		in.name = f.Name
		instructions = c.inline(instructions, in)
	}
	return append(instructions, unmatched...)
}

// inline appends an instruction or, if that reads a record, those of its fields, so
// that one sprint takes them all. A record that counts toward a limit stays whole.
func (c *compiler) inline(instructions []instruction, in instruction) []instruction {
	if !c.shallow || in.code != opRecord || in.node.Writer.MinSize == 0 || in.body.instructions == nil {
		return append(instructions, in)
	}
	for _, field := range in.body.instructions {
		field.offset += in.offset
		if in.name != "" {
			field.name = in.name + "." + field.name
		}
		instructions = append(instructions, field)
	}
	return instructions
}

func (c *compiler) field(f plan.Field, t target) instruction {
	in := c.compile(t)
	if !f.IsDefault {
		return in
	}
	if in.branches != nil {
		// Most added fields default to null, which zeroed memory holds already.
		if branch, _ := binary.Varint(f.Default); in.branches[branch].code == opNothing {
			return in.branches[branch]
		}
	}
	return instruction{code: opDefault, bytes: f.Default, body: &body{[]instruction{in}}}
}

// absent fills a member that the record has no field for.
func (c *compiler) absent(m *Member, record *schema.Type) instruction {
	switch {
	case !m.hasDefault:
		return fail(fmt.Errorf("%s has no field for the struct's %s; correct its avro tag, "+
			"or end that with ,default=VALUE if only some writers have the field", record, m.goName))
	case m.fallback == "null" && holdsNull(m.typ):
		return instruction{code: opNothing}
	}
	// Each record gets a value of its own, since a handler may change what it is given.
	fill := func(v reflect.Value) error {
		text := []byte(m.fallback)
		if json.Unmarshal(text, v.Addr().Interface()) == nil && m.fallback != "null" && !isString(m.typ) {
			return nil
		}
		text, _ = json.Marshal(m.fallback)
		return json.Unmarshal(text, v.Addr().Interface())
	}
	sample := reflect.New(m.typ).Elem()
	if fill(sample) != nil {
		return fail(errors.New("the default in the tag of " + m.goName + " is not a value of " + m.typ.String()))
	}
	if !holdsNull(m.typ) && m.typ.Kind() != reflect.Struct && m.typ.Kind() != reflect.Array {
		return setter(m.typ, func(_ *machine, v reflect.Value) { v.Set(sample) })
	}
	return setter(m.typ, func(_ *machine, v reflect.Value) { _ = fill(v) })
}

func isString(t reflect.Type) bool {
	return t.Kind() == reflect.String || t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.String
}
