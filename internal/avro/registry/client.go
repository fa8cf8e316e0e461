// Package registry owns the schema registry: its client and cache, and the
// frames by which a payload names its schema.
//
// Whatever keeps a schema from being fetched is [hark.Unavailable], a 404 too:
// a lagging replica gives that answer, and so does Karapace for a missing permission.
//
// It may import the root package, config, schema, and internal/failure, feed, diagnose and frame.
package registry

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/avro/schema"
	"github.com/hark/hark/internal/diagnose"
)

const (
	requestTimeout = 10 * time.Second
	// latestMaxAge is how long a producer may miss a subject's new version.
	latestMaxAge = time.Minute
	// maxReferences ends a registry's answer that refers on and on.
	maxReferences = 1000
)

// A Client is safe for concurrent use, and needs no closing.
type Client struct {
	// One for each URL, because sr tries its next only after a failed
	// connection, and not after a replica's 500 or 404.
	replicas  []*sr.Client
	preferred atomic.Int64

	schemas cache[Ref, *schema.Schema]
	latest  cache[string, Version]
}

// A Version is a schema under a subject.
type Version struct {
	ID uint32
	*schema.Schema
}

var errNoURL = errors.New("reading or writing Avro needs a schema registry: set schema.registry.url")

// New returns a client for the registry that the properties name. It does not connect.
func New(properties config.Properties) (*Client, error) {
	settings, err := properties.Registry()
	if err != nil {
		return nil, err
	}
	if len(settings.URLs) == 0 && properties.Enabled() {
		return nil, errNoURL
	}
	c := &Client{}
	c.latest.maxAge = latestMaxAge
	for _, address := range settings.URLs {
		replica, err := sr.NewClient(sr.URLs(address), sr.HTTPClient(settings.Client), sr.UserAgent("hark"))
		if err != nil {
			return nil, err
		}
		c.replicas = append(c.replicas, replica)
	}
	return c, nil
}

// Schema returns the schema with that id or GUID.
func (c *Client) Schema(ctx context.Context, ref Ref) (*schema.Schema, error) {
	return c.schemas.get(ctx, ref, func(ctx context.Context) (*schema.Schema, error) {
		version, err := c.fetch(ctx, ref.path())
		return version.Schema, err
	})
}

// Latest returns a subject's latest version. Through an outage, it is the last one seen.
func (c *Client) Latest(ctx context.Context, subject string) (Version, error) {
	version, err := c.latest.get(ctx, subject, func(ctx context.Context) (Version, error) {
		return c.fetch(ctx, versionsPath(subject)+"/latest")
	})
	if err != nil {
		return version, fmt.Errorf("subject %q: %w", subject, err)
	}
	return version, nil
}

