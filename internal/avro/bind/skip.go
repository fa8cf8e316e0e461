package bind

import (
	"math"
	"slices"

	"github.com/hark/hark/internal/avro/schema"
)

// skip returns the instruction that passes a value. A sprint does so by executing
// the next one on the machine's word of junk.
func skip(t *schema.Type) instruction {
	in := instruction{code: opSkip, skipped: t}
	if only := t.Optional(); only != nil && len(t.Branches) == 2 {
		in.nullable, in.null = true, byte(2*(1-slices.Index(t.Branches, only)))
		t = only
	}
	in.next = new(passing(t))
	return in
}

// passing returns an instruction that stores at most a word, or one that ends a sprint.
func passing(t *schema.Type) instruction {
	switch t.Kind {
	case schema.Boolean:
		return instruction{code: opBool}
	case schema.Int:
		return instruction{code: opInt64, least: math.MinInt32}
	case schema.Long:
		return instruction{code: opInt64, least: math.MinInt64}
	case schema.Float:
		return instruction{code: opFloat32}
	case schema.Double:
		return instruction{code: opFloat64}
	case schema.String, schema.Bytes:
		return instruction{code: opPass}
	default:
		return instruction{code: opFail}
	}
}
