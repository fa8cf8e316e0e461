// Command avro-service is a service that reads Avro in the background: it keeps
// a book of payments from a topic, and serves it at GET /payments/{id}, beside
// /internal/isAlive, /internal/isReady and /internal/metrics.
//
// It reads application.conf from the current folder, and on NAIS needs nothing
// more. Elsewhere, set KAFKA_BROKERS and KAFKA_SCHEMA_REGISTRY, or KAFKA_ENABLED=false.
package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hark/hark"
	"github.com/hark/hark/admin"
	"github.com/hark/hark/avro"
	"github.com/hark/hark/config"
)

func main() {
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		slog.Error("the service failed", "error", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	cfg, err := config.Load("application.conf")
	if err != nil {
		return err
	}
	address, err := cfg.Get("http.address").Text()
	if err != nil {
		return err
	}
	socket, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	defer socket.Close()
	return serve(ctx, cfg, socket)
}

// serve runs until ctx ends, and then drains and commits.
func serve(ctx context.Context, cfg *config.Config, socket net.Listener) (err error) {
	topic, err := cfg.Get("payments.topic").Text()
	if err != nil {
		return err
	}
	registry, err := avro.NewRegistry(cfg.Kafka)
	if err != nil {
		return err
	}

	var book Book
	ready := make(chan struct{})
	runtime := hark.NewRuntime(cfg, hark.Options{Logger: slog.Default(), Gate: ready})
	defer func() { err = errors.Join(err, runtime.Close()) }()
	if err := runtime.Start(paymentListener(topic, registry, &book)); err != nil {
		return err
	}

	// The service's own metrics go in the same registry.
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(admin.NewCollector(runtime))

	routes := http.NewServeMux()
	routes.Handle("/internal/", admin.Probes(runtime, admin.Options{Gatherer: metrics}))
	routes.HandleFunc("GET /payments/{id}", book.servePayment)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(socket) }()

	// A real service would migrate its database first. Nothing is read until now.
	close(ready)

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		// The server stays up while the listener drains, so probes still get answers.
		return runtime.Close()
	}
}
