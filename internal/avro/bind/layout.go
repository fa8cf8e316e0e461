package bind

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/hark/hark/internal/avro/schema"
)

// Union marks the struct that embeds it as a union.
type Union struct{}

// A Layout is what a struct type says about Avro, through its tags and methods.
type Layout struct {
	Members []*Member
	IsUnion bool
	// Schema is what the type's AvroSchema method returns, or nil.
	Schema *schema.Schema
}

// A Member is one exported field of a struct, or of a struct embedded in it.
type Member struct {
	// Name is the tag's or, if the member is untagged, the Go field's.
	Name  string
	Index []int

	goName     string
	typ        reflect.Type
	offset     uintptr
	tagged     bool
	aliases    []string
	fallback   string
	hasDefault bool
}

var layouts sync.Map // of reflect.Type to *Layout

// LayoutOf returns the layout of a struct type.
func LayoutOf(t reflect.Type) (*Layout, error) {
	if known, ok := layouts.Load(t); ok {
		return known.(*Layout), nil
	}
	l := &Layout{}
	if err := l.addMembers(t, nil, 0); err != nil {
		return nil, fmt.Errorf("%s: %w", t, err)
	}
	for _, m := range l.Members {
		if l.IsUnion && !holdsNull(m.typ) {
			return nil, fmt.Errorf("%s: the union's field %s must be a pointer, a slice or a map", t, m.goName)
		}
	}
	if text := describe(t); text != "" {
		s, err := schema.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s.AvroSchema: %w", t, err)
		}
		l.Schema = s
	}
	known, _ := layouts.LoadOrStore(t, l)
	return known.(*Layout), nil
}

type described interface{ AvroSchema() string }

// describe returns what a struct type's AvroSchema method does, or "". Go also
// promotes the method of an embedded pointer, but that schema is the member's,
// and calling it through nil would panic.
func describe(t reflect.Type) string {
	for _, f := range reflect.VisibleFields(t) {
		if f.Anonymous && f.Type.Implements(reflect.TypeFor[described]()) && holdsNull(f.Type) {
			return ""
		}
	}
	if d, ok := reflect.TypeAssert[described](reflect.New(t)); ok {
		return d.AvroSchema()
	}
	return ""
}

func (l *Layout) addMembers(t reflect.Type, index []int, offset uintptr) error {
	for f := range t.Fields() {
		tag := f.Tag.Get("avro")
		m := &Member{Index: slices.Concat(index, f.Index), goName: f.Name, typ: f.Type, offset: offset + f.Offset}
		inline, err := m.readTag(tag)
		switch {
		case err != nil:
			return fmt.Errorf("field %s: %w", f.Name, err)
		case tag == "-":
		case f.Type == reflect.TypeFor[Union]():
			l.IsUnion = true
		case f.Type.Kind() == reflect.Struct && (f.Anonymous && !m.tagged && !isScalar(f.Type) || inline && f.IsExported()):
			if err := l.addMembers(f.Type, m.Index, m.offset); err != nil {
				return err
			}
		case f.IsExported():
			l.Members = append(l.Members, m)
		case m.tagged || f.Anonymous && f.Type.Kind() == reflect.Pointer:
			return fmt.Errorf("field %s cannot be filled, because it is not exported", f.Name)
		}
	}
	return nil
}

// readTag reads `name,alias=old,default=value`, which twmb/avro's users write too.
func (m *Member) readTag(tag string) (inline bool, err error) {
	tag, m.fallback, m.hasDefault = strings.Cut(tag, ",default=")
	options := strings.Split(tag, ",")
	if m.Name, m.tagged = options[0], options[0] != ""; !m.tagged {
		m.Name = m.goName
	}
	for _, option := range options[1:] {
		if alias, ok := strings.CutPrefix(option, "alias="); ok {
			m.aliases = append(m.aliases, alias)
		} else if inline = option == "inline"; !inline {
			return false, fmt.Errorf("unknown option %q in its avro tag; use alias=NAME, inline or default=VALUE", option)
		}
	}
	return inline, nil
}

// fold lets the Go field OrderID stand for order_id and orderId.
func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// Match returns, for each member, the index of the record's field that it stands
// for, or -1. Exact names come first, then aliases, then the folded names of
// untagged members. Two fields that fold alike match none.
func (l *Layout) Match(fields []string) []int {
	exact, folded := map[string]int{}, map[string]int{}
	for i, name := range fields {
		if _, twice := folded[fold(name)]; twice {
			folded[fold(name)] = -1
		} else {
			folded[fold(name)] = i
		}
		exact[name] = i
	}
	matches := slices.Repeat([]int{-1}, len(l.Members))
	taken := make([]bool, len(fields))
	try := func(member int, index map[string]int, name string) {
		if at, ok := index[name]; ok && at >= 0 && !taken[at] && matches[member] < 0 {
			matches[member], taken[at] = at, true
		}
	}
	for i, m := range l.Members {
		try(i, exact, m.Name)
	}
	for i, m := range l.Members {
		for _, alias := range m.aliases {
			try(i, exact, alias)
		}
	}
	for i, m := range l.Members {
		if !m.tagged {
			try(i, folded, fold(m.Name))
		}
	}
	return matches
}

// Branch returns the member of a union struct that holds values of type t, or nil.
func (l *Layout) Branch(t *schema.Type) *Member {
	for _, takes := range []func(*Member) bool{
		func(m *Member) bool { return m.Name == t.BranchName() || slices.Contains(m.aliases, t.BranchName()) },
		func(m *Member) bool {
			return m.Name == t.ShortName() || !m.tagged && fold(m.Name) == fold(t.ShortName())
		},
		func(m *Member) bool {
			own := ownSchema(m.typ)
			return own != nil && t.Name != "" && own.Root.AnswersTo(t.Name)
		},
	} {
		if i := slices.IndexFunc(l.Members, takes); i >= 0 {
			return l.Members[i]
		}
	}
	return nil
}

// ownSchema returns the schema of a struct type, or a pointer to one, if it has any.
func ownSchema(t reflect.Type) *schema.Schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	l, err := LayoutOf(t)
	if err != nil {
		return nil // compiling the struct reports it
	}
	return l.Schema
}
