// Package script owns handlers written in TypeScript or JavaScript: bundling
// them, the pool of engine instances that run them, each instance's event loop,
// and all that a script can call. The TypeScript half of that is in runtime/.
//
// It may import the root package, internal/format, internal/tape,
// internal/failure and internal/quickjs.
package script

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/format"
)

// Types is hark.d.ts, which declares all that a script can use.
//
//go:embed hark.d.ts
var Types string

// A Host is the application that scripts run in. Its methods are called
// concurrently, with the context of the script's call, and also from a script's
// top level while [Open], [Run] or [Script.Swap] has yet to return.
//
// configJSON is a JSON object of client properties, or empty for the default.
type Host interface {
	// Enqueue sends m, in order, without waiting for the broker. It calls done
	// once, from any goroutine.
	Enqueue(ctx context.Context, configJSON string, m hark.Message, done func(error))
	// Format returns a format that a send names.
	Format(name string) (format.Format, error)

	StartListening(ctx context.Context, topic, handler string, timeout time.Duration, configJSON string) error
	StopListening(ctx context.Context, topic, configJSON string) error
	CloseProducer(ctx context.Context, configJSON string) error
	// Configuration answers configurations.get, before the environment does.
	Configuration(key string) (string, bool)
}

// Options are a script's surroundings. Only Host is required.
type Options struct {
	Host Host
	// Stdout and Stderr get the console's output, one whole line at a time. The
	// defaults are those of the process.
	Stdout, Stderr io.Writer
	// Logger gets the lines of sdk/log, and the failures of onError.
	Logger *slog.Logger
	// Env is process.env, in the form of [os.Environ].
	Env []string
	// Transport carries the requests of fetch and sdk/http, each with the
	// context of its call. The default is one [NewTransport] for all scripts.
	Transport http.RoundTripper
}

var sharedTransport = sync.OnceValue(NewTransport)

func (o Options) withDefaults() *Options {
	if o.Stdout == nil {
		o.Stdout = os.Stdout
	}
	if o.Stderr == nil {
		o.Stderr = os.Stderr
	}
	if o.Logger == nil {
		o.Logger = slog.Default()
	}
	if o.Transport == nil {
		o.Transport = sharedTransport()
	}
	return &o
}

// Run runs a startup script, until all that it started has settled.
func Run(ctx context.Context, p *Program, o Options) error {
	in, err := newInstance(ctx, p, o.withDefaults())
	if err != nil {
		return err
	}
	in.close()
	return nil
}

// A Script is a handler's code, ready to be called. It is safe for concurrent use.
type Script struct {
	options *Options
	batch   bool
	// current is the pool of the newest version.
	current atomic.Pointer[pool]
	// replacing keeps a Swap from reviving a script that is being closed.
	replacing sync.Mutex
}

// loadTimeout bounds a handler's top level when there is no call whose timeout could.
const loadTimeout = 30 * time.Second

// Open runs a handler's top level, and checks what it exports.
func Open(ctx context.Context, p *Program, o Options) (*Script, error) {
	s := &Script{options: o.withDefaults()}
	first, err := s.load(ctx, p)
	if err != nil {
		return nil, err
	}
	s.batch = first.style == onBatch
	s.current.Store(first)
	return s, nil
}

func (s *Script) load(ctx context.Context, p *Program) (*pool, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, loadTimeout,
		fmt.Errorf("a handler's top level must finish within %v; move loops and repeating timers out of it", loadTimeout))
	defer cancel()
	in, err := newInstance(ctx, p, s.options)
	if err != nil {
		return nil, err
	}
	if in.exports.problem != nil {
		defer in.close()
		return nil, fmt.Errorf("%s: %w", p.file, in.exports.problem)
	}
	return newPool(in), nil
}

// Files returns the absolute paths of the files that the newest version was built from.
func (s *Script) Files() []string { return slices.Clone(s.current.Load().program.files) }

// Batch reports whether the script exports onBatch.
func (s *Script) Batch() bool { return s.batch }

// ErrBatchChanged is a refusal of [Script.Swap]: a listener is made for batches or for records.
var ErrBatchChanged = errors.New("a change to or from onBatch needs a restart")

// Swap makes later calls run p. Calls in flight finish on the version that they
// began on, and after an error that version stays.
func (s *Script) Swap(ctx context.Context, p *Program) error {
	next, err := s.load(ctx, p)
	if err != nil {
		return err
	}
	if s.batch != (next.style == onBatch) {
		next.close()
		return fmt.Errorf("%s: %w", p.file, ErrBatchChanged)
	}
	s.replacing.Lock()
	defer s.replacing.Unlock()
	if s.current.Load().closed.Load() {
		next.close()
		return errors.New("the script is closed")
	}
	s.current.Swap(next).close()
	return nil
}

// Close frees idle engine instances now, and busy ones when their calls return.
func (s *Script) Close() {
	s.replacing.Lock()
	defer s.replacing.Unlock()
	s.current.Load().close()
}
