package platform

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// find returns the file at a registry path, relative to the folder. Neither
// ".." nor a link may lead out of it.
func (f *Folder) find(registryPath string) (file string, err error) {
	slashed := strings.ReplaceAll(registryPath, `\`, "/")
	file = filepath.FromSlash(strings.TrimLeft(slashed, "/"))
	if slices.Contains(strings.Split(slashed, "/"), "..") || !filepath.IsLocal(file) {
		return "", fmt.Errorf(`the path %q is not allowed; write it from the top of the folder, without "..", as in "/handlers/on-order.ts"`, registryPath)
	}
	root, err := realPath(f.Dir)
	if err != nil {
		return "", err
	}
	target, err := realPath(filepath.Join(root, file))
	if errors.Is(err, fs.ErrNotExist) {
		return "", missingError{registryPath, f.Dir}
	} else if err != nil {
		return "", err
	}
	if !within(root, target) {
		return "", fmt.Errorf("the path %q follows a link out of the folder; copy the file into it", registryPath)
	}
	if info, err := os.Stat(target); err != nil || !info.Mode().IsRegular() {
		return "", missingError{registryPath, f.Dir}
	}
	return filepath.Clean(file), nil
}

type missingError struct{ path, dir string }

func (e missingError) Error() string {
	return fmt.Sprintf("there is no file %q in the folder %s; paths start at the top of the folder", e.path, e.dir)
}

// findScript is find with a default extension. Dirigible compiles x.ts to x.js,
// so its projects name the latter and keep only the former.
func (f *Folder) findScript(registryPath string) (string, error) {
	candidates := []string{registryPath, registryPath + ".js", registryPath + ".ts"}
	if path.Ext(registryPath) == ".js" {
		candidates = []string{registryPath, strings.TrimSuffix(registryPath, ".js") + ".ts"}
	}
	for _, candidate := range candidates {
		file, err := f.find(candidate)
		if _, missing := errors.AsType[missingError](err); !missing {
			return file, err
		}
	}
	return "", missingError{registryPath, f.Dir}
}

// read returns the name and the contents of the file at a registry path.
func (f *Folder) read(registryPath string) (name string, data []byte, err error) {
	file, err := f.find(registryPath)
	if err != nil {
		return "", nil, err
	}
	name = filepath.Join(f.Dir, file)
	data, err = os.ReadFile(name)
	return name, data, err
}

// Walk calls visit with the slash-separated path of each directory and file in
// the folder, but for hidden ones and node_modules. It follows the links to
// directories that stay inside, as a Kubernetes volume is made of those.
func (f *Folder) Walk(visit func(path string, isDir bool)) error {
	root, err := realPath(f.Dir)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	var walk func(name string) error
	walk = func(name string) error {
		dir, err := realPath(filepath.Join(root, name))
		if err != nil || seen[dir] || !within(root, dir) {
			return err
		}
		seen[dir] = true
		visit(name, true)
		entries, err := os.ReadDir(dir)
		for _, entry := range entries {
			child := path.Join(name, entry.Name())
			if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" || entry.Name() == "lost+found" {
				continue
			}
			if info, statErr := os.Stat(filepath.Join(root, child)); statErr == nil && info.IsDir() {
				err = errors.Join(err, walk(child))
			} else {
				visit(child, false)
			}
		}
		return err
	}
	return walk(".")
}

func realPath(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func within(root, target string) bool {
	relative, err := filepath.Rel(root, target)
	return err == nil && filepath.IsLocal(relative)
}
