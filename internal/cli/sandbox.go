package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hark/hark/harktest"
	"github.com/hark/hark/internal/format"
	"github.com/hark/hark/internal/sample"
	"github.com/hark/hark/platform"
)

// schemasDir is the directory of an app folder that fills the embedded registry.
const schemasDir = "schemas"

// A sandbox is what dev and test share: a registry with the folder's schemas, and
// the formats that its samples are written in.
type sandbox struct {
	*harktest.Registry
	dir string
}

func openSandbox(dir string) (*sandbox, error) {
	registry, err := harktest.StartRegistry()
	if err != nil {
		return nil, err
	}
	s := &sandbox{registry, dir}
	if err := s.registerSchemas(); err != nil {
		s.Close()
		return nil, badUsage(err)
	}
	return s, nil
}

func (s *sandbox) registerSchemas() error {
	dir := filepath.Join(s.dir, schemasDir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil //nolint:nilerr // a folder need not have schemas
	}
	return s.RegisterFolder(dir)
}

// formats returns the formats that a topic's records are stored in: those that
// its listeners read, else Avro where there is a schema. Text and bytes are nil.
func (s *sandbox) formats(topic string, listeners []platform.ListenerConfig) (records format.Record, err error) {
	var key, value string
	structured := func(name string) string {
		if name == "string" || name == "bytes" {
			return ""
		}
		return name
	}
	for _, l := range listeners {
		if l.Reads(topic) {
			key, value = cmp.Or(key, structured(l.Key)), cmp.Or(value, structured(l.Value))
		}
	}
	var keyErr, valueErr error
	records.Key, keyErr = s.format(key, topic+"-key")
	records.Value, valueErr = s.format(value, topic+"-value")
	return records, cmp.Or(keyErr, valueErr)
}

func (s *sandbox) format(name, subject string) (format.Format, error) {
	_, registered := s.Fake().GetSchema(subject, 1)
	switch {
	case name == "avro" && !registered:
		return nil, fmt.Errorf("there is no schema for these Avro records; put one in %s", filepath.Join(s.dir, schemasDir, subject+".avsc"))
	case name == "" && !registered:
		return nil, nil
	}
	// A new one each time, since a format remembers the schema that was the latest.
	return format.Named(cmp.Or(name, "avro"), func() (format.Format, error) { return format.NewAvro(s.Properties()) })
}

func (s *sandbox) read(ctx context.Context, file sample.File, listeners []platform.ListenerConfig) ([]sample.Sample, error) {
	formats, err := s.formats(file.Topic, listeners)
	if err != nil {
		return nil, badUsage(fmt.Errorf("%s: %w", file.Path, err))
	}
	samples, err := file.Read(ctx, formats)
	return samples, badUsage(err)
}
