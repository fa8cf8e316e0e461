package platform

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
)

// A dynamicKey tells one StartListening from another. It leaves the handler and
// most hark.* keys out, because StopListening need not know them.
type dynamicKey struct{ topic, properties, group string }

// StartListening gives each record of a topic to the script at a registry path.
// It returns once the listener is registered, and does not wait for Kafka.
//
// The configuration is a JSON object of client properties, which override the
// folder's. It may be empty, and may hold listener keys as "hark.concurrency"
// and so on. Concurrency defaults to 1, and the group to the handler's path.
//
// Repeating a start is harmless. Another handler, or other listener keys, for the
// same topic and configuration is a [ConfigError].
//
// The timeout is Dirigible's bound on one poll. Hark's polls end as soon as there
// is a record or a stop, so any value has the same effect.
func (a *App) StartListening(ctx context.Context, destination, handler string, _ time.Duration, configurationJSON string) error {
	l, key, err := a.describe(destination, configurationJSON)
	if err != nil {
		return err
	}
	if l.Target = handler; isURL(handler) {
		return ConfigError{errors.New("the handler must be a registry path; a URL can be a handler only in " + ConfigFile)}
	}
	if err := a.folder.complete(&l, handler); err != nil {
		return ConfigError{err}
	}

	a.mu.Lock()
	if known := a.dynamic[key]; known != nil {
		a.mu.Unlock()
		return a.repeat(ctx, known, l)
	}
	name := strings.TrimPrefix(l.Group, "/") + "/" + destination
	l.Name = name
	for n := 2; a.running[l.Name] != nil; n++ {
		l.Name = name + "#" + strconv.Itoa(n)
	}
	r := a.reserve(l)
	r.key, a.dynamic[key] = key, r
	a.mu.Unlock()

	if err := a.launch(ctx, r); err != nil {
		return ConfigError{err}
	}
	return nil
}

// repeat answers a start of what is running already.
func (a *App) repeat(ctx context.Context, known *running, l ListenerConfig) error {
	topic := l.Topics[0]
	if known.file != l.file {
		return ConfigError{fmt.Errorf("topic %q has the handler %s with this configuration; stop that one first, or set another group.id",
			topic, known.Target)}
	}
	l.Name, l.Target, l.Group, l.Kafka = known.Name, known.Target, known.Group, known.Kafka
	if !sameSettings(known.ListenerConfig, l) {
		return ConfigError{fmt.Errorf("topic %q has this handler and configuration, but with other hark.* keys; stop it first", topic)}
	}
	// A script's top level does not wait, as the first start may be waiting for it.
	if ctx.Value(opening{}) == nil {
		select {
		case <-known.ready:
			if known.err != nil {
				return ConfigError{known.err}
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	a.options.Logger.Info("already listening", "listener", known.Name, "topic", topic)
	return nil
}

// StopListening ends what [App.StartListening] began with an equal configuration.
// It returns once the listener has drained, committed and released its partitions,
// or at once when it is called by that listener's own handler, with its context.
// Stopping what is not running is harmless.
func (a *App) StopListening(ctx context.Context, destination, configurationJSON string) error {
	_, key, err := a.describe(destination, configurationJSON)
	if err != nil {
		return err
	}
	a.mu.Lock()
	r := a.dynamic[key]
	wait, err := a.beginStop(r)
	a.mu.Unlock()
	if r == nil {
		a.options.Logger.Info("nothing to stop: no listener was started for this topic with this configuration", "topic", destination)
	}
	if wait != nil {
		err = wait(ctx)
	}
	return err
}

// describe returns the listener that a topic and a configuration stand for, less its handler.
func (a *App) describe(topic, configurationJSON string) (ListenerConfig, dynamicKey, error) {
	c, err := a.configuration(configurationJSON)
	if err != nil {
		return ListenerConfig{}, dynamicKey{}, err
	}
	l := ListenerConfig{Topics: []string{topic}, Concurrency: 1, Kafka: c.overrides}
	if err := l.set(c.keys); err != nil {
		return l, dynamicKey{}, ConfigError{err}
	}
	if fixed := l.written("topic", "topics", "pattern", "handler"); len(fixed) > 0 {
		return l, dynamicKey{}, ConfigError{l.errorf([]string{fixed[0].Name}, "the call's arguments say this; remove the key")}
	}
	return l, dynamicKey{topic, c.identity, l.Group}, nil
}

// Send sends one record through the producer for a configuration, and returns
// once it is acknowledged. A nil key is no key, and a nil value is a tombstone.
func (a *App) Send(ctx context.Context, topic string, key, value []byte, configurationJSON string) error {
	m := hark.Message{Topic: topic, Key: key, Value: value}
	producer, err := a.producerFor(ctx, configurationJSON, m)
	if producer == nil {
		return err
	}
	return producer.Send(ctx, m)
}

// producerFor returns nil and no error for a message that [Options.OnSend] took.
func (a *App) producerFor(ctx context.Context, configurationJSON string, m hark.Message) (*hark.Producer, error) {
	c, err := a.configuration(configurationJSON)
	if err != nil || a.options.OnSend != nil && a.options.OnSend(ctx, m) {
		return nil, err
	}
	producer, err := a.runtime.Producer(c.overrides)
	if err != nil {
		return nil, ConfigError{err}
	}
	return producer, nil
}

// CloseProducer flushes and closes the producer for a configuration. Listeners go
// on, and a later send opens a new producer.
func (a *App) CloseProducer(ctx context.Context, configurationJSON string) error {
	c, err := a.configuration(configurationJSON)
	if err != nil {
		return err
	}
	return a.runtime.CloseProducer(ctx, c.overrides)
}

// A configuration is a JSON configuration, read.
type configuration struct {
	overrides config.Properties
	identity  string         // of the folder's properties with the overrides
	keys      []config.Entry // the hark.* keys
}

// A configCache spares each send from reading its configuration again.
type configCache struct {
	mu     sync.Mutex
	byText map[string]configuration
}

// maxCachedConfigs bounds the cache against a script that builds a new text for each send.
const maxCachedConfigs = 256

func (a *App) configuration(text string) (configuration, error) {
	cache := &a.configs
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if c, ok := cache.byText[text]; ok {
		return c, nil
	}
	entries, err := config.JSONEntries("configuration", []byte(text))
	if err != nil {
		return configuration{}, ConfigError{err}
	}
	keys, properties := splitEntries(entries, "hark.")
	overrides, err := config.FromEntries(properties...)
	if err != nil {
		return configuration{}, ConfigError{err}
	}
	overrides = a.folder.options.confine(overrides)
	if cache.byText == nil || len(cache.byText) == maxCachedConfigs {
		cache.byText = map[string]configuration{}
	}
	cache.byText[text] = configuration{overrides, a.folder.Config.Kafka.With(overrides).Identity(), keys}
	return cache.byText[text], nil
}
