package config

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hark/hark/internal/propfile"
)

// maxSource bounds a properties file or JSON document. A whole bundle of
// public authorities, pasted in as text, is a quarter of this.
const maxSource = 1 << 20

// ReadFile reads a Java properties file, or JSON if the name ends in .json.
func ReadFile(path string) (Properties, error) {
	file, err := os.Open(path)
	if err != nil {
		return Properties{}, fmt.Errorf("reading client properties: %w", err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxSource+1))
	if err != nil {
		return Properties{}, fmt.Errorf("reading client properties: %w", err)
	}
	parse := javaEntries
	if strings.EqualFold(filepath.Ext(path), ".json") {
		parse = JSONEntries
	}
	entries, err := parse(path, data)
	if err != nil {
		return Properties{}, err
	}
	return FromEntries(entries...)
}

// decodeText follows a byte-order mark if there is one, and otherwise leaves
// the bytes as they are.
func decodeText(origin string, data []byte) ([]byte, error) {
	if len(data) > maxSource {
		return nil, fmt.Errorf("%s: over 1 MiB, which is too large for client properties", origin)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	return text, nil
}

func javaEntries(path string, data []byte) ([]Entry, error) {
	text, err := decodeText(path, data)
	if err != nil {
		return nil, err
	}
	properties, line, err := propfile.Parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", path, line, err)
	}
	entries := make([]Entry, len(properties))
	for i, p := range properties {
		origin := fmt.Sprintf("%s:%d", path, p.Line)
		// Any text is valid in this format, and would be ignored as unknown names.
		switch {
		case strings.HasPrefix(p.Name, "{"):
			return nil, fmt.Errorf("%s: this looks like JSON; give the file a name that ends in .json", origin)
		case p.Name == "-----BEGIN":
			return nil, fmt.Errorf(`%s: this PEM text is no property's value; name its file in a property, `+
				`or in a value end each line but the last with \`, origin)
		}
		entries[i] = Entry{Name: p.Name, Value: p.Value, Origin: origin}
	}
	return entries, nil
}
