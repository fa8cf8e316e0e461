package encode

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/hark/hark/internal/avro/bind"
	"github.com/hark/hark/internal/avro/schema"
)

func (c *converter) union(t *schema.Type, v reflect.Value) (any, error) {
	branch, v, err := c.choose(t, v)
	switch {
	case err != nil:
		return nil, err
	case branch == nil && !v.IsValid() && t.Nullable():
		return nil, nil
	case branch == nil:
		return nil, c.misfit(t, v)
	}
	value, err := c.convert(branch, v)
	if err != nil || branch.Kind == schema.Null {
		return nil, err
	}
	return map[string]any{branch.BranchName(): value}, nil
}

// choose returns the branch that v belongs to, and v without any name around it.
func (c *converter) choose(t *schema.Type, v reflect.Value) (*schema.Type, reflect.Value, error) {
	if !v.IsValid() || (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.IsNil() && t.Nullable() {
		return nil, reflect.Value{}, nil
	}
	if v.Kind() == reflect.Struct {
		layout, err := bind.LayoutOf(v.Type())
		if err != nil {
			return nil, v, err
		}
		if layout.IsUnion {
			return chosen(layout, v, t.Branches)
		}
		for _, branch := range t.Branches {
			if layout.Schema != nil && branch.Name != "" && branch.Name == layout.Schema.Root.Name {
				return branch, v, nil
			}
		}
	}
	namings := t.Namings()
	if branch, inner := named(t, namings, v); branch != nil {
		return branch, inner, nil
	}
	if only := t.Optional(); only != nil {
		return only, v, nil
	}
	looks := []schema.Look{lookOf(v)}
	if isNotFinite(v) {
		looks = append(looks, schema.LooksNumber)
	}
	for _, look := range looks {
		switch i := slices.IndexFunc(t.Branches, func(b *schema.Type) bool { return b.Look() == look }); {
		case i < 0:
		case namings[i] == schema.Named:
			return nil, v, fmt.Errorf("%s alone does not say which branch of the %s it is; write it as {%q: ...}",
				lookNames[look], t, t.Branches[i].BranchName())
		default:
			return t.Branches[i], v, nil
		}
	}
	return nil, v, nil
}

// named reads {"branch": value}. Avro's own JSON names every branch, so a name is
// accepted where none is needed too, unless the object could be a bare value.
func named(t *schema.Type, namings []schema.Naming, v reflect.Value) (*schema.Type, reflect.Value) {
	if !isObject(v) || v.Len() != 1 {
		return nil, v
	}
	key := v.MapKeys()[0]
	var match *schema.Type
	for i, branch := range t.Branches {
		hasKey := slices.ContainsFunc(branch.Fields, func(f schema.Field) bool { return f.Name == key.String() })
		if namings[i] == schema.Bare && (branch.Kind == schema.Map || hasKey) && !namesFloat(t, namings, key.String(), branch) {
			return nil, v
		}
		if branch.BranchName() == key.String() {
			match = branch
		}
	}
	return match, v.MapIndex(key)
}

// namesFloat reports whether an object with this one key is a named NaN or
// infinity. A bare record always has all its fields, so it has more than that one.
func namesFloat(t *schema.Type, namings []schema.Naming, key string, record *schema.Type) bool {
	i := slices.Index(namings, schema.NamedIfNotFinite)
	return i >= 0 && t.Branches[i].BranchName() == key && len(record.Fields) > 1
}

// chosen returns the one field of a union struct that is set, and its branch.
func chosen(layout *bind.Layout, v reflect.Value, branches []*schema.Type) (branch *schema.Type, value reflect.Value, err error) {
	for _, member := range layout.Members {
		field := v.FieldByIndex(member.Index)
		if field.IsNil() {
			continue
		}
		if value.IsValid() {
			return nil, value, errors.New("more than one field of the union is set")
		}
		value = field
		for _, b := range branches {
			if layout.Branch(b) == member && (branch == nil || b.BranchName() == member.Name) {
				branch = b
			}
		}
	}
	return branch, value, nil
}

func lookOf(v reflect.Value) schema.Look {
	switch {
	case !v.IsValid():
		return schema.LooksNull
	case v.Kind() == reflect.Bool:
		return schema.LooksBoolean
	case v.Type() == reflect.TypeFor[time.Duration](), isBytes(v):
		return schema.LooksString
	case v.CanInt(), v.CanUint(), v.CanFloat(), v.Type() == numberType:
		return schema.LooksNumber
	case v.Kind() == reflect.Slice, v.Kind() == reflect.Array:
		return schema.LooksArray
	}
	if _, isText, _ := textOf(v); isText {
		return schema.LooksString
	}
	return schema.LooksObject
}
