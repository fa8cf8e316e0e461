package script

import (
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/quickjs"
)

type (
	args   = quickjs.Args
	native = quickjs.HostFunc
)

// effect is a native function that returns nothing.
func effect(f func(args)) native {
	return func(a args) (any, error) {
		f(a)
		return nil, nil
	}
}

var processStart = time.Now()

// natives returns the object that runtime/host.d.ts describes.
func (in *instance) natives() map[string]any {
	host := in.options.Host
	functions := map[string]native{
		"module": func(a args) (any, error) { return runtimeModule(a.String(0)) },
		"ready": effect(func(a args) {
			in.runtime.start, in.runtime.settle, in.runtime.forget = a.Function(0), a.Function(1), a.Function(2)
			in.vm.TranslateErrors(a.Function(3), a.Function(4))
			in.runtime.refuseKeys = a.Function(5)
		}),
		"exported": effect(func(a args) { in.exports = readExports(a) }),

		"setTimer":   effect(func(a args) { in.timers.set(a.Int(0), milliseconds(a.Number(1)), a.Bool(2)) }),
		"holdTimer":  effect(func(a args) { in.timers.hold(a.Int(0), a.Bool(1)) }),
		"clearTimer": func(a args) (any, error) { return in.timers.clear(a.Int(0)), nil },
		"send":       in.send,
		"fetch":      in.fetch,
		"abortFetch": effect(in.abortFetch),
		"fetchNow":   in.blocking(func(a args) (any, error) { return exchange(in.ctx, in.options.Transport, a.List(0)) }),

		"startListening": in.blocking(func(a args) (any, error) {
			return nil, host.StartListening(in.ctx, a.String(0), a.String(1), milliseconds(a.Number(2)), a.String(3))
		}),
		"stopListening": in.blocking(func(a args) (any, error) { return nil, host.StopListening(in.ctx, a.String(0), a.String(1)) }),
		"closeProducer": in.blocking(func(a args) (any, error) { return nil, host.CloseProducer(in.ctx, a.String(0)) }),
		"configuration": func(a args) (any, error) {
			if value, ok := host.Configuration(a.String(0)); ok {
				return value, nil
			}
			return nil, nil
		},
		"environment": in.environment,

		"print": in.print,
		"log": effect(func(a args) {
			in.options.Logger.Log(in.ctx, slog.Level(a.Int(0)), in.program.locateIn(a.String(2)), "logger", a.String(1))
		}),
		"locate": func(a args) (any, error) { return in.program.locate(a.String(0)), nil },
		"now":    func(args) (any, error) { return float64(time.Since(processStart)) / float64(time.Millisecond), nil },

		"encode":       func(a args) (any, error) { return a.Bytes(0), nil },
		"encodingName": encodingName,
		"decode":       decodeText,
		"parseUrl":     parseURL,
		"normalUrl":    normalURL,
		"changeUrl":    changeURL,
		"random":       random,
		"digest":       digest,
	}
	object := map[string]any{"quickJson": quickjs.Stringify{}, "quickParse": quickjs.Parse{}}
	for name, f := range functions {
		object[name] = f
	}
	return object
}

func milliseconds(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond)) }

// blocking wraps a native function that may wait on the call's context. If that
// ends, the script stops there: it must not catch the error and then succeed.
func (in *instance) blocking(f native) native {
	return func(a args) (any, error) {
		result, err := f(a)
		if err != nil {
			in.vm.Poll()
		}
		return result, err
	}
}

func (in *instance) environment(args) (any, error) {
	env := make(map[string]any, len(in.options.Env))
	for _, entry := range in.options.Env {
		if name, value, ok := strings.Cut(entry, "="); ok {
			env[name] = value
		}
	}
	return env, nil
}

// printing keeps lines whole, whichever scripts share a writer.
var printing sync.Mutex

// print is unbuffered, so a line is out before its record is committed.
func (in *instance) print(a args) (any, error) {
	line, w := in.program.locateIn(a.String(0))+"\n", in.options.Stdout
	if a.Bool(1) {
		w = in.options.Stderr
	}
	printing.Lock()
	defer printing.Unlock()
	if _, err := w.Write([]byte(line)); err != nil {
		return nil, hark.Unavailable(fmt.Errorf("writing the console's output: %w", err), 0)
	}
	return nil, nil
}
