// Package admin shows a running [hark.Runtime] to Prometheus, to Kubernetes and to
// the person on call.
//
// [Listen] serves all of it on one address. A service with a server of its own
// registers [NewCollector] and mounts [Probes] and [Control]. Everything is read
// from [hark.Runtime.Status] when it is asked for, so records pay nothing.
//
// It imports the root package, status and internal/control.
package admin

import (
	"context"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hark/hark"
)

// Options shape the handlers. The zero value is ready to use.
type Options struct {
	// Token is the bearer token of the control API. The default is HARK_TOKEN.
	// Without either, [Listen] generates one, and [Control] refuses every
	// request: give it one from [Token].
	Token string
	// Gatherer is what [Probes] serves as metrics. The default has the runtime's
	// and the Go process's.
	Gatherer prometheus.Gatherer
	// Ready, if set, must hold too before the process is ready.
	Ready func() bool
	// Decode turns a held record's key or value into something that marshals to
	// JSON, for the console. Without it, or when it returns nil, the console shows
	// the bytes as text or as a hex dump.
	Decode func(ctx context.Context, listener string, p hark.Payload) (any, error)
	// Platform, if set, adds the routes start, stop, send and close-producer.
	Platform Platform
	// Produce, if set, adds a form to the console, and sends what is typed there.
	Produce func(ctx context.Context, topic, key, value string) error
	// Logger records what operators do. The default is [slog.Default].
	Logger *slog.Logger
}

// Platform starts and stops listeners whose handlers are scripts, and sends
// records. A *platform.App is one. StartListening must refuse any handler that
// is not one of the process's own scripts.
type Platform interface {
	StartListening(ctx context.Context, topic, handler string, timeout time.Duration, configurationJSON string) error
	StopListening(ctx context.Context, topic, configurationJSON string) error
	Send(ctx context.Context, topic string, key, value []byte, configurationJSON string) error
	CloseProducer(ctx context.Context, configurationJSON string) error
}
