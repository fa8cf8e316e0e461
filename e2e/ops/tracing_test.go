package ops

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	collect "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/hark/hark/e2e/cluster"
)

// A collector takes spans over gRPC and over HTTP.
type collector struct {
	collect.UnimplementedTraceServiceServer
	spans sync.Map // by the first word of their name
}

func (c *collector) Export(_ context.Context, request *collect.ExportTraceServiceRequest) (*collect.ExportTraceServiceResponse, error) {
	for _, resource := range request.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				c.spans.Store(strings.Fields(span.GetName())[0], span)
			}
		}
	}
	return &collect.ExportTraceServiceResponse{}, nil
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request collect.ExportTraceServiceRequest
	if body, err := io.ReadAll(r.Body); err != nil || proto.Unmarshal(body, &request) != nil {
		w.WriteHeader(http.StatusBadRequest)
	}
	_, _ = c.Export(r.Context(), &request)
}

// listen returns the collector's endpoint.
func (c *collector) listen(t *testing.T, protocol string) string {
	if protocol != "grpc" {
		server := httptest.NewServer(c)
		t.Cleanup(server.Close)
		return server.URL
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := grpc.NewServer()
	collect.RegisterTraceServiceServer(server, c)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return "http://" + listener.Addr().String()
}

func TestATraceGoesFromTheRecordIntoAScriptsFetchAndSend(t *testing.T) {
	t.Parallel()
	const trace, parent = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	for _, protocol := range []string{"http/protobuf", "grpc"} {
		fetched := make(chan string, 1)
		service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { fetched <- r.Header.Get("Traceparent") }))
		defer service.Close()
		s, c := newShop(t, 1), new(collector)
		s.produce(t, &kgo.Record{
			Value:   fmt.Appendf(nil, `{"currency":"EUR","report":{"url":%q,"topic":%q}}`, service.URL+"/secret", s.deadLetter),
			Headers: []kgo.RecordHeader{{Key: "traceparent", Value: []byte("00-" + trace + "-" + parent + "-01")}},
		})
		p := s.run(t, "OTEL_EXPORTER_OTLP_PROTOCOL="+protocol, "OTEL_EXPORTER_OTLP_ENDPOINT="+c.listen(t, protocol))
		cluster.Await(t, "the commit", func() bool { return p.byPartition("hark_committed_offset")[0] == 1 })
		p.Stop() // which flushes

		childOf := func(parent, name string) string {
			stored, _ := c.spans.Load(name)
			span, _ := stored.(*otlp.Span)
			if hex.EncodeToString(span.GetTraceId()) != trace || hex.EncodeToString(span.GetParentSpanId()) != parent || strings.Contains(span.String(), "secret") {
				t.Errorf("over %s, the span %s is %v", protocol, name, span)
			}
			return hex.EncodeToString(span.GetSpanId())
		}
		call := childOf(parent, "process")
		childOf(call, "send")
		if got, want := <-fetched, "00-"+trace+"-"+childOf(call, "GET")+"-01"; got != want {
			t.Errorf("the fetch had the traceparent %q, want %q", got, want)
		}
	}
}
