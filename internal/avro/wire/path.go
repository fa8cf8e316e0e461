package wire

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// AnyKey is the path step for a value of a map. The key itself is record
// content, which stays out of errors.
const AnyKey = "[*]"

// Item is the path step for an item of an array.
func Item(i int) string { return "[" + strconv.Itoa(i) + "]" }

// pathError says in which field of a value an error happened.
type pathError struct {
	steps []string // innermost first
	err   error
}

// Within puts step in front of the path that err already has, if any.
func Within(step string, err error) error {
	if step == "" {
		return err
	}
	p, ok := errors.AsType[*pathError](err)
	if !ok {
		p = &pathError{err: err}
	}
	p.steps = append(p.steps, step)
	return p
}

func (p *pathError) Error() string {
	const shown = 16 // at each end, so that a recursive value does not flood the log
	steps := p.steps
	if len(steps) > 2*shown {
		steps = slices.Concat(steps[:shown], []string{"[...]"}, steps[len(steps)-shown:])
	}
	var path strings.Builder
	for _, step := range slices.Backward(steps) {
		if path.Len() > 0 && step[0] != '[' {
			path.WriteByte('.')
		}
		path.WriteString(step)
	}
	return "field " + path.String() + ": " + p.err.Error()
}

func (p *pathError) Unwrap() error { return p.err }
