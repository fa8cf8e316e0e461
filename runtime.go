package hark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/feed"
	"github.com/hark/hark/internal/producer"
	"github.com/hark/hark/internal/tracing"
)

// The defaults of a [config.Config].
const (
	defaultMemory         = 128 << 20
	defaultGrace          = 25 * time.Second
	defaultCommitInterval = 100 * time.Millisecond
)

// Run runs listeners until ctx ends, and then drains them, commits and leaves their
// groups. It returns an error at once if a listener is not valid, and at the end if
// the last commit failed. Trouble in between is logged and waited out.
func Run(ctx context.Context, cfg *config.Config, listeners ...Listener) error {
	rt := NewRuntime(cfg, Options{})
	if err := rt.Start(listeners...); err != nil {
		return errors.Join(err, rt.Close())
	}
	<-ctx.Done()
	return rt.Shutdown(context.WithoutCancel(ctx))
}

// Options holds what a [Runtime] takes from the program around it.
type Options struct {
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
	// Gate, if set, keeps every listener from connecting until it is closed.
	// Close it when the application is ready for records.
	Gate <-chan struct{}
	// TracerProvider gives calls and sends spans, which continue a record's
	// traceparent header. The default is OpenTelemetry's global provider, if one
	// is set when the runtime is made. Otherwise tracing is off.
	TracerProvider trace.TracerProvider
}

// A Runtime runs listeners in the background, under one memory budget. Those with
// equal properties and group share one group member. It is safe for concurrent
// use, from handlers too.
type Runtime struct {
	config  config.Config
	options Options
	memory  *feed.Memory
	tracer  *tracing.Tracer // nil when tracing is off

	clients   producer.Pool
	producers sync.Map // the identity of the overrides to their *Producer

	// patience ends when a shutdown is cut short.
	patience context.Context
	hurry    context.CancelFunc
	shutdown func() error

	mu        sync.Mutex
	listeners []*listening // in the order of their start
	members   map[memberKey]*sharedMember
	letters   letterTopics
	warned    map[string]bool
	closed    bool
}

// NewRuntime returns a runtime with no listeners. It connects to nothing.
func NewRuntime(cfg *config.Config, options Options) *Runtime {
	rt := &Runtime{config: *cfg, options: options, members: map[memberKey]*sharedMember{}, warned: map[string]bool{}}
	rt.options.Logger = cmp.Or(options.Logger, slog.Default())
	rt.config.Grace = cmp.Or(max(cfg.Grace, 0), defaultGrace)
	rt.config.CommitInterval = cmp.Or(max(cfg.CommitInterval, 0), defaultCommitInterval)
	rt.memory = feed.NewMemory(cmp.Or(max(cfg.Memory, 0), defaultMemory))
	rt.tracer = tracing.New(options.TracerProvider)
	rt.patience, rt.hurry = context.WithCancel(context.Background())
	rt.shutdown = sync.OnceValue(rt.stopAll)
	return rt
}

// Start starts listeners without waiting for Kafka. An error is a fault in their
// configuration, and then none of them is started.
func (rt *Runtime) Start(listeners ...Listener) error {
	started := make([]*listening, len(listeners))
	for i, l := range listeners {
		var err error
		if started[i], err = rt.prepare(l); err != nil {
			return err
		}
	}
	warnings, err := rt.register(started)
	for _, warning := range warnings {
		rt.options.Logger.Warn(warning)
	}
	return err
}

// register starts listeners that fit with the others, and returns the warnings about
// their properties that have not been given yet.
func (rt *Runtime) register(started []*listening) (warnings []string, err error) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if rt.closed {
		return nil, producer.ErrClosed
	}
	letters := rt.letters.with(started)
	for i, l := range started {
		for _, other := range slices.Concat(rt.listeners, started[:i]) {
			clash := l.clash(other, letters)
			switch {
			case clash == nil:
			case other.stopping():
				l.awaits = append(l.awaits, other.done)
			default:
				return nil, fmt.Errorf("listener %q: %w", l.Name, clash)
			}
		}
	}
	rt.listeners, rt.letters = append(rt.listeners, started...), letters
	for _, l := range started {
		go rt.live(l)
		for _, warning := range l.Kafka.Warnings() {
			if !rt.warned[warning] {
				rt.warned[warning], warnings = true, append(warnings, warning)
			}
		}
	}
	return warnings, nil
}

// Stop stops a listener, and waits until it has drained, committed and given its
// partitions up. If ctx ends first, the stop goes on in the background.
//
// A handler may stop any listener, its own too: given a handler's context, Stop
// returns nil as soon as that handler's listener is stopping.
func (rt *Runtime) Stop(ctx context.Context, name string) error {
	wait, err := rt.BeginStop(name)
	if err != nil {
		return err
	}
	return wait(ctx)
}

// BeginStop is the first half of [Runtime.Stop], and never blocks. The second half,
// wait, may be called any number of times.
func (rt *Runtime) BeginStop(name string) (wait func(context.Context) error, err error) {
	l, err := rt.find(name)
	if err != nil {
		return nil, err
	}
	rt.mu.Lock()
	l.stop()
	rt.mu.Unlock()
	l.feed.SetPaused(true) // so that a handler that stops its own listener gets no other record
	return func(ctx context.Context) error { return rt.awaitStop(ctx, l) }, nil
}

func (rt *Runtime) awaitStop(ctx context.Context, l *listening) error {
	var callerStops <-chan struct{}
	caller := feed.Caller(ctx)
	rt.mu.Lock()
	if i := slices.IndexFunc(rt.listeners, func(l *listening) bool { return l.feed == caller }); i >= 0 {
		callerStops = rt.listeners[i].stopped
	}
	rt.mu.Unlock()
	select {
	case <-l.done:
		return l.err
	case <-callerStops:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// find returns the latest listener of a name.
func (rt *Runtime) find(name string) (*listening, error) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	for _, l := range slices.Backward(rt.listeners) {
		if l.Name == name {
			return l, nil
		}
	}
	return nil, fmt.Errorf("there is no listener %q", name)
}

// Close is [Runtime.Shutdown] with the whole grace period.
func (rt *Runtime) Close() error { return rt.Shutdown(context.Background()) }

// Shutdown stops all listeners and producers, within the grace period. If ctx ends
// first, calls in progress are abandoned and the last commit gets one more second.
// It may be repeated. An error means that some finished records will run again, or
// that some sends were not acknowledged.
func (rt *Runtime) Shutdown(ctx context.Context) error {
	defer context.AfterFunc(ctx, rt.hurry)()
	return rt.shutdown()
}

func (rt *Runtime) stopAll() (err error) {
	defer rt.hurry()
	grace, cancel := context.WithTimeout(rt.patience, rt.config.Grace)
	defer cancel()

	rt.mu.Lock()
	rt.closed = true
	listeners := slices.Clone(rt.listeners)
	for _, l := range listeners {
		l.stop()
	}
	rt.mu.Unlock()
	for _, l := range listeners {
		if <-l.done; !errors.Is(err, l.err) {
			err = errors.Join(err, l.err)
		}
	}
	return errors.Join(err, rt.clients.Close(grace))
}
