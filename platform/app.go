package platform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/hark/hark"
	"github.com/hark/hark/config"
	"github.com/hark/hark/internal/format"
	"github.com/hark/hark/script"
)

// Options holds what an [App] takes from the program around it. The zero value is ready to use.
type Options struct {
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
	// Stdout and Stderr get what scripts print. The defaults are those of the process.
	Stdout, Stderr io.Writer
	// Environ is scripts' environment. The default, for nil, is [os.Environ].
	Environ []string
	// Gate is as in [hark.Options].
	Gate <-chan struct{}
	// Transport carries the requests of scripts and HTTP handlers. The default is [script.NewTransport].
	Transport http.RoundTripper

	// BeforeListen, if set, gets each listener with all of its client properties,
	// before its handler is opened. An error keeps the listener from starting.
	BeforeListen func(context.Context, config.Properties, ListenerConfig) error
	// OnListen, if set, is called before each listener starts. It must not call the app.
	OnListen func(ListenerConfig)
	// OnSend, if set, is called before each send, on the sender's goroutine. If it
	// takes the message, the message counts as acknowledged and Kafka never gets it.
	OnSend func(context.Context, hark.Message) (taken bool)
}

// An App runs a folder. It is safe for concurrent use, from handlers too.
type App struct {
	// folder is the one that the app was made with. A reload changes its listeners only.
	folder  *Folder
	options Options
	runtime *hark.Runtime
	formats formats
	configs configCache

	reloading sync.Mutex
	draining  sync.WaitGroup // listeners whose scripts are closed once they have stopped

	mu       sync.Mutex
	declared []ListenerConfig    // the folder's listeners, as of the last reload
	running  map[string]*running // by name
	dynamic  map[dynamicKey]*running
	scripts  map[*script.Script]bool // all that are open
	closed   bool
}

// A running is a listener from the moment its name is taken until it is asked to stop.
type running struct {
	ListenerConfig
	key dynamicKey // zero unless StartListening made it

	ready chan struct{} // closed once it has started, or failed to
	// These are set under the app's lock, before ready is closed.
	started bool
	opened  opened
	err     error
}

// opened is a handler, with the script behind it if there is one.
type opened struct {
	handler hark.Handler
	records format.Record
	script  *script.Script
}

var errClosed = errors.New("the app is shutting down")

// A ConfigError is a fault in a folder or in a call's arguments. Trying again will not help.
type ConfigError struct{ Err error }

func (e ConfigError) Error() string { return e.Err.Error() }
func (e ConfigError) Unwrap() error { return e.Err }

// defaults are the weakest client properties. Scripts and HTTP handlers are too slow
// to gain from the large responses that suit Go, which would double the heap.
var defaults, _ = config.NewProperties(map[string]string{"fetch.max.bytes": "1572864"})

// New returns an app that has started nothing yet.
func New(folder *Folder, o Options) *App {
	o.Logger = cmp.Or(o.Logger, slog.Default())
	if o.Environ == nil {
		o.Environ = os.Environ()
	}
	if o.Transport == nil {
		o.Transport = script.NewTransport()
	}
	settings := *folder.Config
	settings.Kafka = defaults.With(settings.Kafka)
	return &App{
		folder: folder, options: o, declared: folder.Listeners,
		runtime: hark.NewRuntime(&settings, hark.Options{Logger: o.Logger, Gate: o.Gate}),
		running: map[string]*running{}, dynamic: map[dynamicKey]*running{}, scripts: map[*script.Script]bool{},
	}
}

// Runtime returns the runtime that the app's listeners and sends go through.
func (a *App) Runtime() *hark.Runtime { return a.runtime }

// Start starts the folder's listeners, without waiting for Kafka, and then runs
// its startup scripts in order. Call it once, and call [App.Shutdown] after an error too.
func (a *App) Start(ctx context.Context) error {
	var all []*running
	a.mu.Lock()
	for _, l := range a.folder.Listeners {
		all = append(all, a.reserve(l))
	}
	a.mu.Unlock()
	if err := a.launch(ctx, all...); err != nil {
		return ConfigError{err}
	}
	if !a.folder.Config.Kafka.Enabled() {
		return nil
	}
	for _, program := range a.folder.startup {
		host := &host{App: a}
		err := script.Run(ctx, program, a.scriptOptions(host))
		if err == nil {
			continue
		}
		if err = fmt.Errorf("running a startup script: %w", err); host.refused.Load() {
			return ConfigError{err}
		}
		return err
	}
	return nil
}

