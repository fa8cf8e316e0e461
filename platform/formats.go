package platform

import (
	"sync"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/format"
)

// formats keeps Avro formats, so that listeners and sends share the schemas they have fetched.
type formats struct {
	mu   sync.Mutex
	avro map[string]*format.Avro // by the properties' identity
}

// of returns the formats of a listener's keys and values.
func (c *formats) of(f *Folder, l *ListenerConfig) (records format.Record, err error) {
	properties := f.Config.Kafka.With(l.Kafka)
	if records.Key, err = c.named(l.Key, properties); err != nil {
		return records, l.errorf([]string{"key"}, "%w", err)
	}
	if records.Value, err = c.named(l.Value, properties); err != nil {
		return records, l.errorf([]string{"value"}, "%w", err)
	}
	if avro, ok := records.Value.(*format.Avro); ok && l.readerFile != "" {
		if records.Value, err = avro.WithReader(l.readerFile); err != nil {
			return records, l.errorf([]string{"reader-schema"}, "%w", err)
		}
	}
	return records, nil
}

func (c *formats) named(name string, properties config.Properties) (format.Format, error) {
	return format.Named(name, func() (format.Format, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if known, ok := c.avro[properties.Identity()]; ok {
			return known, nil
		}
		made, err := format.NewAvro(properties)
		if err != nil {
			return nil, err
		}
		if c.avro == nil {
			c.avro = map[string]*format.Avro{}
		}
		c.avro[properties.Identity()] = made
		return made, nil
	})
}

// forget makes the next send look its subject's latest schema up again.
func (c *formats) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.avro)
}
