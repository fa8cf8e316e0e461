package encode

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"unicode/utf8"

	"github.com/hark/hark/internal/avro/bind"
	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/avro/wire"
)

func isObject(v reflect.Value) bool {
	return v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String
}

func (c *converter) container(t *schema.Type, v reflect.Value) (any, error) {
	switch {
	case t.Kind == schema.Array && (v.Kind() == reflect.Slice || v.Kind() == reflect.Array):
		return c.array(t, v)
	case t.Kind == schema.Map && isObject(v):
		return c.entries(t, v)
	case t.Kind == schema.Record && isObject(v):
		members := map[string]reflect.Value{}
		for key, value := range v.Seq2() {
			members[key.String()] = value
		}
		return c.record(t, members)
	case t.Kind == schema.Record && v.Kind() == reflect.Struct:
		return c.structure(t, v)
	default:
		return nil, c.misfit(t, v)
	}
}

func (c *converter) array(t *schema.Type, v reflect.Value) (_ any, err error) {
	items := make([]any, v.Len())
	for i := range items {
		if items[i], err = c.convert(t.Items, v.Index(i)); err != nil {
			return nil, wire.Within(wire.Item(i), err)
		}
	}
	return items, nil
}

func (c *converter) entries(t *schema.Type, v reflect.Value) (_ any, err error) {
	entries := make(map[string]any, v.Len())
	for key, value := range v.Seq2() {
		if !utf8.ValidString(key.String()) {
			return nil, errors.New("a map's key is not UTF-8 text")
		}
		if entries[key.String()], err = c.convert(t.Items, value); err != nil {
			return nil, wire.Within(wire.AnyKey, err)
		}
	}
	return entries, nil
}

func (c *converter) structure(t *schema.Type, v reflect.Value) (any, error) {
	layout, err := bind.LayoutOf(v.Type())
	if err != nil {
		return nil, err
	}
	if layout.IsUnion {
		branch, value, err := chosen(layout, v, []*schema.Type{t})
		if err != nil || branch == nil {
			return nil, errors.Join(err, c.misfit(t, value))
		}
		return c.convert(t, value)
	}
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		names[i] = f.Name
	}
	members := map[string]reflect.Value{}
	for i, at := range layout.Match(names) {
		member, name := layout.Members[i], layout.Members[i].Name
		if at >= 0 {
			name = names[at]
		}
		members[name] = v.FieldByIndex(member.Index)
	}
	return c.record(t, members)
}

// record consumes members.
func (c *converter) record(t *schema.Type, members map[string]reflect.Value) (_ any, err error) {
	fields := make(map[string]any, len(t.Fields))
	var missing string
	for i := range t.Fields {
		f := &t.Fields[i]
		value, present := members[f.Name]
		delete(members, f.Name)
		switch {
		case present || !f.HasDefault && f.Type.Nullable():
			if fields[f.Name], err = c.convert(f.Type, value); err != nil {
				return nil, wire.Within(f.Name, err)
			}
		case !f.HasDefault && missing == "":
			missing = f.Name
		}
	}
	// A misspelt field is both unknown and missing, and the first says more.
	if len(members) > 0 {
		return nil, fmt.Errorf("%s has no field %.80q", t, slices.Min(slices.Collect(maps.Keys(members))))
	}
	if missing != "" {
		return nil, wire.Within(missing, errors.New("it is missing, and has no default"))
	}
	return fields, nil
}
