package platform

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hark/hark/config"
)

var (
	listenerFileKeys = []string{"name", "kind", "handler", "description"}
	// bookkeepingKeys are those that any of Dirigible's artefacts may carry.
	bookkeepingKeys = []string{"location", "key", "type", "dependencies", "createdAt", "createdBy", "updatedAt", "updatedBy"}
)

func (f *Folder) findListenerFiles() (paths []string, err error) {
	err = f.Walk(func(name string, isDir bool) {
		if !isDir && path.Ext(name) == ".listener" {
			paths = append(paths, name)
		}
	})
	return paths, err
}

// readListenerFile reads a Dirigible listener, whose name is its topic.
func (f *Folder) readListenerFile(registryPath string) (ListenerConfig, error) {
	source := filepath.Join(f.Dir, registryPath)
	l := ListenerConfig{Name: registryPath, Concurrency: 1, BareMessage: true, Origin: source + ":1"}
	_, data, err := f.read(registryPath)
	if err != nil {
		return l, err
	}
	fields, err := f.listenerFields(source, data)
	if err != nil {
		return l, err
	}
	topic, kind := fields["name"], fields["kind"]
	switch strings.ToLower(kind.Value) {
	case "q", "queue":
		l.Group = topic.Value
	case "t", "topic":
		l.Group = "/" + registryPath
	default:
		return l, fmt.Errorf("%s: kind: expected Q for a queue or T for a topic", kind.Origin)
	}
	topic.Name = "topic"
	if err := l.set([]config.Entry{topic, fields["handler"]}); err != nil {
		return l, err
	}
	return l, f.complete(&l, "")
}

func (f *Folder) listenerFields(source string, data []byte) (map[string]config.Entry, error) {
	entries, err := config.JSONEntries(source, data)
	if err != nil {
		return nil, err
	}
	fields := map[string]config.Entry{}
	for _, e := range entries {
		switch {
		case e.Name == "description" || slices.Contains(bookkeepingKeys, e.Name):
		case slices.Contains(listenerFileKeys, e.Name):
			e.Value, err = expand(e.Value, f.options.LookupEnv)
			fields[e.Name] = e
		default:
			err = unknownKey(e.Name, listenerFileKeys)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", e.Origin, e.Name, err)
		}
	}
	for _, name := range []string{"name", "kind", "handler"} {
		if fields[name].Value == "" {
			return nil, fmt.Errorf(`%s:1: %q is not set; write {"name": "orders", "kind": "Q", "handler": "shop/on-order.js"}`, source, name)
		}
	}
	return fields, nil
}

var placeholder = regexp.MustCompile(`\$\{([^{}]+)\}(\.\{([^{}]*)\})?`)

// expand replaces ${VAR} and ${VAR}.{default}.
func expand(text string, lookupEnv func(string) (string, bool)) (_ string, err error) {
	expanded := placeholder.ReplaceAllStringFunc(text, func(match string) string {
		parts := placeholder.FindStringSubmatch(match)
		name, hasDefault, fallback := parts[1], parts[2] != "", parts[3]
		if value, ok := lookupEnv(name); ok {
			return value
		}
		if !hasDefault {
			err = errors.Join(err, fmt.Errorf("the variable %s is not set; set it, or write ${%[1]s}.{default}", name))
		}
		return fallback
	})
	return strings.TrimSpace(expanded), err
}
