package platform

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/format"
	"github.com/hark/hark/script"
)

// Handler returns the handler for a script or a URL, to use in a listener of the
// caller's own. Of l it reads the target and the fields that follow it. The
// handler's sends go through the app, and it works until [App.Shutdown].
func (a *App) Handler(ctx context.Context, l ListenerConfig) (hark.Handler, error) {
	if err := a.folder.locate(&l); err != nil {
		return hark.Handler{}, err
	}
	o, err := a.open(ctx, l)
	return o.handler, err
}

// opening marks the context of a script's top level.
type opening struct{}

// open makes a listener's handler. That runs a script's top level.
func (a *App) open(ctx context.Context, l ListenerConfig) (opened, error) {
	if l.Disabled {
		return opened{handler: neverCalled}, nil
	}
	if prepare := a.options.BeforeListen; prepare != nil {
		if err := prepare(ctx, a.folder.Config.Kafka.With(l.Kafka), l); err != nil {
			return opened{}, err
		}
	}
	records, err := a.formats.of(a.folder, &l)
	if err != nil {
		return opened{}, err
	}
	if isURL(l.Target) {
		return opened{handler: httpHandler(l, records, a.options.Transport), records: records}, nil
	}
	if l.program == nil {
		if err := a.folder.compile(&l); err != nil {
			return opened{}, err
		}
	}
	s, err := script.Open(context.WithValue(ctx, opening{}, true), l.program, a.scriptOptions(&host{App: a}))
	if err != nil {
		return opened{}, err
	}
	if (l.BatchSize > 0 || l.BatchWait > 0) && !s.Batch() {
		s.Close()
		return opened{}, l.errorf([]string{"batch.size", "batch.wait"}, "%s does not export onBatch; export it, or remove this key", l.Target)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.scripts[s] = true
	input := script.Input{Key: records.Key, Value: records.Value, BareMessage: l.BareMessage}
	return opened{handler: s.Handler(input), records: records, script: s}, nil
}

// closeScript takes nil for a handler that is no script. The caller holds the lock.
func (a *App) closeScript(s *script.Script) {
	if a.scripts[s] {
		delete(a.scripts, s)
		s.Close()
	}
}

func (a *App) scriptOptions(h *host) script.Options {
	o := a.options
	return script.Options{Host: h, Stdout: o.Stdout, Stderr: o.Stderr, Logger: o.Logger, Env: o.Environ, Transport: o.Transport}
}

// A host is the app as scripts see it.
type host struct {
	*App
	// refused remembers a [ConfigError], which loses its type on the way through a script.
	refused atomic.Bool
}

func (h *host) StartListening(ctx context.Context, topic, handler string, timeout time.Duration, configJSON string) error {
	err := h.App.StartListening(ctx, topic, handler, timeout, configJSON)
	if _, ok := errors.AsType[ConfigError](err); ok {
		h.refused.Store(true)
	}
	return err
}

func (h *host) Enqueue(ctx context.Context, configJSON string, m hark.Message, done func(error)) {
	producer, err := h.producerFor(ctx, configJSON, m)
	if producer == nil {
		done(err)
		return
	}
	producer.Enqueue(ctx, m, done)
}

func (h *host) Format(name string) (format.Format, error) {
	return h.formats.named(name, h.folder.Config.Kafka)
}

func (h *host) Configuration(key string) (string, bool) {
	value, ok := h.folder.configurations[key]
	return value, ok
}
