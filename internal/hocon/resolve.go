package hocon

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A shape is a value whose kind is known but whose children are not resolved
// yet. Going only that far lets two objects refer to each other's fields.
type shape struct {
	defined bool
	kind    Kind
	text    string
	items   []*node
	layers  []placed // the objects that merge into this one, weakest first
	// sealed says that a non-object lies under the layers, so nothing weaker merges in.
	sealed bool
	winner placed
	hides  *Position
}

// placed is a definition with its rank in the document: its own place, or that
// of the substitution that copied the object around it.
type placed struct {
	*node
	rank int
}

func (p placed) field(key string) []placed {
	defs := make([]placed, len(p.fields[key]))
	for i, def := range p.fields[key] {
		defs[i] = placed{def, def.order}
		if p.rank != p.order {
			defs[i].rank = p.rank
		}
	}
	return defs
}

// rankedAt returns s as if all of it had been written at one place.
func (s shape) rankedAt(rank int) shape {
	s.winner.rank, s.layers = rank, slices.Clone(s.layers)
	for i := range s.layers {
		s.layers[i].rank = rank
	}
	return s
}

type progress uint8

const (
	untouched progress = iota
	evaluating
	evaluated
)

type resolver struct {
	root       *node
	env        Env
	referenced map[string]bool
	steps      int
	text       int
	chain      int
}

func resolve(root *node, env Env) *Value {
	r := &resolver{root: root, env: env, referenced: map[string]bool{}}
	value := r.force(r.evaluate(root), 0)
	for key, field := range value.Fields {
		field.Referenced = r.referenced[key]
	}
	return value
}

// spend bounds the work: a few lines that each double a value can ask for any amount.
func (r *resolver) spend(at Position, steps, text int) {
	r.steps += steps
	r.text += text
	if r.steps > maxSteps || r.text > maxText {
		fail(at, "substitutions expand to more than %d values or %d MiB of text", maxSteps, maxText>>20)
	}
}

// force resolves all of a shape's children.
func (r *resolver) force(s shape, depth int) *Value {
	at := s.winner.at
	if depth > maxDepth {
		fail(at, "this value contains itself through a substitution, or is nested more than %d levels deep", maxDepth)
	}
	r.spend(at, 1+len(s.items), len(s.text))
	v := &Value{Kind: s.kind, Position: at, order: [2]int{s.winner.rank, s.winner.order}, Text: s.text, Hides: s.hides}
	for _, item := range s.items {
		if child := r.evaluate(item); child.defined {
			v.Items = append(v.Items, r.force(child, depth+1))
		}
	}
	if s.kind != Object {
		return v
	}
	fields := r.fields(s)
	v.Fields = make(map[string]*Value, len(fields))
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if child, _ := r.merge(fields[key]); child.defined {
			v.Fields[key] = r.force(child, depth+1)
		}
	}
	return v
}

// fields gathers the definitions of each of an object's keys.
func (r *resolver) fields(object shape) map[string][]placed {
	fields := map[string][]placed{}
	for _, layer := range object.layers {
		for key, defs := range layer.fields {
			r.spend(layer.at, len(defs), 0)
			fields[key] = append(fields[key], layer.field(key)...)
		}
	}
	return fields
}

// merge returns what a key's definitions add up to. One that a stronger
// non-object hides is never evaluated.
//
// A definition that is being evaluated refers to itself. It then sees only the
// definitions that came before it, and cut is true.
func (r *resolver) merge(defs []placed) (merged shape, cut bool) {
	if i := slices.IndexFunc(defs, func(n placed) bool { return n.progress == evaluating }); i >= 0 {
		defs, cut = defs[:i], true
	}
	for i, def := range slices.Backward(defs) {
		s := r.evaluate(def.node)
		if def.rank != def.order {
			r.spend(def.at, len(s.layers), 0)
			s = s.rankedAt(def.rank)
		}
		switch {
		case !s.defined:
			continue
		case !merged.defined:
			merged = s
		case s.kind == Object:
			merged = r.over(merged, s)
		default:
			merged.sealed = true
			if s.kind != Null {
				merged.hides = &def.at
			}
		}
		if merged.kind != Object && merged.kind != Null && merged.hides == nil {
			merged.hides = lastObject(defs[:i])
		}
		if merged.kind != Object || merged.sealed {
			break
		}
	}
	return merged, cut
}

// lastObject finds the strongest object among defs that no null has cleared.
func lastObject(defs []placed) *Position {
	for _, def := range slices.Backward(defs) {
		if def.kind == Null {
			break
		}
		if def.kind == Object {
			return &def.at
		}
	}
	return nil
}

// over merges two objects.
func (r *resolver) over(strong, weak shape) shape {
	if !strong.sealed {
		r.spend(strong.winner.at, len(strong.layers)+len(weak.layers), 0)
		strong.layers = slices.Concat(weak.layers, strong.layers)
		strong.sealed, strong.hides = weak.sealed, weak.hides
	}
	return strong
}

