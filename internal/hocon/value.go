// Package hocon reads HOCON, the configuration language of JVM services, into
// a tree of values that remember where they were written.
//
// Reading has two steps. The parser (scan.go, parse.go, include.go) keeps every
// definition of every key. The resolver (resolve.go) then merges them and
// follows substitutions. Errors never quote a value, which may be a secret.
//
// Of Hark it imports only propfile.
package hocon

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// Limits on one document with its includes. Each is far above any real file.
const (
	maxSource   = 4 << 20   // bytes read
	maxIncludes = 1000      // files included
	maxDepth    = 200       // levels of objects, lists and includes
	maxChain    = 5000      // substitutions waiting on one another
	maxSteps    = 2_000_000 // values visited while resolving
	maxText     = 32 << 20  // bytes of text after substitution
)

// Kind is the type of a [Value].
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Object

	// These two exist only before resolving.
	substitution
	concatenation
)

func (k Kind) String() string {
	return [...]string{"null", "a boolean", "a number", "text", "a list", "an object", "a substitution", "a concatenation"}[k]
}

// Position is a place in a file. Lines and columns count from 1, in characters.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// Error is a fault in a document.
type Error struct {
	Position Position
	Message  string
}

func (e *Error) Error() string { return e.Position.String() + ": " + e.Message }

// A Value is one resolved value.
type Value struct {
	Kind Kind
	// Position is that of the definition that won: of its key, if it has one.
	Position Position
	// Text is a string's contents, or any other scalar as it was written.
	Text   string
	Items  []*Value
	Fields map[string]*Value
	// Hides is set when this object replaced a scalar or a list, or the other
	// way round. HOCON does that silently, as when "a.b.c" follows "a.b".
	Hides *Position
	// Referenced says that a substitution elsewhere reads this top-level field.
	Referenced bool

	order [2]int
}

// Compare orders values as they were defined, through includes and substitutions.
func Compare(a, b *Value) int { return slices.Compare(a.order[:], b.order[:]) }

// Keys returns an object's keys in the order of their definitions.
func (v *Value) Keys() []string {
	keys := slices.Sorted(maps.Keys(v.Fields))
	slices.SortStableFunc(keys, func(a, b string) int { return Compare(v.Fields[a], v.Fields[b]) })
	return keys
}

// Elements returns a list's items. An object with keys such as 0 and 1 counts
// as a list too, since that is the only way to write one in a properties file.
func (v *Value) Elements() (items []*Value, ok bool) {
	if v.Kind == List {
		return v.Items, true
	}
	for _, key := range indexKeys(v.Fields) {
		items = append(items, v.Fields[key])
	}
	return items, len(items) > 0
}

// indexKeys returns the keys that are whole numbers, in numeric order.
func indexKeys[T any](fields map[string]T) []string {
	byIndex := map[uint64]string{}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if index, err := strconv.ParseUint(key, 10, 31); err == nil {
			byIndex[index] = key
		}
	}
	var keys []string
	for _, index := range slices.Sorted(maps.Keys(byIndex)) {
		keys = append(keys, byIndex[index])
	}
	return keys
}

// Env looks up an environment variable, as [os.LookupEnv] does.
type Env func(name string) (value string, ok bool)

// ParseFile reads the document in a file. Its root is an object.
func ParseFile(path string, env Env) (*Value, error) {
	source, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, source, env)
}

// Parse reads a document. Includes are found beside the named file.
func Parse(file string, source []byte, env Env) (root *Value, err error) {
	defer catch(&err)
	tree := new(document).parse(file, source, nil, 0)
	return resolve(tree, env), nil
}

// ParsePath splits a path such as a."b.c" into its keys.
func ParsePath(path string) (keys []string, err error) {
	defer catch(&err)
	s := newScanner("path", path)
	s.skipSpace()
	keys = s.path()
	if !s.atEnd() {
		fail(s.position(), "unexpected %s in a path", s.describe())
	}
	return keys, nil
}

// fail abandons the document. The exported functions turn it into an error.
func fail(at Position, format string, args ...any) {
	panic(&Error{at, fmt.Sprintf(format, args...)})
}

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Error:
		*err = cause
	default:
		panic(cause)
	}
}
