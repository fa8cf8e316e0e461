package bind

import (
	"reflect"
	"strings"
	"unsafe"

	"github.com/hark/hark/internal/avro/plan"
	"github.com/hark/hark/internal/avro/schema"
)

var (
	anyType    = reflect.TypeFor[any]()
	objectType = reflect.TypeFor[map[string]any]()

	naturalTypes = map[schema.Kind]reflect.Type{
		schema.Boolean: reflect.TypeFor[bool](),
		schema.Int:     reflect.TypeFor[int32](),
		schema.Long:    reflect.TypeFor[int64](),
		schema.Float:   reflect.TypeFor[float32](),
		schema.Double:  reflect.TypeFor[float64](),
		schema.Bytes:   reflect.TypeFor[[]byte](),
		schema.Fixed:   reflect.TypeFor[[]byte](),
		schema.String:  reflect.TypeFor[string](),
		schema.Enum:    reflect.TypeFor[string](),
		schema.Array:   reflect.TypeFor[[]any](),
		schema.Map:     objectType,
		schema.Record:  objectType,
	}
)

// Natural returns the Go type that an `any` holds for a type other than null or a union.
func Natural(t *schema.Type) reflect.Type {
	switch l := t.Logical; {
	case l == schema.Date, l.IsTimestamp():
		return timeType
	case l.IsTime():
		return timeOfDayType
	case l.IsDecimal():
		return decimalType
	case l == schema.Duration:
		return durationType
	case l == schema.UUID:
		return naturalTypes[schema.String]
	default:
		return naturalTypes[t.Kind]
	}
}

// publicNames spells types as users do.
var publicNames = strings.NewReplacer("logical.", "avro.", "[]uint8", "[]byte", "interface {}", "T")

// Spelling returns [Natural] as Go source, with T for the type of items.
func Spelling(t *schema.Type) string { return publicNames.Replace(Natural(t).String()) }

func advice(n *plan.Node) string {
	if n.Op == plan.Record {
		return "a struct"
	}
	return Spelling(n.Reader)
}

// dynamic fills an `any`.
func (c *compiler) dynamic(t target) instruction {
	n := t.node
	switch n.Op {
	case plan.NamedIfNotFinite:
		return c.compile(target{n.Inner, t.typ, t.resolved})
	case plan.Named:
		inner := []instruction{c.compile(target{n.Inner, anyType, t.resolved})}
		return setter(t.typ, func(m *machine, v reflect.Value) {
			v.Set(reflect.ValueOf(map[string]any{n.Reader.BranchName(): m.fresh(inner, anyType).Interface()}))
		})
	default:
		typ := Natural(n.Reader)
		// The second word of an interface points to its value, unless that is a map.
		value := c.compile(target{n, typ, t.resolved})
		if typ.Kind() != reflect.Map {
			value = c.pointer(reflect.PointerTo(typ), value)
		}
		value.offset += unsafe.Sizeof(uintptr(0))
		return instruction{code: opBox, zero: reflect.Zero(typ).Interface(), next: &value}
	}
}

// object fills a map[string]any with a record's fields.
func (c *compiler) object(t target) instruction {
	b := c.bodies[t]
	if b == nil {
		b = &body{}
		c.bodies[t] = b
		for _, f := range t.node.Fields {
			var in instruction
			if f.Node == nil {
				in = skip(f.Dropped)
			} else {
				in = c.field(f, target{f.Node, anyType, t.resolved})
			}
			in.name = f.Name
			b.instructions = append(b.instructions, in)
		}
	}
	return instruction{code: opCollection, node: t.node, body: b, slab: c.slab(anyType), fill: (*machine).object}
}

func (m *machine) object(in *instruction, p unsafe.Pointer) {
	fields, value := in.body.instructions, (*any)(m.slabs[in.slab].take(1))
	object := make(map[string]any, len(fields))
	*(*map[string]any)(p) = object
	for i := 0; i < len(fields) && !m.Failed(); i++ {
		if m.run(fields[i:i+1], unsafe.Pointer(value)); fields[i].code != opSkip {
			object[fields[i].name], *value = *value, nil
		}
	}
}
