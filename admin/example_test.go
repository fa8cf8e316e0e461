package admin_test

import (
	"fmt"
	"log"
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

	registry, mux := prometheus.NewRegistry(), http.NewServeMux()
	registry.MustRegister(admin.NewCollector(rt))
	options := admin.Options{Gatherer: registry}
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

func ExampleListen() {
	rt := hark.NewRuntime(&config.Config{}, hark.Options{})
	address := "127.0.0.1:0" // a service takes ":8080"
	server, err := admin.Listen(address, rt, admin.Options{})
	check(err)
	defer server.Close() // after the runtime, so that probes answer while it drains
	defer rt.Close()

	response, err := http.Get(fmt.Sprint("http://", server.Addr(), "/internal/isReady"))
	check(err)
	defer response.Body.Close()
	fmt.Println(response.Status)
	// Output: 200 OK
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
