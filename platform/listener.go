package platform

import (
	"cmp"
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"slices"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/script"
)

// A ListenerConfig describes a listener whose handler is a script or a URL.
type ListenerConfig struct {
	// Listener has no Handler until an [App] runs it.
	hark.Listener
	// Target is the handler: a registry path, or an http or https URL.
	Target string
	// Key and Value name formats. The default is string.
	Key, Value string
	// ReaderSchema is the registry path of the schema that Avro values are resolved to.
	ReaderSchema string
	// Batch makes an HTTP handler get arrays of records.
	Batch bool
	// Headers go with each request to an HTTP handler.
	Headers http.Header
	// BareMessage gives a script's onMessage the value's text, not the whole record.
	BareMessage bool

	// Origin says where the listener is defined.
	Origin string
	// Entries are the keys that were written, in a form that is safe to print.
	Entries []config.Entry

	file       string // the script, relative to the folder
	program    *script.Program
	readerFile string
	readerText string // so that a reload sees an edit
}

// Reads reports whether the listener names a topic, or its pattern matches it.
func (l ListenerConfig) Reads(topic string) bool {
	if l.Pattern == "" {
		return slices.Contains(l.Topics, topic)
	}
	matched, _ := regexp.MatchString("^(?:"+l.Pattern+")$", topic)
	return matched && topic != l.DeadLetter
}

// written returns those of the named keys that were written.
func (l *ListenerConfig) written(names ...string) []config.Entry {
	return slices.DeleteFunc(slices.Clone(l.Entries), func(e config.Entry) bool { return !slices.Contains(names, e.Name) })
}

// errorf reports a fault at the first of the keys that was written, else at the listener.
func (l *ListenerConfig) errorf(keys []string, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if entries := l.written(keys...); len(entries) > 0 {
		return fmt.Errorf("%s: %s: %w", entries[0].Origin, entries[0].Name, err)
	}
	if l.Origin == "" {
		return err
	}
	return fmt.Errorf("%s: listener %s: %w", l.Origin, l.Name, err)
}

// complete fills in the defaults, and checks that the keys fit together.
func (f *Folder) complete(l *ListenerConfig, defaultGroup string) error {
	properties := f.Config.Kafka.With(l.Kafka)
	consumer := properties.Consumer()
	l.Group = cmp.Or(l.Group, consumer.Group, defaultGroup)
	l.Key = cmp.Or(l.Key, consumer.KeyFormat, "string")
	l.Value = cmp.Or(l.Value, consumer.ValueFormat, "string")
	l.Disabled = l.Disabled || !properties.Enabled() || !f.Config.Kafka.Enabled()
	l.Batch = isURL(l.Target) && (l.BatchSize > 0 || l.BatchWait > 0)

	sources := l.written("topic", "topics", "pattern")
	switch {
	case len(sources) > 1:
		return l.errorf([]string{sources[1].Name}, "%s is set too; keep one of them", sources[0].Name)
	case len(l.Topics) == 0 && l.Pattern == "":
		return l.errorf(nil, "it reads nothing; set topic, topics or pattern")
	case l.Target == "":
		return l.errorf(nil, `it has no handler; set one such as handler = "/on-order.ts"`)
	case l.RetryAttempts > 0 && l.DeadLetter == "":
		return l.errorf([]string{"retry.attempts"}, "without dead-letter, a record is retried for ever; set dead-letter, or remove this key")
	case l.ReaderSchema != "" && l.Value != "avro":
		return l.errorf([]string{"reader-schema"}, "only Avro values have one; set value = avro, or remove this key")
	case len(l.Headers) > 0 && !isURL(l.Target):
		return l.errorf(nil, "headers are for a handler that is a URL; remove them")
	}
	return f.locate(l)
}

// locate finds the files that the listener names.
func (f *Folder) locate(l *ListenerConfig) (err error) {
	if isURL(l.Target) {
		err = checkURL(l.Target)
	} else {
		l.file, err = f.findScript(l.Target)
	}
	if err != nil {
		return l.errorf([]string{"handler"}, "%w", err)
	}
	if l.ReaderSchema != "" {
		var text []byte
		l.readerFile, text, err = f.read(l.ReaderSchema)
		if err != nil {
			return l.errorf([]string{"reader-schema"}, "%w", err)
		}
		l.readerText = string(text)
	}
	return nil
}

// compile builds the listener's script, if it has one. The error names a line of the script.
func (f *Folder) compile(l *ListenerConfig) (err error) {
	if l.file != "" {
		l.program, err = script.Compile(f.Dir, l.file)
	}
	return err
}

// sameSettings compares all but where the keys were written and what the script holds.
func sameSettings(a, b ListenerConfig) bool {
	if a.Kafka.Identity() != b.Kafka.Identity() {
		return false
	}
	for _, l := range []*ListenerConfig{&a, &b} {
		l.Kafka, l.Handler, l.Origin, l.Entries, l.program = config.Properties{}, hark.Handler{}, "", nil, nil
	}
	return reflect.DeepEqual(a, b)
}
