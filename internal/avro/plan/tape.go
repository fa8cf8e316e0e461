package plan

import (
	"math"
	"strconv"

	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/tape"
)

// AppendTape validates the value in data and appends it to t.
func (n *Node) AppendTape(t *tape.Tape, data []byte) error {
	f := filler{tape: t}
	f.Reset(data)
	t.Source(data)
	f.value(n)
	return f.Finish()
}

type filler struct {
	cursor
	tape *tape.Tape
	// detours is above 0 while the reader's offsets are not those of the tape's source.
	detours int
	scratch [64]byte
}

func (f *filler) value(n *Node) {
	if n.Op == Union {
		i := f.Index(len(n.Branches))
		if i < 0 {
			return
		}
		n = n.Branches[i]
	}
	switch n.Op {
	case Null:
		f.tape.AddNull()
	case Boolean:
		f.tape.AddBool(f.Boolean())
	case Integer:
		f.tape.AddInt(f.Integer(n.Writer.Kind))
	case Real:
		number := n.ReadReal(&f.Reader)
		if n.Reader.Kind == schema.Float {
			number = asWritten(number)
		}
		f.tape.AddFloat(number)
	case String:
		f.justRead(tape.String, f.Text())
	case Bytes:
		f.justRead(tape.Bytes, f.Blob(n.Writer))
	case Enum:
		if i := n.ReadSymbol(&f.Reader); i >= 0 {
			f.tape.AddString(n.Symbols[i])
		}
	case Text:
		f.tape.AddBytes(tape.String, n.AppendText(f.scratch[:0], &f.Reader))
	case Array:
		f.items(tape.Array, n)
	case Map:
		f.items(tape.Object, n)
	case Record:
		f.fields(n)
	case Named:
		open := f.tape.OpenRecord(n.names)
		f.value(n.Inner)
		f.tape.CloseRecord(open)
	case NamedIfNotFinite:
		f.value(n.Inner)
	default:
		f.Fail(n.Err)
	}
}

// asWritten returns the double that a float's JSON spells, so that a script
// sees 0.1 where JSON has 0.1, and not 0.10000000149011612.
func asWritten(float float64) float64 {
	// Decimals of up to six digits are all different floats, so one that matches is the shortest.
	if short := math.Round(float*1e3) / 1e3; math.Abs(short) < 1e3 && float32(short) == float32(float) {
		return short
	}
	var text [32]byte
	double, _ := strconv.ParseFloat(string(strconv.AppendFloat(text[:0], float, 'e', -1, 32)), 64)
	return double
}

func (f *filler) justRead(kind tape.Kind, b []byte) {
	if f.detours > 0 {
		f.tape.AddBytes(kind, b)
		return
	}
	f.tape.AddSpan(kind, f.Offset()-len(b), f.Offset())
}

func (f *filler) items(kind tape.Kind, n *Node) {
	if !f.Enter(n.Writer) {
		return
	}
	open, count := f.tape.Open(kind), 0
	for left := f.Block(n.Writer); left > 0; left = f.Block(n.Writer) {
		for end := count + left; count < end; count++ {
			if kind == tape.Object {
				f.justRead(tape.String, f.Text())
			}
			if f.value(n.Inner); f.Failed() {
				f.Within(n.itemStep(count))
				return
			}
		}
	}
	f.tape.Close(open, count)
	f.Leave()
}

func (f *filler) fields(n *Node) {
	if !f.Enter(n.Writer) {
		return
	}
	open, base := f.tape.OpenRecord(n.names), f.reserve(n)
	for i := range n.steps {
		s := &n.steps[i]
		if s.move == read {
			f.value(s.node)
		} else if value, toRead := f.prepare(s, base); toRead {
			detour := f.Detour(value)
			f.detours++
			f.value(s.node)
			f.detours--
			f.Return(detour)
		}
		if f.Failed() {
			f.Within(s.name)
			return
		}
	}
	f.asides = f.asides[:base]
	f.tape.CloseRecord(open)
	f.Leave()
}
