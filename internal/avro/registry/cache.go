package registry

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/failure"
	"github.com/hark/hark/internal/feed"
)

const (
	// capacity is the default of Confluent's client too.
	capacity = 1000
	// outageMemory keeps a backlog of waiting records from asking once each.
	outageMemory = 250 * time.Millisecond
)

// A cache holds a bounded number of values, and loads each once at a time.
type cache[K comparable, V any] struct {
	// maxAge is 0 for values that never change.
	maxAge time.Duration

	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	loaded  chan struct{} // closed once the fields below are set
	value   V
	err     error
	expires time.Time // zero for never
}

func (e *entry[V]) done() bool {
	select {
	case <-e.loaded:
		return true
	default:
		return false
	}
}

// get returns the value for key. Many callers may wait for one load, so it
// outlives the context of the one that started it, and must bound its own time.
func (c *cache[K, V]) get(ctx context.Context, key K, load func(context.Context) (V, error)) (V, error) {
	c.mu.Lock()
	e := c.entries[key]
	if e == nil || e.done() && !e.expires.IsZero() && time.Now().After(e.expires) {
		stale := e
		e = &entry[V]{loaded: make(chan struct{})}
		c.put(key, e)
		go c.fill(context.WithoutCancel(ctx), e, stale, load)
	}
	c.mu.Unlock()

	if !e.done() {
		feed.Excuse(ctx)
		select {
		case <-e.loaded:
		case <-ctx.Done():
			var zero V
			return zero, hark.Unavailable(errors.Join(errNoAnswer, context.Cause(ctx)), 0)
		}
	}
	return e.value, e.err
}

var errNoAnswer = errors.New("the schema registry has not answered yet")

func (c *cache[K, V]) fill(ctx context.Context, e, stale *entry[V], load func(context.Context) (V, error)) {
	defer close(e.loaded)
	e.value, e.err = load(ctx)
	kind, _ := failure.Classify(e.err)
	switch {
	case kind == failure.Unavailable && stale != nil && stale.err == nil:
		e.value, e.err, e.expires = stale.value, nil, time.Now().Add(c.maxAge)
	case kind == failure.Unavailable:
		e.expires = time.Now().Add(outageMemory)
	case c.maxAge > 0:
		e.expires = time.Now().Add(c.maxAge)
	}
}

// put evicts at random: unlike the least recently used, that does not miss every
// time when a topic cycles through more schemas than fit.
func (c *cache[K, V]) put(key K, e *entry[V]) {
	if c.entries == nil {
		c.entries = map[K]*entry[V]{}
	}
	delete(c.entries, key)
	for victim, v := range c.entries {
		if len(c.entries) < capacity {
			break
		}
		if v.done() {
			delete(c.entries, victim)
		}
	}
	c.entries[key] = e
}

func (c *cache[K, V]) forget(key K) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.entries, key)
}
