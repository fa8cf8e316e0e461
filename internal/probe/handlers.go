package probe

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/platform"
)

// Handlers loads each enabled listener's script, since only running its top
// level shows what it exports. Its sends are dropped, its listeners never
// start and its HTTP requests fail. An error is a fault in a script.
func Handlers(ctx context.Context, folder *platform.Folder, environ []string, timeout time.Duration, report func(Result)) error {
	network := new(noNetwork)
	app := platform.New(folder, platform.Options{
		Logger: slog.New(slog.DiscardHandler), Stdout: io.Discard, Environ: append([]string{}, environ...),
		Gate: make(chan struct{}), OnSend: func(context.Context, hark.Message) bool { return true }, Transport: network,
	})
	var faults []error
	for _, l := range folder.Listeners {
		result := Result{Verdict: Passed, Subject: "listener " + l.Name, Detail: "its script loads"}
		step, cancel := context.WithTimeout(ctx, timeout)
		_, err := app.Handler(step, l)
		cancel()
		switch refused := network.asked.Swap(false); {
		case l.Disabled:
			result.Verdict, result.Detail = Skipped, "disabled"
		case err != nil && refused:
			result.Verdict, result.Detail = Warning, "its script compiles, but cannot be loaded here: its top level makes an HTTP request"
		case err != nil:
			faults = append(faults, err)
			continue
		case strings.Contains(l.Target, "://"):
			result.Verdict, result.Detail = Skipped, "its handler is a URL, which is not called"
		}
		report(result)
	}
	return errors.Join(append(faults, app.Shutdown(ctx))...)
}

type noNetwork struct{ asked atomic.Bool }

func (n *noNetwork) RoundTrip(request *http.Request) (*http.Response, error) {
	n.asked.Store(true)
	if request.Body != nil {
		request.Body.Close()
	}
	return nil, errors.New("hark check makes no request for a script")
}
