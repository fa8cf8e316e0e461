package format

import (
	"context"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/avro/schema"
)

// TypeOf returns the Avro type of a payload that f has just decoded, for a reader
// that tells apart what a tape does not, such as a time and its text. It returns
// nil if there is none.
func TypeOf(ctx context.Context, f Format, p hark.Payload) *schema.Type {
	a, ok := f.(*Avro)
	if !ok {
		return nil
	}
	writer, _, err := a.writers.Open(ctx, &p)
	if err != nil {
		return nil
	}
	return writer.Compiled.Reader
}
