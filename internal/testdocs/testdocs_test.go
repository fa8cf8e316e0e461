package testdocs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Commands, transcripts, scripts and settings run in internal/cli, and R in e2e/pull.

func TestNoBlockHidesFromTheTests(t *testing.T) {
	tested := []string{"go", "sh", "console", "ts", "js", "hocon", "properties", "r"}
	data := []string{"", "json", "yaml"}
	for _, page := range Pages(t) {
		for _, b := range page.Blocks {
			if !slices.Contains(slices.Concat(tested, data), b.Language) {
				t.Errorf("%s: no test runs %q; use one of %q", b.Place, b.Language, tested)
			}
			if strings.HasPrefix(b.Code, "$ ") != (b.Language == "console") {
				t.Errorf("%s: a transcript is marked console, and starts with a prompt", b.Place)
			}
		}
	}
}

var (
	link         = regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestLinksResolve(t *testing.T) {
	pages, anchors := Pages(t), map[string]bool{}
	for _, page := range pages {
		for _, h := range heading.FindAllStringSubmatch(page.Prose, -1) {
			anchors[page.Path+"#"+strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-")] = true
		}
	}
	for _, page := range pages {
		for _, l := range link.FindAllStringSubmatch(page.Prose, -1) {
			target, anchor := page.Path, l[2]
			if strings.HasPrefix(l[1], "https://") {
				continue
			} else if l[1] != "" {
				target = path.Join(path.Dir(page.Path), l[1])
			}
			if _, err := fs.Stat(os.DirFS(Root()), target); err != nil {
				t.Errorf("%s: %v", page.Path, err)
			} else if anchor != "" && !anchors[target+"#"+anchor] {
				t.Errorf("%s: %s has no heading for #%s", page.Path, target, anchor)
			}
		}
	}
}

// The compiler and the examples' own output vouch for a block that is part of one.
// A block may leave lines out where it says "// ...".
func TestGoBlocksAreExcerptsOfExamples(t *testing.T) {
	root := os.DirFS(Root())
	var examples []string
	for _, pattern := range []string{"example_test.go", "*/example_test.go", "examples/*/*.go", "examples/*/*/*.go"} {
		names, _ := fs.Glob(root, pattern) // the patterns are valid
		for _, name := range names {
			source, err := fs.ReadFile(root, name)
			if err != nil {
				t.Fatal(err)
			}
			examples = append(examples, essence(string(source)))
		}
	}
	for _, b := range Blocks(t, "go") {
		if !slices.ContainsFunc(examples, func(example string) bool { return isExcerpt(b.Code, example) }) {
			t.Errorf("%s is not part of an example_test.go, or of a file in examples:\n%s", b.Place, b.Code)
		}
	}
}

func isExcerpt(code, example string) (found bool) {
	for part := range strings.SplitSeq(code, "// ...\n") {
		if _, example, found = strings.Cut(example, essence(part)); !found {
			break
		}
	}
	return found
}

var incidental = regexp.MustCompile(`(?m)(^|\s)// .*|^\s*check\(err\)\s*$`)

// essence drops layout, comments, and the lines with which an example gives up on an error.
func essence(code string) string {
	return strings.Join(strings.Fields(incidental.ReplaceAllString(code, "")), " ")
}
