package bind

import (
	"reflect"

	"github.com/hark/hark/internal/avro/plan"
)

// Decoder is Compile for a type that is made while a test runs.
func Decoder(n *plan.Node, t reflect.Type) func(data []byte) (reflect.Value, error) {
	m := compile(target{n, t, true})()
	return func(data []byte) (reflect.Value, error) {
		v := reflect.New(t)
		return v.Elem(), m.decode(data, v.UnsafePointer())
	}
}
