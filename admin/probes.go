package admin

import (
	"io"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hark/hark"
)

// maxScrapes bounds the memory that clients without a token can take up.
const maxScrapes = 16

// Probes serves /internal/isAlive, /internal/isReady, /internal/metrics and
// /metrics. They need no token and show no record.
//
// Ready means that every listener has joined its group once, or is disabled. A held
// record or an outage fails neither probe, because a restart would not help.
func Probes(rt *hark.Runtime, o Options) http.Handler {
	if o.Gatherer == nil {
		registry := prometheus.NewRegistry()
		registry.MustRegister(NewCollector(rt), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
		o.Gatherer = registry
	}
	metrics := promhttp.HandlerFor(o.Gatherer, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes})
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics)
	mux.Handle("GET /internal/metrics", metrics)
	mux.HandleFunc("GET /internal/isAlive", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "alive\n")
	})
	mux.HandleFunc("GET /internal/isReady", func(w http.ResponseWriter, _ *http.Request) {
		if o.Ready != nil && !o.Ready() || !rt.Status().Ready {
			http.Error(w, "not ready", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ready\n")
	})
	return mux
}
