// Package testdocs reads the manual, so that tests can run its examples.
//
// Only tests import it. It imports nothing from Hark.
package testdocs

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// Root returns the top folder of the repository.
func Root() string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(here, "..", "..", "..")
}

// A Page is a Markdown file.
type Page struct {
	// Path starts at [Root], and has forward slashes.
	Path string
	// Prose is all that is not in a block.
	Prose  string
	Blocks []Block
}

// A Block is fenced code.
type Block struct {
	// Page is the Path of its page. Place is that file's name and the line.
	Page, Place    string
	Language, Code string
}

var fenced = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

// Pages returns the README, the manual and the pages for contributors.
func Pages(t testing.TB) (pages []Page) {
	t.Helper()
	root := os.DirFS(Root())
	for _, pattern := range []string{"*.md", "docs/*.md", "bench/*.md"} {
		names, _ := fs.Glob(root, pattern) // the patterns are valid
		for _, name := range names {
			text, err := fs.ReadFile(root, name)
			if err != nil {
				t.Fatal(err)
			}
			pages = append(pages, parse(name, strings.ReplaceAll(string(text), "\r\n", "\n")))
		}
	}
	return pages
}

func parse(name, text string) Page {
	page := Page{Path: name, Prose: fenced.ReplaceAllString(text, "")}
	for _, at := range fenced.FindAllStringSubmatchIndex(text, -1) {
		page.Blocks = append(page.Blocks, Block{
			Page: name, Place: fmt.Sprint(path.Base(name), ":", 1+strings.Count(text[:at[0]], "\n")),
			Language: text[at[2]:at[3]], Code: text[at[4]:at[5]],
		})
	}
	return page
}

// Blocks returns every block in some languages. It fails the test if there is none.
func Blocks(t testing.TB, languages ...string) (blocks []Block) {
	t.Helper()
	for _, page := range Pages(t) {
		for _, block := range page.Blocks {
			if slices.Contains(languages, block.Language) {
				blocks = append(blocks, block)
			}
		}
	}
	if len(blocks) == 0 {
		t.Fatalf("the manual has no block in %q", languages)
	}
	return blocks
}
