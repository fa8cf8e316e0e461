package schema

import "slices"

// Look is the kind of JSON value that a type's values are written as.
type Look uint8

// The looks.
const (
	LooksNull Look = iota
	LooksBoolean
	LooksNumber
	LooksString
	LooksArray
	LooksObject
)

// Look returns how a value of t looks in JSON. It has no meaning for a union.
func (t *Type) Look() Look {
	if t.Logical != Plain {
		return LooksString
	}
	switch t.Kind {
	case Null:
		return LooksNull
	case Boolean:
		return LooksBoolean
	case Int, Long, Float, Double:
		return LooksNumber
	case Array:
		return LooksArray
	case Map, Record:
		return LooksObject
	default:
		return LooksString
	}
}

// Naming says when a union's value is written as {"branch": value}.
type Naming uint8

const (
	// Bare values are never named.
	Bare Naming = iota
	// Named values always are, because another branch looks the same.
	Named
	// NamedIfNotFinite is for a float beside a string: only NaN and the
	// infinities, which JSON holds as strings, look like the other branch.
	NamedIfNotFinite
)

// Namings returns the naming of each branch of a union.
func (t *Type) Namings() []Naming {
	var count [LooksObject + 1]int
	for _, branch := range t.Branches {
		count[branch.Look()]++
	}
	namings := make([]Naming, len(t.Branches))
	var someNamed bool
	var float string
	for i, branch := range t.Branches {
		switch {
		case count[branch.Look()] > 1:
			namings[i], someNamed = Named, true
		case (branch.Kind == Float || branch.Kind == Double) && count[LooksString] > 0:
			namings[i], float = NamedIfNotFinite, branch.BranchName()
		}
	}
	// A named value is itself an object, so it may look like a map or a record.
	for i, branch := range t.Branches {
		likeFloat := float != "" && (branch.Kind == Map || len(branch.Fields) == 1 && branch.Fields[0].Name == float)
		if likeFloat || someNamed && branch.Look() == LooksObject {
			namings[i] = Named
		}
	}
	return namings
}

// Nullable reports whether t is a union with a null branch.
func (t *Type) Nullable() bool {
	return slices.ContainsFunc(t.Branches, func(branch *Type) bool { return branch.Kind == Null })
}

// Optional returns the only branch of a union that is not null, or nil if there is none or more.
func (t *Type) Optional() (only *Type) {
	for _, branch := range t.Branches {
		if branch.Kind == Null {
			continue
		}
		if only != nil {
			return nil
		}
		only = branch
	}
	return only
}
