package plan

import (
	"sync"

	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/avro/wire"
	"github.com/hark/hark/internal/tape"
)

// A step is one move through a record whose fields come out in the reader's
// order, so that values look the same whichever schema wrote them.
type step struct {
	move   move
	slot   int     // among the record's asides
	node   *Node   // nil for drop and putAside
	prefix literal // in JSON: `"name":`, after a comma unless it is the first
	name   string
	passed *schema.Type
	bytes  []byte
}

type move uint8

const (
	read move = iota
	readDefault
	readAside
	drop
	putAside
)

// order makes n's steps. The reader's field i is n.Fields[sources[i]].
func (n *Node) order(sources []int) {
	n.names = &tape.Fields{}
	slots := map[int]int{}
	next := 0
	passTo := func(end int) {
		for ; next < end; next++ {
			s := step{move: drop, name: n.Fields[next].Name, passed: n.Writer.Fields[next].Type}
			if n.Fields[next].Node != nil {
				s.move, s.slot = putAside, len(slots)
				slots[next] = s.slot
			}
			n.steps = append(n.steps, s)
		}
	}
	for i, source := range sources {
		f := n.Fields[source]
		s := step{node: f.Node, name: f.Name, prefix: newLiteral(","[:min(i, 1)] + quote(f.Name) + ":")}
		switch {
		case f.IsDefault:
			s.move, s.bytes = readDefault, f.Default
		case source < next:
			s.move, s.slot = readAside, slots[source]
		default:
			passTo(source)
			next++
		}
		n.steps, n.names.Names = append(n.steps, s), append(n.names.Names, f.Name)
	}
	passTo(len(n.Writer.Fields))
	n.asides = len(slots)
}

// A cursor is one run of a plan into JSON or a tape.
type cursor struct {
	wire.Reader
	asides [][]byte

	tape *tape.Tape
	// detours is above 0 while the reader's offsets are not those of the tape's source.
	detours int
	scratch [64]byte
}

var cursors = sync.Pool{New: func() any { return new(cursor) }}

func openCursor(data []byte) *cursor {
	c := cursors.Get().(*cursor)
	c.Reset(data)
	return c
}

func (c *cursor) close() error {
	err := c.Finish()
	c.asides = c.asides[:0]
	cursors.Put(c)
	return err
}

// reserve makes room for a record's asides, and returns where they start.
func (c *cursor) reserve(n *Node) int {
	base := len(c.asides)
	if n.asides > 0 {
		c.asides = append(c.asides, make([][]byte, n.asides)...)
	}
	return base
}

// prepare makes any move but read. If that leaves a value to read, it returns its bytes.
func (c *cursor) prepare(s *step, base int) (value []byte, toRead bool) {
	switch s.move {
	case drop:
		c.Skip(s.passed)
	case putAside:
		c.asides[base+s.slot] = c.PutAside(s.passed)
	case readAside:
		return c.asides[base+s.slot], true
	default:
		return s.bytes, true
	}
	return nil, false
}
