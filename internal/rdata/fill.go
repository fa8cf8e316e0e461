package rdata

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/hark/hark/internal/avro/logical"
	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/tape"
)

func (c *Column) fill(values *tape.Tape, i int, t *schema.Type) {
	if c.table.err != nil {
		return
	}
	if t != nil && t.Kind == schema.Union {
		var named bool
		if t, named = c.table.branch(t, values, i); named {
			field(c, 0, t.BranchName()).fill(values, i+1, t)
			return
		}
	}
	switch shape := values.Kind(i); shape {
	case tape.Null:
		if c.take(); t != nil && c.declared != t {
			c.declare(t, nil)
		}
	case tape.False, tape.True:
		c.SetBool(shape == tape.True)
	case tape.Int:
		c.setWhole(c.take(), max(kindOf(t), integer), values.Int(i))
	case tape.Float:
		c.setDouble(c.take(), values.Float(i))
	case tape.BigInt, tape.Number:
		c.fillNumber(shape, values.Text(i))
	case tape.String:
		c.fillText(values.Text(i), t)
	case tape.Bytes:
		c.setValue(c.take(), Raw(values.Text(i)))
	default:
		c.fillParts(values, i, t)
	}
}

// fillNumber keeps the digits of a number that R has no type for.
func (c *Column) fillNumber(shape tape.Kind, text []byte) {
	if shape == tape.BigInt {
		if n, err := strconv.ParseInt(string(text), 10, 64); err == nil {
			c.SetWhole(n)
			return
		}
	} else if f, err := strconv.ParseFloat(string(text), 64); err == nil {
		c.setDouble(c.take(), f)
		return
	}
	c.SetText(text)
}

func (c *Column) fillText(text []byte, t *schema.Type) {
	if t == nil && !utf8.Valid(text) { // JSON can spell half a surrogate pair
		c.setValue(c.take(), Raw(text))
		return
	}
	if k := kindOf(t); k == instant || k == date || k == timeOfDay {
		if n, err := logical.ParseTime(t.Logical, string(text)); err == nil {
			count := float64(n)
			if k != date {
				count /= float64(time.Second / logical.Unit(t.Logical))
			}
			c.setWord(c.take(), k, math.Float64bits(count))
			return
		}
	}
	c.SetText(text)
}

func (c *Column) fillParts(values *tape.Tape, i int, t *schema.Type) {
	if c.table.depth++; c.table.depth > maxDepth {
		c.table.err = fmt.Errorf("a value nests more than %d levels deep"+readAsText, maxDepth)
	}
	switch at := i + 1; {
	case values.Kind(i) == tape.Record:
		for n, name := range values.Fields(i).Names {
			field(c, n, name).fill(values, at, t.Fields[n].Type)
			at = values.Next(at)
		}
	case values.Kind(i) == tape.Object && t == nil:
		for n := range values.Count(i) {
			f := field(c, n, values.Text(at))
			if f.setAt > c.frame.rows {
				f.clear()
			}
			f.setAt = c.frame.rows + 1
			f.fill(values, at+1, nil)
			at = values.Next(at + 1)
		}
	default:
		c.fillItems(values, i, t)
	}
	c.table.depth--
}

// items builds the value of one array or map at a time.
type items struct {
	frame
	keys, values Column
	leaves       []*Column
}

// fillItems makes a vector of an array, and a named one of a map. Items that have
// fields make a data frame.
func (c *Column) fillItems(values *tape.Tape, i int, t *schema.Type) {
	if c.items == nil {
		c.items = &items{keys: Column{name: ".key"}}
		c.items.values = Column{table: c.table, frame: &c.items.frame, name: "value"}
	}
	s, isMap, count := c.items, values.Kind(i) == tape.Object, values.Count(i)
	s.frame = frame{width: 1}
	s.keys.reset()
	s.values.reset()
	if s.keys.kind = character; t != nil {
		t = t.Items
	}
	if count == 0 && t != nil {
		s.values.declare(t, nil)
	}
	for at := i + 1; s.rows < count; s.rows++ {
		if isMap {
			s.keys.setText(s.rows, spelled(values.Text(at)))
			at++
		}
		s.values.fill(values, at, t)
		at = values.Next(at)
	}
	if c.table.checkSize(&s.frame); c.table.err == nil {
		c.table.nestedCells += s.rows * s.width
		c.setValue(c.take(), func(e *encoder) { s.write(e, isMap) })
	}
}

func (s *items) write(e *encoder, isMap bool) {
	switch s.leaves = s.leaves[:0]; {
	case len(s.values.fields) > 0:
		if isMap {
			s.leaves = append(s.leaves, &s.keys)
		}
		s.leaves = s.values.leaves(s.leaves)
		e.dataFrame(s.leaves, s.rows)
	case isMap:
		s.values.write(e, s.rows, &s.keys.vector)
	default:
		s.values.write(e, s.rows, nil)
	}
}

// declare gives a column that has no value the kind and the fields that it would
// have had, so that a data frame's shape does not depend on which fields were null.
func (c *Column) declare(t *schema.Type, within []*schema.Type) {
	if c.declared = t; t.Kind == schema.Union {
		t = t.Optional()
	}
	switch {
	case t == nil, c.table.err != nil, slices.Contains(within, t):
	case t.Kind == schema.Record:
		within = append(within, t)
		for n := range t.Fields {
			field(c, n, t.Fields[n].Name).declare(t.Fields[n].Type, within)
		}
	case c.rows == 0:
		c.kind = kindOf(t)
	}
}

func kindOf(t *schema.Type) kind {
	switch {
	case t == nil:
		return untyped
	case t.Logical.IsTimestamp():
		return instant
	case t.Logical.IsTime():
		return timeOfDay
	case t.Logical == schema.Date:
		return date
	case t.Logical != schema.Plain:
		return character
	}
	return kindOfPlain[t.Kind]
}

var kindOfPlain = [schema.Union + 1]kind{
	schema.Boolean: boolean, schema.Int: integer, schema.Long: long, schema.Float: double, schema.Double: double,
	schema.String: character, schema.Enum: character,
	schema.Bytes: list, schema.Fixed: list, schema.Array: list, schema.Map: list,
}

var lookOf = [tape.Record + 1]schema.Look{
	tape.False: schema.LooksBoolean, tape.True: schema.LooksBoolean, tape.Int: schema.LooksNumber, tape.Float: schema.LooksNumber,
	tape.String: schema.LooksString, tape.Bytes: schema.LooksString,
	tape.Array: schema.LooksArray, tape.Object: schema.LooksObject, tape.Record: schema.LooksObject,
}

// branch returns the branch of a union that the value at i belongs to, and whether
// the tape has wrapped it in a record that names it. For null it returns the branch
// that the column is typed by, if there is one.
func (t *Table) branch(union *schema.Type, values *tape.Tape, i int) (_ *schema.Type, named bool) {
	if only := union.Optional(); only != nil || values.Kind(i) == tape.Null {
		return only, false
	}
	if t.namings == nil {
		t.namings = map[*schema.Type][]schema.Naming{}
	}
	if t.namings[union] == nil {
		t.namings[union] = union.Namings()
	}
	for n, naming := range t.namings[union] {
		switch branch := union.Branches[n]; {
		case naming != schema.Named && branch.Look() == lookOf[values.Kind(i)]:
			return branch, false
		case naming == schema.Named && values.Kind(i) == tape.Record && values.Fields(i).Names[0] == branch.BranchName():
			return branch, true
		}
	}
	return nil, false
}
