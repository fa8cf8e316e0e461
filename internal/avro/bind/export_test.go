package bind

import (
	"reflect"

	"github.com/hark/hark/internal/avro/plan"
)

// Decoder is Compile for a type that is made while a test runs.
func Decoder(n *plan.Node, t reflect.Type) func(data []byte) (reflect.Value, error) {
	root, slabs := compile(target{n, t, true})
	m := &machine{memory: newMemory(slabs)}
	return func(data []byte) (reflect.Value, error) {
		m.Reset(m.keep(data))
		v := m.fresh(root, t)
		m.spend(len(data))
		return v, m.Finish()
	}
}