// Register adds a self-contained schema to a subject, unless it is there, and returns its id.
func (c *Client) Register(ctx context.Context, subject, text string) (int, error) {
	var id int
	err := c.ask(ctx, func(ctx context.Context, replica *sr.Client) (err error) {
		id, err = replica.RegisterSchema(ctx, subject, sr.Schema{Schema: text}, -1, -1)
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("registering a schema under %q: %w", subject, err)
	}
	c.latest.forget(subject)
	return id, nil
}

// Frame returns the payload for data, which is a value of v in Avro's binary encoding.
func (v Version) Frame(data []byte) []byte {
	if v.Root.Kind == schema.Bytes {
		_, length := binary.Varint(data)
		data = data[length:] // see Writer.unprefixed
	}
	return append(appendFrame(nil, v.ID), data...)
}

func versionsPath(subject string) string {
	return "/subjects/" + url.PathEscape(subject) + "/versions"
}

// answer leaves out all that Hark does not use. sr's own type refuses words that
// it does not know, and a newer registry would then look like an endless outage.
type answer struct {
	ID         uint32               `json:"id"`
	Schema     string               `json:"schema"`
	Type       string               `json:"schemaType"`
	References []sr.SchemaReference `json:"references"`
}

func (c *Client) get(ctx context.Context, path string) (a answer, err error) {
	err = c.ask(ctx, func(ctx context.Context, replica *sr.Client) error {
		a = answer{}
		if err := replica.Do(ctx, http.MethodGet, path, nil, &a); err != nil || a.Schema != "" {
			return err
		}
		return errors.New("the answer holds no schema; check that schema.registry.url is a registry's")
	})
	return a, err
}

// fetch gets a schema and all that it refers to.
func (c *Client) fetch(ctx context.Context, path string) (Version, error) {
	root, err := c.get(ctx, path)
	if err != nil {
		return Version{}, err
	}
	switch root.Type {
	case "", "AVRO":
	case "JSON":
		return Version{}, errors.New("it is a JSON Schema, not Avro; set the format to json")
	case "PROTOBUF":
		return Version{}, errors.New("it is a Protobuf schema, which is not supported; set the format to bytes")
	default:
		return Version{}, fmt.Errorf("it is a schema of type %q, not Avro", root.Type)
	}

	sources := []schema.Source{{Name: "the registry's schema", Text: []byte(root.Schema)}}
	seen := map[string]bool{}
	// Depth first, so that between two versions of a type the one wins that Confluent's client takes.
	for pending := root.References; len(pending) > 0; {
		next := pending[0]
		pending = pending[1:]
		path := versionsPath(next.Subject) + "/" + strconv.Itoa(next.Version)
		if seen[path] {
			continue
		}
		if seen[path] = true; len(seen) > maxReferences {
			return Version{}, fmt.Errorf("it refers to more than %d schemas, which is the limit", maxReferences)
		}
		// Old records may need a version that has since been deleted.
		referred, err := c.get(sr.WithParams(ctx, sr.ShowDeleted), path)
		if err != nil {
			return Version{}, fmt.Errorf("its reference to subject %q: %w", next.Subject, err)
		}
		sources = append(sources, schema.Source{Name: path, Text: []byte(referred.Schema)})
		pending = append(referred.References, pending...)
	}
	s, err := schema.Registered(sources)
	return Version{root.ID, s}, err
}

// ask tries each replica, starting with the one that last answered.
func (c *Client) ask(ctx context.Context, request func(context.Context, *sr.Client) error) error {
	err := errNoURL
	first := int(c.preferred.Load())
	for i := range c.replicas {
		at := (first + i) % len(c.replicas)
		attempt, cancel := context.WithTimeout(ctx, requestTimeout)
		err = request(attempt, c.replicas[at])
		cancel()
		if err == nil {
			c.preferred.Store(int64(at))
			return nil
		}
		if response, ok := errors.AsType[*sr.ResponseError](err); ok {
			if err = explain(response); response.Method == http.MethodPost && isVerdict(response.StatusCode) {
				return err
			}
		} else if cause := diagnose.Cause(err); cause != "" {
			err = fmt.Errorf("%w; %s", err, cause)
		}
	}
	return hark.Unavailable(err, 0)
}

// isVerdict reports whether the registry has judged a schema incompatible or invalid.
func isVerdict(status int) bool {
	return status == http.StatusConflict || status == http.StatusUnprocessableEntity
}

// explain leaves out a body that is not the registry's own: a proxy's error page
// may be long, or echo the request's credentials.
func explain(response *sr.ResponseError) error {
	text := fmt.Sprintf("%s answered %d %s", response.URL, response.StatusCode, http.StatusText(response.StatusCode))
	if response.ErrorCode != 0 {
		text += fmt.Sprintf(" (%.300q)", response.Message)
	}
	switch response.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		text += "; check the registry's credentials, such as basic.auth.user.info"
	case http.StatusNotFound:
		text += "; check that this is the producer's registry, that it has the schema, and that these credentials may read it"
	}
	return errors.New(text)
}
