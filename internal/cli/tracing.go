package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdk "go.opentelemetry.io/otel/sdk/trace"

	"github.com/hark/hark/internal/tracing"
	"github.com/hark/hark/platform"
	"github.com/hark/hark/script"
)

// flushPatience keeps a collector that is away from using up a pod's time to stop.
const flushPatience = 3 * time.Second

// startTracing sets the global provider if OpenTelemetry's variables ask for one.
// Call it before the app is made with these options, and flush after it has stopped.
func startTracing(ctx context.Context, in *invocation, options *platform.Options) (flush func(), err error) {
	exporter, err := spanExporter(ctx, in.getenv)
	if exporter == nil || err != nil {
		return func() {}, badUsage(err)
	}
	warn := func(err error) { in.log.Warn("exporting spans failed", "error", err) }
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter))
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))
	otel.SetTracerProvider(provider)
	options.Transport = tracing.New(provider).Transport(script.NewTransport())
	return func() {
		ctx, cancel := context.WithTimeout(in.hurry, flushPatience)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			warn(err)
		}
	}, nil
}

// spanExporter returns nil when tracing is off. The exporter and the SDK read the
// other variables themselves.
func spanExporter(ctx context.Context, getenv func(string) string) (sdk.SpanExporter, error) {
	otlp := func(name string) string {
		return cmp.Or(getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	switch name := strings.ToLower(getenv("OTEL_TRACES_EXPORTER")); {
	case strings.EqualFold(getenv("OTEL_SDK_DISABLED"), "true"), name == "none", name == "" && otlp("ENDPOINT") == "":
		return nil, nil
	case name != "" && name != "otlp":
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q; use otlp or none", name)
	}
	switch protocol := strings.ToLower(otlp("PROTOCOL")); protocol {
	case "", "http/protobuf":
		return otlptracehttp.New(ctx)
	case "grpc":
		return otlptracegrpc.New(ctx)
	default:
		return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_PROTOCOL is %q; use http/protobuf or grpc", protocol)
	}
}
