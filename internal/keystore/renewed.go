package keystore

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// A Source gives the current bytes of a store, a key or a certificate.
type Source func() ([]byte, error)

// Text is a source that never changes.
func Text(text string) Source {
	return func() ([]byte, error) { return []byte(text), nil }
}

// File is a source that reads a file, or all the PEM files in a folder.
func File(path string) Source {
	return func() ([]byte, error) {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			return readFile(path)
		}
		entries, err := os.ReadDir(path)
		var all []byte
		for _, entry := range entries {
			// Such folders also hold subfolders, dead links and Java stores.
			if data, err := readFile(filepath.Join(path, entry.Name())); err == nil && formatOf(data) == formatPEM {
				all = append(append(all, data...), '\n')
			}
		}
		return all, err
	}
}

// maxFile is many times the size of a store of all public authorities.
const maxFile = 8 << 20

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if len(data) > maxFile {
		err = errors.New("over 8 MiB, which is too large for a store")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

// Renewed is a value parsed from sources that may change. It compares their
// bytes on each use. That costs little beside a TLS handshake and, unlike
// watching or modification times, sees every way of replacing a file,
// Kubernetes' swapped link included.
type Renewed[T any] struct {
	sources []Source
	parse   func(contents [][]byte) (T, error)

	mu       sync.Mutex
	contents [][]byte // what value was parsed from
	value    T
}

// Renew parses the sources for the first time.
func Renew[T any](parse func(contents [][]byte) (T, error), sources ...Source) (*Renewed[T], error) {
	r := &Renewed[T]{sources: sources, parse: parse}
	if _, err := r.Current(); err != nil {
		return nil, err
	}
	return r, nil
}

// Current returns the value that the sources hold now. While they are
// unreadable or half written, it returns the last good value and the reason.
func (r *Renewed[T]) Current() (T, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	contents := make([][]byte, len(r.sources))
	for i, source := range r.sources {
		var err error
		if contents[i], err = source(); err != nil {
			return r.value, err
		}
	}
	if slices.EqualFunc(contents, r.contents, bytes.Equal) {
		return r.value, nil
	}
	value, err := r.parse(contents)
	if err == nil {
		r.value, r.contents = value, contents
	}
	return r.value, err
}
