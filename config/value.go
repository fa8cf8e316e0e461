package config

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hark/hark/internal/hocon"
)

// A Value is what a path leads to in a configuration file, which may be nothing.
//
// The typed reads convert as HOCON does, so text from the environment can be
// read as a number. Their errors give the file, line, column and path, and never
// the value. Reading what does not exist is an error: ask [Value.Exists] first
// where there is a default.
type Value struct {
	tree *hocon.Value // nil when absent
	path string
	at   string // where the value is or, if absent, its nearest parent
	err  error  // from a bad path; every read returns it
}

// Exists reports whether the value is set and not null. It is also true of a
// path that cannot be followed, so that the read after it reports why.
func (v Value) Exists() bool { return v.err != nil || v.tree != nil && v.tree.Kind != hocon.Null }

// Position returns "file:line:column".
func (v Value) Position() string { return v.at }

// Referenced reports whether a substitution reads this top-level key. It tells
// a variable from a misspelt setting.
func (v Value) Referenced() bool { return v.tree != nil && v.tree.Referenced }

// Errorf returns an error that starts with the value's position and path.
func (v Value) Errorf(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	for _, prefix := range []string{v.path, v.at} {
		if prefix != "" {
			err = fmt.Errorf("%s: %w", prefix, err)
		}
	}
	return err
}

// Get returns the value at a path below v. A key with a dot in it is quoted: a."b.c".
func (v Value) Get(path string) Value {
	if path == "" {
		return v
	}
	keys, err := hocon.ParsePath(path)
	if err != nil {
		return Value{err: fmt.Errorf("reading %q from the configuration: %w", path, err)}
	}
	for _, key := range keys {
		v = v.field(key)
	}
	return v
}

func (v Value) field(key string) Value {
	if err := v.checkObject(); err != nil {
		return Value{err: err}
	}
	path := strings.TrimPrefix(v.path+"."+key, ".")
	if !v.Exists() || v.tree.Fields[key] == nil {
		return Value{path: path, at: v.at}
	}
	return valueOf(v.tree.Fields[key], path)
}

func valueOf(tree *hocon.Value, path string) Value {
	return Value{tree: tree, path: path, at: tree.Position.String()}
}

// checkObject accepts an object, or nothing.
func (v Value) checkObject() error {
	if v.err == nil && v.Exists() && v.tree.Kind != hocon.Object {
		return v.Errorf("expected an object in { }, found %s", v.tree.Kind)
	}
	return v.err
}

func (v Value) checkSet() error {
	if !v.Exists() {
		return v.Errorf("is not set")
	}
	return v.err
}

// Fields returns an object's keys and values in the order of their definitions,
// nulls left out. An object that does not exist has none.
func (v Value) Fields() (iter.Seq2[string, Value], error) {
	err := v.checkObject()
	return func(yield func(string, Value) bool) {
		if err != nil || !v.Exists() {
			return
		}
		for _, key := range v.tree.Keys() {
			if field := v.field(key); field.Exists() && !yield(key, field) {
				return
			}
		}
	}, err
}

// List returns a list's elements.
func (v Value) List() ([]Value, error) {
	if err := v.checkSet(); err != nil {
		return nil, err
	}
	items, ok := v.tree.Elements()
	if !ok {
		return nil, v.Errorf("expected a list in [ ], found %s", v.tree.Kind)
	}
	values := make([]Value, len(items))
	for i, item := range items {
		values[i] = valueOf(item, fmt.Sprintf("%s[%d]", v.path, i))
	}
	return values, nil
}

// Text returns a string, or a number or boolean as it was written.
func (v Value) Text() (string, error) {
	if err := v.checkSet(); err != nil {
		return "", err
	}
	if v.tree.Kind == hocon.List || v.tree.Kind == hocon.Object {
		return "", v.Errorf("expected a single value, found %s", v.tree.Kind)
	}
	return v.tree.Text, nil
}

// Texts returns a list of what [Value.Text] reads.
func (v Value) Texts() ([]string, error) {
	items, err := v.List()
	if err != nil {
		return nil, err
	}
	texts := make([]string, len(items))
	for i, item := range items {
		if texts[i], err = item.Text(); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

func readAs[T any](v Value, parse func(string) (T, error)) (value T, err error) {
	text, err := v.Text()
	if err != nil {
		return value, err
	}
	if value, err = parse(text); err != nil {
		return value, v.Errorf("%w", err)
	}
	return value, nil
}

// Bool reads true, yes or on, and false, no or off.
func (v Value) Bool() (bool, error) { return readAs(v, hocon.ParseBool) }

// Duration reads a time such as 30s or "5 minutes". A bare number is milliseconds.
func (v Value) Duration() (time.Duration, error) { return readAs(v, hocon.ParseDuration) }

// Size reads a number of bytes, such as 512KiB or 1GB.
func (v Value) Size() (int64, error) { return readAs(v, hocon.ParseSize) }

// Int reads a whole number.
func (v Value) Int() (int, error) {
	return readAs(v, func(text string) (int, error) {
		if n, err := strconv.Atoi(text); err == nil {
			return n, nil
		}
		return 0, errors.New("expected a whole number")
	})
}

// Float reads a finite number.
func (v Value) Float() (float64, error) {
	return readAs(v, func(text string) (float64, error) {
		if n, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) {
			return n, nil
		}
		return 0, errors.New("expected a number")
	})
}

// Properties reads an object as client properties. See [Value.Entries].
func (v Value) Properties() (Properties, error) {
	entries, err := v.Entries()
	if err != nil {
		return Properties{}, err
	}
	return FromEntries(entries...)
}

// Entries flattens an object to dotted names, quoted or not, in the order of
// their definitions. A list becomes comma-separated text, and null unsets a name.
//
// HOCON lets a.b.c silently replace a.b. Here that is an error.
func (v Value) Entries() ([]Entry, error) {
	if err := v.checkObject(); err != nil || !v.Exists() {
		return nil, err
	}
	leaves, err := appendLeaves(nil, v.tree, "")
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(leaves, func(a, b Value) int { return hocon.Compare(a.tree, b.tree) })
	last := map[string]int{}
	for i, leaf := range leaves {
		last[leaf.path] = i
	}
	var entries []Entry
	for i, leaf := range leaves {
		if last[leaf.path] != i || !leaf.Exists() {
			continue
		}
		text, err := leaf.Text()
		if leaf.tree.Kind == hocon.List {
			var texts []string
			texts, err = leaf.Texts()
			text = strings.Join(texts, ",")
		}
		if err != nil {
			return nil, err
		}
		entries = append(entries, Entry{Name: leaf.path, Value: text, Origin: leaf.at})
	}
	return entries, nil
}

func appendLeaves(leaves []Value, object *hocon.Value, prefix string) (_ []Value, err error) {
	for _, key := range object.Keys() {
		field := valueOf(object.Fields[key], prefix+key)
		switch {
		case field.tree.Hides != nil:
			return nil, field.Errorf(`this name and a longer one that starts with it overwrite each other (the other is at %s); put both whole names in double quotes`,
				field.tree.Hides)
		case field.tree.Kind != hocon.Object:
			leaves = append(leaves, field)
		default:
			if leaves, err = appendLeaves(leaves, field.tree, field.path+"."); err != nil {
				return nil, err
			}
		}
	}
	return leaves, nil
}
