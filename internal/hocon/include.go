package hocon

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hark/hark/internal/propfile"
)

// extensions are those that an include without one tries, weakest first.
var extensions = []string{".properties", ".json", ".conf"}

// include reads an include statement and merges its files into object.
func (p *parser) include(object *node) {
	start := p.position()
	p.word()
	p.skipLines()
	name, required := p.includeTarget()

	files := []string{name}
	if !slices.Contains(extensions, filepath.Ext(name)) {
		files = nil
		for _, extension := range extensions {
			files = append(files, name+extension)
		}
	}
	found := false
	for _, file := range files {
		if included := p.includeFile(start, file); included != nil {
			object.absorb(included)
			found = true
		}
	}
	if required && !found {
		fail(start, "the required include %s does not exist", strings.Join(files, " or "))
	}
}

// includeTarget reads "name" or file("name"), bare or inside required().
func (p *parser) includeTarget() (file string, required bool) {
	opens := func(word string) bool {
		defer p.skipLines()
		return p.accept(word + "(")
	}
	closes := func() {
		if p.skipLines(); !p.accept(")") {
			fail(p.position(), "expected ')', found %s", p.describe())
		}
	}
	required = opens("required")
	start := p.position()
	fromWorkingDirectory := opens("file")
	if p.sees(`"`) {
		file = p.quoted()
	} else if !p.sees("url(") && !p.sees("classpath(") {
		fail(start, `expected a file name in double quotes after include; write a key of that name as "include"`)
	}
	if file == "" || strings.Contains(file, "://") {
		fail(start, `only files can be included, not url() or classpath(); copy the file beside this one and write include "name.conf"`)
	}
	if fromWorkingDirectory {
		closes()
	} else if !filepath.IsAbs(file) {
		file = filepath.Join(filepath.Dir(start.File), file)
	}
	if required {
		closes()
	}
	return file, required
}

// includeFile returns nil if the file does not exist.
func (p *parser) includeFile(at Position, file string) *node {
	if slices.Contains(p.open, file) {
		fail(at, "%s includes itself; remove one include of the cycle", file)
	}
	source, err := readFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		fail(at, "cannot include the file: %v", err)
	}
	if p.includes++; p.includes > maxIncludes {
		fail(at, "more than %d files are included", maxIncludes)
	}
	if filepath.Ext(file) == ".properties" {
		return p.parseProperties(file, source)
	}
	p.open = append(p.open, file)
	p.descend(1)
	included := p.parse(file, source, slices.Concat(p.scope, p.keys), p.depth)
	p.descend(-1)
	p.open = p.open[:len(p.open)-1]
	return included
}

// parseProperties reads a Java properties file, whose keys are split at dots.
// Sorting puts "a" before "a.b", so the object wins, as the specification asks.
func (d *document) parseProperties(file string, source []byte) *node {
	start := Position{file, 1, 1}
	d.admit(start, source)
	properties, line, err := propfile.Parse(string(source))
	if err != nil {
		fail(Position{file, line, 1}, "%v", err)
	}
	slices.SortStableFunc(properties, func(a, b propfile.Property) int { return strings.Compare(a.Name, b.Name) })
	root := d.node(Object, start)
	for _, property := range properties {
		value := d.node(String, Position{file, property.Line, 1})
		value.text = property.Value
		path := strings.Split(property.Name, ".")
		if len(path) > maxDepth {
			fail(value.at, "a key has more than %d dots", maxDepth)
		}
		root.absorb(d.nest(path, value))
	}
	return root
}

// readFile follows a byte-order mark. It stops past the size limit, so that an
// endless file is refused too.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), 2*maxSource))
}