func (r *resolver) evaluate(n *node) shape {
	self := placed{n, n.order}
	switch {
	case n.kind == Object:
		return shape{defined: true, kind: Object, layers: []placed{self}, winner: self}
	case n.kind < Object:
		return shape{defined: true, kind: n.kind, text: n.text, items: n.items, winner: self}
	case n.progress == evaluated:
		return n.result
	case n.progress == evaluating:
		fail(n.at, "this value contains itself through a substitution")
	}
	if r.chain++; r.chain > maxChain {
		fail(n.at, "more than %d substitutions wait on one another", maxChain)
	}
	n.progress = evaluating
	if n.kind == substitution {
		n.result = r.substitute(n)
	} else {
		n.result = r.concatenate(n)
	}
	n.progress, n.result.winner = evaluated, self
	r.chain--
	return n.result
}

func (r *resolver) substitute(n *node) shape {
	found, cut := r.lookUp(n, slices.Concat(n.scope, n.path))
	if !found.defined && !cut && len(n.scope) > 0 {
		found, cut = r.lookUp(n, n.path)
	}
	name := strings.Join(n.path, ".")
	if !found.defined && !cut {
		found = r.fromEnv(n, name)
	}
	switch {
	case found.defined || n.optional:
	case cut:
		fail(n.at, "${%s} depends on itself and has no earlier value; break the cycle", name)
	default:
		fail(n.at, "${%s} is set neither in the file nor in the environment; set it, or write ${?%[1]s} if it may be absent", name)
	}
	r.spend(n.at, len(found.layers), 0)
	return found.rankedAt(n.order)
}

func (r *resolver) fromEnv(n *node, name string) shape {
	if !n.envList {
		text, ok := r.env(name)
		return shape{defined: ok, kind: String, text: text}
	}
	list := shape{kind: List}
	for {
		text, ok := r.env(name + "_" + strconv.Itoa(len(list.items)))
		if !ok {
			return list
		}
		list.defined, list.items = true, append(list.items, &node{kind: String, at: n.at, text: text})
	}
}

func (r *resolver) lookUp(from *node, path []string) (found shape, cut bool) {
	found = r.evaluate(r.root)
	for _, key := range path {
		var defs []placed
		for _, layer := range found.layers {
			defs = append(defs, layer.field(key)...)
		}
		r.spend(from.at, len(found.layers)+copying(len(defs)), 0)
		var cutHere bool
		found, cutHere = r.merge(defs)
		cut = cut || cutHere
	}
	if !cut {
		r.referenced[path[0]] = true
	}
	return found, cut
}

// copying is the cost of copying pointers, which is small beside that of
// building values. Each of n appends to one list copies all before it.
func copying(pointers int) int { return pointers / 16 }

func (r *resolver) concatenate(n *node) shape {
	var pieces []shape
	for _, item := range n.items {
		piece := r.evaluate(item)
		if item.kind == Object || item.kind == List {
			r.force(piece, 0) // now, while its substitutions see this key's earlier value
		}
		if piece.defined {
			pieces = append(pieces, piece)
		}
	}
	has := func(kind Kind) bool {
		return slices.ContainsFunc(pieces, func(s shape) bool { return s.kind == kind })
	}
	switch {
	case len(pieces) == 0:
		return shape{}
	case len(pieces) == 1:
		return pieces[0]
	case has(List):
		return r.join(List, pieces)
	case has(Object):
		return r.join(Object, pieces)
	}
	var text strings.Builder
	for _, piece := range pieces {
		r.spend(n.at, 1, len(piece.text))
		text.WriteString(piece.text)
	}
	return shape{defined: true, kind: String, text: text.String()}
}

// join appends lists or merges objects.
func (r *resolver) join(kind Kind, pieces []shape) shape {
	joined := shape{defined: true, kind: kind}
	for _, piece := range pieces {
		if kind == List && piece.kind == Object {
			piece = r.asList(piece)
		}
		switch {
		case piece.winner.blank:
		case piece.kind != kind:
			fail(piece.winner.at, "%s cannot be joined to %s; put a comma or a line end between them, or quote the whole value", piece.kind, kind)
		case kind == List:
			r.spend(piece.winner.at, copying(len(piece.items)), 0)
			joined.items = append(joined.items, piece.items...)
		default:
			joined = r.over(piece, joined)
		}
	}
	return joined
}

// asList turns an object with keys such as 0 and 1 into a list, and leaves any other alone.
func (r *resolver) asList(object shape) shape {
	fields := r.fields(object)
	list := shape{defined: true, kind: List, winner: object.winner}
	for _, key := range indexKeys(fields) {
		item, _ := r.merge(fields[key])
		list.items = append(list.items, &node{kind: substitution, progress: evaluated, result: item})
	}
	if list.items == nil {
		return object
	}
	return list
}