// reserve takes a listener's name. The caller holds the lock, and then calls launch.
func (a *App) reserve(l ListenerConfig) *running {
	r := &running{ListenerConfig: l, ready: make(chan struct{})}
	a.running[l.Name] = r
	return r
}

// forget gives a listener's name up. The caller holds the lock.
func (a *App) forget(r *running) {
	if a.running[r.Name] == r {
		delete(a.running, r.Name)
		delete(a.dynamic, r.key)
	}
}

// launch opens the handlers of reserved listeners and starts all or none. It holds
// no lock while a script's top level runs, since that may start and stop listeners.
func (a *App) launch(ctx context.Context, all ...*running) (err error) {
	handlers := make([]opened, len(all))
	for i, r := range all {
		if handlers[i], err = a.open(ctx, r.ListenerConfig); err != nil {
			break
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.settle(all, handlers, err)
}

// settle starts reserved listeners, unless opening them gave err. The caller holds the lock.
func (a *App) settle(all []*running, handlers []opened, err error) error {
	if err == nil {
		err = a.register(all, handlers)
	}
	for i, r := range all {
		if r.err = err; !r.started {
			a.forget(r)
			a.closeScript(handlers[i].script)
		}
		close(r.ready)
	}
	return err
}

// register hands the runtime those listeners that nobody has stopped in the meantime.
func (a *App) register(all []*running, handlers []opened) error {
	if a.closed {
		return errClosed
	}
	var listeners []hark.Listener
	for i, r := range all {
		if a.running[r.Name] == r {
			if a.options.OnListen != nil && !r.Disabled {
				a.options.OnListen(r.ListenerConfig)
			}
			l := r.Listener
			l.Handler = handlers[i].handler
			listeners = append(listeners, l)
		}
	}
	if err := a.runtime.Start(listeners...); err != nil {
		return err
	}
	for i, r := range all {
		r.started, r.opened = a.running[r.Name] == r, handlers[i]
	}
	return nil
}

// beginStop returns a nil wait if nothing has to drain. The caller holds the lock.
func (a *App) beginStop(r *running) (wait func(context.Context) error, err error) {
	if r == nil {
		return nil, nil
	}
	a.forget(r)
	if !r.started || a.closed {
		return nil, nil
	}
	if wait, err = a.runtime.BeginStop(r.Name); err != nil {
		a.closeScript(r.opened.script)
		return nil, err
	}
	// The caller's own wait can end early, while calls still use the script.
	a.draining.Go(func() {
		_ = wait(context.Background())
		a.mu.Lock()
		defer a.mu.Unlock()
		a.closeScript(r.opened.script)
	})
	return wait, nil
}

// Listeners returns the listeners that are running, by name, with their handlers.
func (a *App) Listeners() []ListenerConfig {
	a.mu.Lock()
	defer a.mu.Unlock()
	var listeners []ListenerConfig
	for r := range maps.Values(a.running) {
		if r.started {
			l := r.ListenerConfig
			l.Handler = r.opened.handler
			l.Batch = l.Batch || r.opened.script != nil && r.opened.script.Batch()
			listeners = append(listeners, l)
		}
	}
	slices.SortFunc(listeners, func(a, b ListenerConfig) int { return strings.Compare(a.Name, b.Name) })
	return listeners
}

// Sources returns the absolute paths of the files that the running scripts were built from.
func (a *App) Sources() (files []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for s := range a.scripts {
		files = append(files, s.Files()...)
	}
	return files
}

// Formats returns the formats of a running listener's keys and values.
func (a *App) Formats(name string) (records format.Record, ok bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if r := a.running[name]; r != nil && r.started {
		return r.opened.records, true
	}
	return records, false
}

// Shutdown drains every listener, as [hark.Runtime.Shutdown] does, and frees the scripts.
func (a *App) Shutdown(ctx context.Context) error {
	a.mu.Lock()
	a.closed = true
	a.mu.Unlock()
	err := a.runtime.Shutdown(ctx)
	a.draining.Wait()

	a.mu.Lock()
	defer a.mu.Unlock()
	for s := range a.scripts {
		a.closeScript(s)
	}
	(&http.Client{Transport: a.options.Transport}).CloseIdleConnections()
	return err
}
