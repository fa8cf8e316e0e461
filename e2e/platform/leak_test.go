// The race detector makes this ten times slower, and its own memory would hide a leak.
//go:build !race

package platform_test

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/hark/hark/e2e/cluster"
)

func TestThousandStartsAndStopsLeakNothing(t *testing.T) {
	kafka, ctx := cluster.Shared(t), t.Context()
	topic, handled := kafka.Topic(t, 1), make(signal, 1)
	app := startApp(t, kafka.Addr, handled, `
		const ballast: Float64Array = new Float64Array(1 << 16).fill(1);
		export function onRecord(): void { console.log(ballast.length) }`)

	// Each cycle connects, joins, runs a record in a new engine, commits and leaves.
	cycles := func(n int) {
		for range n {
			must(t, errors.Join(app.Send(ctx, topic, nil, []byte("x"), ""), app.StartListening(ctx, topic, "/h.ts", 0, "")))
			select {
			case <-handled:
			case <-time.After(time.Minute):
				t.Fatal("the record was not handled")
			}
			must(t, app.StopListening(ctx, topic, ""))
		}
	}
	cycles(50)
	goroutines, files, memory := goleak.IgnoreCurrent(), openFiles(t), residentBytes(t)
	cycles(1000)
	must(t, app.CloseProducer(ctx, ""))

	cluster.Await(t, "the connections are closed", func() bool { return openFiles(t) <= files })
	goleak.VerifyNone(t, goroutines)
	// Engines live outside Go's heap. With the ballast, leaking them would cost over 500 MiB.
	grown := residentBytes(t) - memory
	t.Logf("resident memory grew by %d KiB", grown>>10)
	if grown > 50<<20 {
		t.Error("that is a leak")
	}
}

// A signal is a writer that says when it is written to.
type signal chan struct{}

func (s signal) Write(p []byte) (int, error) {
	s <- struct{}{}
	return len(p), nil
}

func openFiles(t *testing.T) int {
	t.Helper()
	entries, err := os.ReadDir("/proc/self/fd")
	must(t, err)
	return len(entries)
}

func residentBytes(t *testing.T) int {
	t.Helper()
	debug.FreeOSMemory()
	text, err := os.ReadFile("/proc/self/statm")
	must(t, err)
	var total, resident int
	_, err = fmt.Sscan(string(text), &total, &resident)
	must(t, err)
	return resident * os.Getpagesize()
}
