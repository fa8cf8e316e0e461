package schema

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/jsonc"
)

// A File is an .avsc file and its schema.
type File struct {
	Path string
	*Schema
}

// Stem is the file's name without its folder and extension.
func (f File) Stem() string {
	return strings.TrimSuffix(filepath.Base(f.Path), filepath.Ext(f.Path))
}

// ReadFiles reads .avsc files that may refer to each other. A folder stands for
// all such files under it.
func ReadFiles(paths ...string) ([]File, error) {
	var sources []Source
	for _, path := range paths {
		found, err := find(path)
		if err != nil {
			return nil, err
		}
		for _, name := range found {
			source, err := readSource(name)
			if err != nil {
				return nil, err
			}
			sources = append(sources, source)
		}
	}
	l, err := newLibrary(sources...)
	if err != nil {
		return nil, err
	}
	files := make([]File, len(sources))
	for i, source := range sources {
		files[i].Path = source.Name
		if files[i].Schema, err = l.schema(source.Name); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// ReadFile reads one .avsc file, which may use types from the files in its folder.
func ReadFile(path string) (*Schema, error) {
	source, err := readSource(path)
	if err != nil {
		return nil, err
	}
	l, err := newLibrary(source)
	if err != nil {
		return nil, err
	}
	s, err := l.schema(path)
	if err == nil {
		return s, nil
	}
	sources := []Source{source}
	entries, _ := os.ReadDir(filepath.Dir(path)) // without them, the schema's own error stands
	for _, entry := range entries {
		if !isSchemaFile(entry) || entry.Name() == filepath.Base(path) {
			continue
		}
		neighbour, err := readSource(filepath.Join(filepath.Dir(path), entry.Name()))
		if err != nil {
			return nil, err
		}
		sources = append(sources, neighbour)
	}
	if l, err = newLibrary(sources...); err != nil {
		return nil, err
	}
	return l.schema(path)
}

func find(root string) (paths []string, err error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{root}, nil
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && isHidden(entry):
			return fs.SkipDir
		case isSchemaFile(entry):
			paths = append(paths, filepath.Join(root, path))
		}
		return nil
	})
	slices.Sort(paths)
	return paths, err
}

// Editors, macOS and Kubernetes volumes keep copies under names that start with a dot.
func isHidden(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".") }

func isSchemaFile(entry fs.DirEntry) bool {
	return !entry.IsDir() && !isHidden(entry) && strings.EqualFold(filepath.Ext(entry.Name()), ".avsc")
}

func readSource(path string) (Source, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Source{}, err
	}
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return Source{}, fmt.Errorf("%s is not UTF-8 text: save it as UTF-8", path)
	}
	// Java's parser allows comments, so schema files often open with a licence.
	return Source{Name: path, Text: jsonc.ToJSON(bytes.TrimPrefix(text, []byte("\ufeff")))}, nil
}
