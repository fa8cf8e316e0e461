package rpipe

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/place"
	"github.com/hark/hark/internal/zookeeper"
	"github.com/hark/hark/seek"
)

// A request's fields read as zero when they are absent. The first that cannot be
// read is noted in err.
type request struct {
	ctx    context.Context
	fields map[string][]string
	err    error
}

func parse(line string) *request {
	r := &request{fields: map[string][]string{}}
	for word := range strings.FieldsSeq(line) {
		name, encoded, _ := strings.Cut(word, ":")
		value, err := base64.StdEncoding.DecodeString(encoded)
		r.note(name, err)
		r.fields[name] = append(r.fields[name], string(value))
	}
	return r
}

func (r *request) note(name string, err error) {
	if r.err == nil && err != nil {
		r.err = fmt.Errorf("`%s`: %w", name, err)
	}
}

func (r *request) unknown() error { return fmt.Errorf("this handle cannot %s", r.text("op")) }

func (r *request) text(name string) string { return cmp.Or(r.fields[name]...) }

func (r *request) flag(name string) bool { return r.text(name) == "true" }

func (r *request) number(name string) int64 {
	n, err := strconv.ParseInt(cmp.Or(r.text(name), "0"), 10, 64)
	r.note(name, err)
	return n
}

func (r *request) millis(name string) time.Duration {
	return time.Duration(r.number(name)) * time.Millisecond
}

func (r *request) partitions() (partitions []int32) {
	for _, text := range r.fields["partition"] {
		n, err := strconv.ParseInt(text, 10, 32)
		r.note("partition", err)
		partitions = append(partitions, int32(n))
	}
	return partitions
}

func (r *request) place(name string) seek.Place {
	if r.fields[name] == nil {
		return seek.Place{}
	}
	p, err := place.Parse(r.text(name), time.Now())
	r.note(name, err)
	return p
}

// properties stacks the platform's environment, the request's files and its
// name=value pairs, and looks up brokers that only ZooKeeper knows.
func (c *child) properties(r *request) (config.Properties, error) {
	var entries []config.Entry
	for _, pair := range r.fields["property"] {
		name, value, _ := strings.Cut(pair, "=")
		entries = append(entries, config.Entry{Name: name, Value: value})
	}
	platform, platformErr := config.FromEnvironment(c.getenv)
	files, filesErr := config.Flags{Files: r.fields["config"]}.Properties()
	given, givenErr := config.FromEntries(entries...)
	if err := cmp.Or(r.err, platformErr, filesErr, givenErr); err != nil {
		return given, err
	}
	properties := platform.With(files).With(given)
	for _, warning := range properties.Warnings() {
		c.notify("notice", warning)
	}
	if r.flag("either") {
		return zookeeper.ResolveEither(r.ctx, properties)
	}
	return zookeeper.Resolve(r.ctx, properties)
}
