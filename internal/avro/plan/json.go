package plan

import (
	"math"

	"github.com/hark/hark/internal/avro/wire"
	"github.com/hark/hark/internal/tape"
)

// AppendJSON appends the value in data as JSON. On failure it returns dst as it was.
func (n *Node) AppendJSON(dst, data []byte) ([]byte, error) {
	c := openCursor(data)
	out := c.json(dst, n)
	if err := c.close(); err != nil {
		return dst, err
	}
	return out, nil
}

func (c *cursor) json(dst []byte, n *Node) []byte {
	if n.Op == Union {
		i := c.Index(len(n.Branches))
		if i < 0 {
			return dst
		}
		n = n.Branches[i]
	}
	switch n.Op {
	case Null:
		return append(dst, "null"...)
	case Boolean:
		return appendBoolean(dst, c.Boolean())
	case Integer:
		return appendInteger(dst, c.Integer(n.Writer.Kind))
	case Real:
		return appendReal(dst, n.ReadReal(&c.Reader), n.Reader.Kind)
	case String:
		return c.jsonString(dst)
	case Bytes:
		return tape.AppendBase64(dst, c.Blob(n.Writer))
	case Enum:
		if i := n.ReadSymbol(&c.Reader); i >= 0 {
			return n.quoted[i].appendTo(dst)
		}
	case Text:
		return append(n.AppendText(append(dst, '"'), &c.Reader), '"')
	case Array:
		return append(c.jsonItems(append(dst, '['), n), ']')
	case Map:
		return append(c.jsonItems(append(dst, '{'), n), '}')
	case Record:
		return append(c.jsonFields(append(dst, '{'), n), '}')
	case Named:
		return append(c.json(n.quoted[0].appendTo(dst), n.Inner), '}')
	case NamedIfNotFinite:
		f := n.Inner.ReadReal(&c.Reader)
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return append(appendReal(n.quoted[0].appendTo(dst), f, n.Reader.Kind), '}')
		}
		return appendReal(dst, f, n.Reader.Kind)
	default:
		c.Fail(n.Err)
	}
	return dst
}

func (c *cursor) jsonString(dst []byte) []byte {
	text := c.Bytes()
	dst, ok := appendQuoted(dst, text)
	if !ok {
		c.CheckText(text)
	}
	return dst
}

func (c *cursor) jsonItems(dst []byte, n *Node) []byte {
	if !c.Enter(n.Writer) {
		return dst
	}
	count := 0
	for left := c.Block(n.Writer); left > 0; left = c.Block(n.Writer) {
		for end := count + left; count < end; count++ {
			if count > 0 {
				dst = append(dst, ',')
			}
			if n.Op == Map {
				dst = append(c.jsonString(dst), ':')
			}
			if dst = c.json(dst, n.Inner); c.Failed() {
				c.Within(n.itemStep(count))
				return dst
			}
		}
	}
	c.Leave()
	return dst
}

func (n *Node) itemStep(i int) string {
	if n.Op == Map {
		return wire.AnyKey
	}
	return wire.Item(i)
}

func (c *cursor) jsonFields(dst []byte, n *Node) []byte {
	if !c.Enter(n.Writer) {
		return dst
	}
	base := c.reserve(n)
	for i := range n.steps {
		s := &n.steps[i]
		if s.move == read {
			dst = c.json(s.prefix.appendTo(dst), s.node)
		} else if value, toRead := c.prepare(s, base); toRead {
			detour := c.Detour(value)
			dst = c.json(s.prefix.appendTo(dst), s.node)
			c.Return(detour)
		}
		if c.Failed() {
			c.Within(s.name)
			return dst
		}
	}
	c.asides = c.asides[:base]
	c.Leave()
	return dst
}
