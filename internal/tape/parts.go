package tape

import "errors"

// A Part is a member of a JSON object, or an item of an array, which has no name.
type Part struct {
	// Name is valid until the tape's Reset. JSON is part of the source.
	Name, JSON []byte
}

// AppendParts validates a JSON Object or Array, and appends its parts to dst as
// they are written. What it leaves on the tape is of no use.
func (t *Tape) AppendParts(dst []Part, src []byte, kind Kind) ([]Part, error) {
	whole := t.Len()
	switch err := t.AddJSON(src); {
	case err != nil:
		return dst, err
	case t.Kind(whole) != kind && kind == Array:
		return dst, errors.New("it is not a JSON array")
	case t.Kind(whole) != kind:
		return dst, errors.New("it is not a JSON object")
	}
	p, end := parser{t, src}, 0
	afterMark := func() int { return p.skipSpace(p.skipSpace(end) + 1) } // a bracket, comma or colon
	for range t.Count(whole) {
		var name []byte
		if kind == Object {
			end = p.value(afterMark(), 0)
			name = t.Text(t.Len() - 1)
		}
		start := afterMark()
		end = p.value(start, 0)
		dst = append(dst, Part{name, src[start:end]})
	}
	return dst, nil
}
