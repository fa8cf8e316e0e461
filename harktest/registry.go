package harktest

import (
	"fmt"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/avro/schema"
)

// Registry is a schema registry inside this process, on a free loopback port. It
// keeps schemas in memory, and accepts a new version without checking compatibility.
type Registry struct {
	fake   *srfake.Registry
	server *http.Server
	url    string
}

// NewRegistry starts a registry that ends with the test.
func NewRegistry(t testing.TB) *Registry {
	t.Helper()
	r, err := StartRegistry()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

// StartRegistry starts a registry outside a test. The caller closes it.
func StartRegistry() (*Registry, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("starting the embedded schema registry: %w", err)
	}
	fake := srfake.NewRegistry()
	server := &http.Server{Handler: fake.Handler(), ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // it returns only when closed
	return &Registry{fake: fake, server: server, url: "http://" + listener.Addr().String()}, nil
}

// URL returns the value for schema.registry.url.
func (r *Registry) URL() string { return r.url }

// Properties returns client properties that name this registry and nothing else.
func (r *Registry) Properties() config.Properties {
	properties, err := config.NewProperties(map[string]string{"schema.registry.url": r.url})
	if err != nil {
		panic(err) // the URL is our own
	}
	return properties
}

// Register adds an Avro schema to a subject, unless it is there, and returns its id.
func (r *Registry) Register(subject, schemaJSON string) (id int, err error) {
	if _, err := schema.Parse(schemaJSON); err != nil {
		return 0, fmt.Errorf("registering under %q: not a valid Avro schema: %w", subject, err)
	}
	if id, _, err = r.fake.RegisterSchema(subject, sr.Schema{Schema: schemaJSON}); err != nil {
		return 0, fmt.Errorf("registering under %q: %w", subject, err)
	}
	return id, nil
}

// RegisterFolder makes each .avsc file under dir the latest version of the subject
// that it is named after: orders-value.avsc of orders-value. The files may use
// each other's types. If one is invalid, none is registered.
func (r *Registry) RegisterFolder(dir string) error {
	files, err := schema.ReadFiles(dir)
	if err != nil {
		return err
	}
	paths := map[string]string{}
	for _, file := range files {
		if other, taken := paths[file.Stem()]; taken {
			return fmt.Errorf("%s and %s both name the subject %q; rename one", other, file.Path, file.Stem())
		}
		paths[file.Stem()] = file.Path
	}
	for _, file := range files {
		if err := r.makeLatest(file.Stem(), file.Text); err != nil {
			return fmt.Errorf("%s: %w", file.Path, err)
		}
	}
	return nil
}

// makeLatest differs from registering when an edit is undone: a registry answers
// with the old version, and producers would go on using the newer one.
func (r *Registry) makeLatest(subject, text string) error {
	s := sr.Schema{Schema: text}
	id, version, err := r.fake.RegisterSchema(subject, s)
	if err != nil {
		return err
	}
	latest, _ := r.fake.GetSchema(subject, version)
	for next, ok := latest, true; ok; next, ok = r.fake.GetSchema(subject, latest.Version+1) {
		latest = next
	}
	if latest.ID != id {
		r.fake.SeedSchema(subject, latest.Version+1, id, s)
	}
	return nil
}

// Fake returns the registry's implementation, to seed references or inject faults.
func (r *Registry) Fake() *srfake.Registry { return r.fake }

// Close stops the registry.
func (r *Registry) Close() { r.server.Close() }
