package bind

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/hark/hark/internal/avro/logical"
	"github.com/hark/hark/internal/avro/plan"
	"github.com/hark/hark/internal/avro/schema"
)

var (
	timeType      = reflect.TypeFor[time.Time]()
	timeOfDayType = reflect.TypeFor[time.Duration]()
	decimalType   = reflect.TypeFor[logical.Decimal]()
	durationType  = reflect.TypeFor[logical.Duration]()
)

func readsText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// isScalar reports whether a struct type is one value, and not a record of fields.
func isScalar(t reflect.Type) bool { return t == durationType || readsText(t) }

func setter(t reflect.Type, set func(*machine, reflect.Value)) instruction {
	return instruction{code: opSet, typ: t, set: set}
}

func direct(c code, n *plan.Node) instruction {
	in := instruction{code: c, node: n, kind: n.Writer.Kind, least: math.MinInt64}
	if in.kind == schema.Int {
		in.least = math.MinInt32
	}
	return in
}

func scalar(t target) instruction {
	n, kind := t.node, t.typ.Kind()
	if in, ok := logicalValue(t); ok {
		return in
	}
	switch {
	case n.Op == plan.Null:
		return fail(fmt.Errorf("it is null, which the Go type %s cannot hold; use a pointer", t.typ))
	case n.Op == plan.Boolean && kind == reflect.Bool:
		return direct(opBool, n)
	case (n.Op == plan.String || n.Op == plan.Enum || n.Op == plan.Text) && readsText(t.typ):
		return unmarshaler(t)
	case n.Op == plan.Enum && kind == reflect.String:
		return direct(opEnum, n)
	case n.Op == plan.Text && kind == reflect.String:
		return setter(t.typ, func(m *machine, v reflect.Value) { v.SetString(m.chars.string(m.text(n))) })
	}
	switch n.Reader.Kind {
	case schema.Int, schema.Long:
		return integer(t)
	case schema.Float, schema.Double:
		return float(t)
	case schema.String, schema.Bytes, schema.Fixed:
		return blob(t)
	default:
		return cannotHold(t)
	}
}

func logicalValue(t target) (instruction, bool) {
	n := t.node
	switch l := n.Reader.Logical; {
	case t.typ == timeType && (l == schema.Date || l.IsTimestamp()):
		in := direct(opTime, n)
		in.unit = logical.Unit(l)
		in.least = max(in.least, math.MinInt64/int64(in.unit))
		return in, true
	case t.typ == decimalType && l.IsDecimal():
		return direct(opDecimal, n), true
	case t.typ == timeOfDayType && l.IsTime():
		return setter(t.typ, func(m *machine, v reflect.Value) {
			d, ok := logical.TimeOfDay(m.Integer(n.Writer.Kind), logical.Unit(l))
			if !ok {
				m.Fail(logical.ErrTimeOfDay)
			}
			v.SetInt(int64(d))
		}), true
	case t.typ == durationType && l == schema.Duration:
		return setter(t.typ, func(m *machine, v reflect.Value) {
			if b := m.Blob(n.Writer); b != nil {
				*v.Addr().Interface().(*logical.Duration) = logical.ReadDuration(b)
			}
		}), true
	default:
		return instruction{}, false
	}
}

// text reads a String, Enum or Text node into bytes that the next call overwrites.
func (m *machine) text(n *plan.Node) []byte {
	m.scratch = m.scratch[:0]
	switch n.Op {
	case plan.String:
		// A copy, because UnmarshalText is the user's code and the payload must not change.
		m.scratch = append(m.scratch, m.Text()...)
	case plan.Enum:
		if i := n.ReadSymbol(&m.Reader); i >= 0 {
			m.scratch = append(m.scratch, n.Symbols[i]...)
		}
	default:
		m.scratch = n.AppendText(m.scratch, &m.Reader)
	}
	return m.scratch
}

func unmarshaler(t target) instruction {
	// The method's own error usually quotes the text, which is record content.
	refused := fmt.Errorf("the UnmarshalText method of %s refused it", t.typ)
	return setter(t.typ, func(m *machine, v reflect.Value) {
		text := m.text(t.node)
		if !m.Failed() && v.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText(text) != nil {
			m.Fail(refused)
		}
	})
}

func inexact(t target) error {
	return fmt.Errorf("the Go type %s cannot hold this %s exactly; use %s", t.typ, t.node.Reader, advice(t.node))
}

func integer(t target) instruction {
	n, sample := t.node, reflect.Zero(t.typ)
	switch {
	case t.typ == timeOfDayType && n.Reader.Logical != schema.Plain:
		return cannotHold(t)
	case sample.CanInt() && t.typ.Size() == 8:
		return direct(opInt64, n)
	case sample.CanInt() && t.typ.Size() == 4 && n.Writer.Kind == schema.Int:
		return direct(opInt32, n)
	case !sample.CanInt() && !sample.CanUint() && !sample.CanFloat():
		return cannotHold(t)
	}
	return setter(t.typ, func(m *machine, v reflect.Value) {
		var exact bool
		switch i := m.Integer(n.Writer.Kind); {
		case v.CanInt():
			v.SetInt(i)
			exact = v.Int() == i
		case v.CanUint():
			v.SetUint(uint64(i))
			exact = i >= 0 && v.Uint() == uint64(i)
		default:
			v.SetFloat(float64(i))
			exact = v.Float() < 1<<63 && int64(v.Float()) == i
		}
		if !exact {
			m.Fail(inexact(t))
		}
	})
}

func float(t target) instruction {
	n := t.node
	switch kind := t.typ.Kind(); {
	case kind == reflect.Float64 && n.Writer.Kind == schema.Double:
		return direct(opFloat64, n)
	case kind == reflect.Float32 && n.Writer.Kind == schema.Float:
		return direct(opFloat32, n)
	case kind != reflect.Float32 && kind != reflect.Float64:
		return cannotHold(t)
	}
	return setter(t.typ, func(m *machine, v reflect.Value) {
		f := n.ReadReal(&m.Reader)
		if v.SetFloat(f); v.Float() != f && !math.IsNaN(f) {
			m.Fail(inexact(t))
		}
	})
}

var errLength = errors.New("the Go array is not as long as the value; use []byte")

func blob(t target) instruction {
	n, kind := t.node, t.typ.Kind()
	switch {
	case kind == reflect.String && n.Writer.Kind != schema.Fixed:
		return direct(opString, n)
	case kind != reflect.Slice && kind != reflect.Array || t.typ.Elem() != reflect.TypeFor[byte]():
		return cannotHold(t)
	case kind == reflect.Slice:
		return direct(opBytes, n)
	}
	return setter(t.typ, func(m *machine, v reflect.Value) {
		if b := m.Blob(n.Writer); copy(v.Bytes(), b) != len(b) || len(b) != v.Len() {
			m.Fail(errLength)
		}
	})
}
