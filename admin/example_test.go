package admin_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hark/hark"
	"github.com/hark/hark/admin"
	"github.com/hark/hark/config"
)

// A service with a server and a registry of its own mounts Hark's parts in them.
func Example() {
	rt := hark.NewRuntime(&config.Config{}, hark.Options{})
	defer rt.Close()

	registry := prometheus.NewRegistry()
	registry.MustRegister(admin.NewCollector(rt))
	options := admin.Options{Gatherer: registry}

	mux := http.NewServeMux()
	mux.Handle("/internal/", admin.Probes(rt, options))
	mux.Handle("/hark/", http.StripPrefix("/hark", admin.Control(rt, options)))

	for _, path := range []string{"/internal/isReady", "/hark/", "/hark/api/status"} {
		response := httptest.NewRecorder()
		mux.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
		fmt.Println(path, response.Code)
	}
	// Output:
	// /internal/isReady 200
	// /hark/ 200
	// /hark/api/status 401
}
