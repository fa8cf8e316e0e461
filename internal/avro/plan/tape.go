package plan

import (
	"math"
	"strconv"

	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/tape"
)

// AppendTape validates the value in data and appends it to t.
func (n *Node) AppendTape(t *tape.Tape, data []byte) error {
	c := openCursor(data)
	c.tape = t
	t.Source(data)
	c.value(n)
	return c.close()
}

func (c *cursor) value(n *Node) {
	if n.Op == Union {
		i := c.Index(len(n.Branches))
		if i < 0 {
			return
		}
		n = n.Branches[i]
	}
	switch n.Op {
	case Null:
		c.tape.AddNull()
	case Boolean:
		c.tape.AddBool(c.Boolean())
	case Integer:
		c.tape.AddInt(c.Integer(n.Writer.Kind))
	case Real:
		number := n.ReadReal(&c.Reader)
		if n.Reader.Kind == schema.Float {
			number = asWritten(number)
		}
		c.tape.AddFloat(number)
	case String:
		c.justRead(tape.String, c.Text())
	case Bytes:
		c.justRead(tape.Bytes, c.Blob(n.Writer))
	case Enum:
		if i := n.ReadSymbol(&c.Reader); i >= 0 {
			c.tape.AddString(n.Symbols[i])
		}
	case Text:
		c.tape.AddBytes(tape.String, n.AppendText(c.scratch[:0], &c.Reader))
	case Array:
		c.items(tape.Array, n)
	case Map:
		c.items(tape.Object, n)
	case Record:
		c.fields(n)
	case Named:
		open := c.tape.OpenRecord(n.names)
		c.value(n.Inner)
		c.tape.CloseRecord(open)
	case NamedIfNotFinite:
		c.value(n.Inner)
	default:
		c.Fail(n.Err)
	}
}

// asWritten returns the double that a float's JSON spells, so that a script
// sees 0.1 where JSON has 0.1, and not 0.10000000149011612.
func asWritten(float float64) float64 {
	if millionths, ok := shortDecimal(float, schema.Float); ok {
		return math.Copysign(float64(millionths)/1e6, float)
	}
	var text [32]byte
	double, _ := strconv.ParseFloat(string(strconv.AppendFloat(text[:0], float, 'e', -1, 32)), 64)
	return double
}

func (c *cursor) justRead(kind tape.Kind, b []byte) {
	if c.detours > 0 {
		c.tape.AddBytes(kind, b)
		return
	}
	c.tape.AddSpan(kind, c.Offset()-len(b), c.Offset())
}

func (c *cursor) items(kind tape.Kind, n *Node) {
	if !c.Enter(n.Writer) {
		return
	}
	open, count := c.tape.Open(kind), 0
	for left := c.Block(n.Writer); left > 0; left = c.Block(n.Writer) {
		for end := count + left; count < end; count++ {
			if kind == tape.Object {
				c.justRead(tape.String, c.Text())
			}
			if c.value(n.Inner); c.Failed() {
				c.Within(n.itemStep(count))
				return
			}
		}
	}
	c.tape.Close(open, count)
	c.Leave()
}

func (c *cursor) fields(n *Node) {
	if !c.Enter(n.Writer) {
		return
	}
	open, base := c.tape.OpenRecord(n.names), c.reserve(n)
	for i := range n.steps {
		s := &n.steps[i]
		if s.move == read {
			c.value(s.node)
		} else if value, toRead := c.prepare(s, base); toRead {
			detour := c.Detour(value)
			c.detours++
			c.value(s.node)
			c.detours--
			c.Return(detour)
		}
		if c.Failed() {
			c.Within(s.name)
			return
		}
	}
	c.asides = c.asides[:base]
	c.tape.CloseRecord(open)
	c.Leave()
}
