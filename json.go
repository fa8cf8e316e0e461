package hark

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hark/hark/internal/frame"
)

// JSON is a [Decoder] that reads JSON as [json.Unmarshal] does, after a schema
// registry's frame if there is one. Text that is not UTF-8 is an error. Its errors
// never quote the record, so that of a type's own method is wrapped and not printed.
func JSON[T any](_ context.Context, p Payload) (value T, err error) {
	text, _ := frame.JSON(p.Bytes)
	if !utf8.Valid(text) {
		return value, errors.New("it is not JSON, nor even UTF-8 text; if it is Avro, decode it with avro.Into")
	}
	if err = json.Unmarshal(text, &value); err == nil {
		return value, nil
	}
	// These errors quote the record, which must stay out of the log.
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return value, fmt.Errorf("it is not JSON, from byte %d on; decode it in the format that its producer writes", syntax.Offset)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		where := "it"
		if path := declaredPath(reflect.TypeFor[T](), mismatch.Field); path != "" {
			where = fmt.Sprintf("its field %q", path)
		}
		return value, fmt.Errorf("%s has a value that does not fit the type %v; change the Go type", where, mismatch.Type)
	}
	if _, ok := errors.AsType[*time.ParseError](err); ok {
		return value, errors.New("one of its times is not in RFC 3339 form; read that field as a string")
	}
	return value, methodError{err}
}

// A methodError is what a type's own method returned, without its text.
type methodError struct{ error }

func (e methodError) Unwrap() error { return e.error }

func (e methodError) Error() string {
	return fmt.Sprintf("an UnmarshalJSON or UnmarshalText method refused one of its values, with a %T; "+
		"read that field as a string", e.error)
}

// declaredPath cuts a path into t off before the first key of a map, which is record content.
func declaredPath(t reflect.Type, path string) string {
	steps := strings.Split(path, ".")
	for i, step := range steps {
		if t = inside(t, step); t == nil {
			return strings.Join(steps[:i], ".")
		}
	}
	return path
}

// inside returns the type of t's items or of its field of that JSON name, or nil.
func inside(t reflect.Type, name string) reflect.Type {
	switch t.Kind() {
	case reflect.Pointer:
		return inside(t.Elem(), name)
	case reflect.Slice, reflect.Array:
		if _, err := strconv.ParseUint(name, 10, 31); err != nil {
			return nil
		}
		return t.Elem()
	case reflect.Struct:
		for _, f := range reflect.VisibleFields(t) {
			if tag, _, _ := strings.Cut(f.Tag.Get("json"), ","); strings.EqualFold(cmp.Or(tag, f.Name), name) {
				return f.Type
			}
		}
		return nil
	default:
		return nil
	}
}
