package wire

import "github.com/hark/hark/internal/avro/schema"

// Skip passes a value of type t. It checks the value's structure but not its
// text: a field that nobody reads should not stop a record.
func (r *Reader) Skip(t *schema.Type) {
	switch t.Kind {
	case schema.Null:
	case schema.Boolean:
		r.Boolean()
	case schema.Int, schema.Long:
		r.Integer(t.Kind)
	case schema.Float, schema.Double:
		r.Fixed(t.MinSize)
	case schema.Bytes, schema.String, schema.Fixed:
		r.Blob(t)
	case schema.Enum:
		r.Index(len(t.Symbols))
	case schema.Union:
		if i := r.Index(len(t.Branches)); i >= 0 {
			r.Skip(t.Branches[i])
		}
	case schema.Record:
		if r.Enter(t) {
			for i := 0; i < len(t.Fields) && r.err == nil; i++ {
				r.Skip(t.Fields[i].Type)
			}
			r.Leave()
		}
	case schema.Array, schema.Map:
		r.skipItems(t)
	}
}

// PutAside skips a value and returns its bytes, for a later [Reader.Detour].
func (r *Reader) PutAside(t *schema.Type) []byte {
	start := r.pos
	r.Skip(t)
	return r.buf[start:r.pos]
}

func (r *Reader) skipItems(t *schema.Type) {
	if !r.Enter(t) {
		return
	}
	for left := r.Block(t); left > 0; left = r.Block(t) {
		for ; left > 0 && r.err == nil; left-- {
			if t.Kind == schema.Map {
				r.Bytes()
			}
			r.Skip(t.Items)
		}
	}
	r.Leave()
}
