package config

import (
	"errors"
	"strings"
)

// Flags holds the command-line options that set client properties.
type Flags struct {
	Files    []string // -F FILE
	Settings []string // -X name=value
	Brokers  string   // -b BROKERS
}

// Properties stacks the flags, weakest first: the files in order, -X, then -b.
func (f Flags) Properties() (Properties, error) {
	var all Properties
	for _, path := range f.Files {
		file, err := ReadFile(path)
		if err != nil {
			return Properties{}, err
		}
		all = all.With(file)
	}
	var entries []Entry
	for _, pair := range f.Settings {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return Properties{}, errors.New("-X takes name=value, such as -X client.id=billing")
		}
		entries = append(entries, Entry{Name: name, Value: value, Origin: "-X"})
	}
	if f.Brokers != "" {
		entries = append(entries, Entry{Name: "bootstrap.servers", Value: f.Brokers, Origin: "-b"})
	}
	flags, err := FromEntries(entries...)
	return all.With(flags), err
}
