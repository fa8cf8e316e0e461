package bind

import (
	"reflect"
	"time"
	"unsafe"

	"github.com/hark/hark/internal/avro/logical"
	"github.com/hark/hark/internal/avro/schema"
)

// step executes any one instruction, on any bytes.
func (m *machine) step(in *instruction, p unsafe.Pointer) {
again:
	p = unsafe.Add(p, in.offset)
	switch in.code {
	case opUnion, opOptional:
		if branch := m.Index(len(in.branches)); branch >= 0 {
			in = &in.branches[branch]
			goto again
		}
	case opPointer:
		target := m.slabs[in.slab].take(1)
		*(*unsafe.Pointer)(p) = target
		in, p = in.next, target
		goto again
	case opBox:
		*(*any)(p) = in.zero
		in = in.next
		goto again
	case opString:
		*(*string)(p) = m.string()
	case opInt64:
		*(*int64)(p) = m.Integer(in.kind)
	case opInt32:
		*(*int32)(p) = int32(m.Integer(schema.Int))
	case opFloat64:
		*(*float64)(p) = m.Double()
	case opFloat32:
		*(*float32)(p) = m.Float()
	case opBool:
		*(*bool)(p) = m.Boolean()
	case opEnum:
		if symbol := in.node.ReadSymbol(&m.Reader); symbol >= 0 {
			*(*string)(p) = in.node.Symbols[symbol]
		}
	case opTime:
		*(*time.Time)(p) = logical.Time(m.Integer(in.kind), in.unit)
	case opDecimal:
		var err error
		if *(*logical.Decimal)(p), err = logical.DecimalOf(in.node.Reader, m.Blob(in.node.Writer)); err != nil {
			m.Fail(err)
		}
	case opBytes:
		*(*[]byte)(p) = m.chars.bytes(m.Blob(in.node.Writer))
	case opNothing, opPass:
	case opSkip:
		m.Skip(in.skipped)
	case opRecord:
		if m.Enter(in.node.Writer) {
			m.run(in.body.instructions, p)
			m.Leave()
		}
	case opCollection:
		if m.Enter(in.node.Writer) {
			in.fill(m, in, p)
			m.Leave()
		}
	case opDefault:
		detour := m.Detour(in.bytes)
		m.run(in.body.instructions, p)
		m.Return(detour)
	case opSet:
		in.set(m, reflect.NewAt(in.typ, p).Elem())
	case opFail:
		m.Fail(in.err)
	}
}

func (m *machine) string() string {
	b := m.Bytes()
	if m.careful {
		m.CheckText(b)
	}
	return m.chars.string(b)
}
