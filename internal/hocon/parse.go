package hocon

import "slices"

// A node is one definition as it was written.
type node struct {
	kind  Kind
	at    Position
	order int
	text  string
	// blank marks unquoted white space between the pieces of a concatenation.
	blank bool
	// items are a list's elements or a concatenation's pieces.
	items []*node
	// fields holds every definition of each key of an object, weakest first.
	fields map[string][]*node

	// A substitution reads path, first under the scope that its file was included in.
	path, scope []string
	optional    bool
	// envList marks ${NAME[]}, which reads the variables NAME_0, NAME_1 and so on.
	envList bool

	progress progress
	result   shape
}

// define adds a definition to an object. Adjacent objects are merged at once,
// so that a look-up does not have to visit one for each dotted key.
func (n *node) define(key string, def *node) {
	defs := n.fields[key]
	if len(defs) > 0 && def.kind == Object && defs[len(defs)-1].kind == Object {
		defs[len(defs)-1].absorb(def)
		return
	}
	n.fields[key] = append(defs, def)
}

func (n *node) absorb(other *node) {
	for key, defs := range other.fields {
		for _, def := range defs {
			n.define(key, def)
		}
	}
}

// A document is what the parsers of a file and its includes share.
type document struct {
	nodes    int
	bytes    int
	includes int
	open     []string // the files being included, outermost first
}

func (d *document) node(kind Kind, at Position) *node {
	d.nodes++
	n := &node{kind: kind, at: at, order: d.nodes}
	if kind == Object {
		n.fields = map[string][]*node{}
	}
	return n
}

// admit counts the size of a file that is about to be read.
func (d *document) admit(at Position, source []byte) {
	if d.bytes += len(source); d.bytes > maxSource {
		fail(at, "the configuration is larger than %d MiB", maxSource>>20)
	}
}

// nest returns an object in which path leads to value.
func (d *document) nest(path []string, value *node) *node {
	for _, key := range slices.Backward(path) {
		parent := d.node(Object, value.at)
		parent.define(key, value)
		value = parent
	}
	return value
}

type parser struct {
	*scanner
	*document
	scope []string // where this file was included
	keys  []string // from this file's root to the value being read
	depth int
	lists int // how many lists enclose the value being read
}

func (d *document) parse(file string, source []byte, scope []string, depth int) *node {
	p := &parser{scanner: newScanner(file, string(source)), document: d, scope: scope, depth: depth}
	d.admit(p.position(), source)
	p.checkEncoding()
	p.skipLines()
	if p.sees("[") {
		fail(p.position(), "the file holds a list; it must hold keys and values")
	}
	if !p.sees("{") {
		return p.object("")
	}
	root := p.object("}")
	if p.skipLines(); !p.atEnd() {
		fail(p.position(), "found %s after the closing brace; move it inside, or remove the outer braces", p.describe())
	}
	return root
}

func (p *parser) descend(levels int) {
	if p.depth += levels; p.depth > maxDepth {
		fail(p.position(), "values are nested more than %d levels deep", maxDepth)
	}
}

// sequence reads elements, divided by commas or line ends, from an opening
// bracket to closer. With no closer there are no brackets: it reads the whole file.
func (p *parser) sequence(closer string, element func()) {
	start := p.position()
	opener := p.take(len(closer))
	for p.skipLines(); !p.atEnd(); p.skipLines() {
		if closer != "" && p.accept(closer) {
			return
		}
		element()
		if ended := p.skipLines(); p.accept(",") || ended || p.atEnd() || closer != "" && p.sees(closer) {
			continue
		}
		if p.sees("}") || p.sees("]") {
			fail(p.position(), "this %s closes nothing", p.describe())
		}
		fail(p.position(), "%s cannot stand here; put the whole value in double quotes, or start a new line for the next one", p.describe())
	}
	if closer != "" {
		fail(start, "this '%s' is never closed; add '%s'", opener, closer)
	}
}

func (p *parser) object(closer string) *node {
	object := p.node(Object, p.position())
	p.sequence(closer, func() {
		if ahead := *p.scanner; ahead.word() == "include" {
			p.include(object)
		} else {
			p.field(object)
		}
	})
	return object
}

func (p *parser) field(object *node) {
	start := p.position()
	path := p.path()
	p.keys = append(p.keys, path...)
	p.descend(len(path))

	afterKey := p.position()
	p.skipLines()
	var value *node
	switch {
	case p.accept("+="):
		value = p.appended(start)
	case p.sees("{"), p.accept("="), p.accept(":"):
		p.skipLines()
		value = p.value()
	default:
		fail(afterKey, "expected '=', ':' or '{' after this key, found %s", p.describe())
	}
	value.at = start
	object.define(path[0], p.nest(path[1:], value))

	p.keys = p.keys[:len(p.keys)-len(path)]
	p.descend(-len(path))
}

// appended reads the b of "a += b", which means "a = ${?a} [b]".
func (p *parser) appended(at Position) *node {
	if p.lists > 0 {
		fail(at, "+= cannot be used inside a list, where a key has no path; write the whole list")
	}
	self := p.node(substitution, at)
	self.path, self.scope, self.optional = slices.Clone(p.keys), p.scope, true
	added := p.node(List, at)
	p.skipLines()
	p.lists++
	added.items = []*node{p.value()}
	p.lists--
	both := p.node(concatenation, at)
	both.items = []*node{self, added}
	return both
}

// value reads the pieces that stand side by side on one line.
func (p *parser) value() *node {
	whole := p.node(concatenation, p.position())
	for space := ""; ; space = p.skipSpace() {
		piece := p.piece()
		if piece == nil {
			break
		}
		if space != "" {
			whole.items = append(whole.items, &node{kind: String, at: piece.at, text: space, blank: true})
		}
		whole.items = append(whole.items, piece)
	}
	switch {
	case len(whole.items) == 0:
		fail(p.position(), "expected a value, found %s; put a value with such a character in double quotes", p.describe())
	case len(whole.items) == 1:
		return whole.items[0]
	case slices.ContainsFunc(whole.items, func(n *node) bool { return n.kind != Object && !n.blank }):
		return whole
	}
	merged := p.node(Object, whole.at)
	for _, piece := range whole.items {
		merged.absorb(piece)
	}
	return merged
}

// piece returns nil where the value ends.
func (p *parser) piece() *node {
	start := p.position()
	switch {
	case p.sees("{"):
		return p.object("}")
	case p.sees("["):
		return p.list()
	case p.accept("${"):
		return p.substitution(start)
	case p.sees(`"`):
		n := p.node(String, start)
		n.text = p.quoted()
		return n
	}
	word := p.word()
	if word == "" {
		return nil
	}
	n := p.node(kindOfWord(word), start)
	n.text = word
	return n
}

func (p *parser) list() *node {
	list := p.node(List, p.position())
	p.descend(1)
	p.lists++
	p.sequence("]", func() { list.items = append(list.items, p.value()) })
	p.lists--
	p.descend(-1)
	return list
}

func (p *parser) substitution(start Position) *node {
	n := p.node(substitution, start)
	n.optional = p.accept("?")
	p.skipSpace()
	n.path, n.scope = p.path(), p.scope
	n.envList = p.accept("[]")
	p.skipSpace()
	if !p.accept("}") {
		fail(p.position(), "expected '}' to close the substitution, found %s; for a default, set the key and then set it again to ${?NAME}", p.describe())
	}
	return n
}
