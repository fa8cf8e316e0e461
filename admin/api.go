package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/control"
	"github.com/hark/hark/status"
)

// api holds the routes, which are reached only with the token.
type api struct {
	Options
	rt *hark.Runtime
}

func (a *api) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /api/status", answer(a.status))
	mux.Handle("GET /api/held", answer(a.held))
	mux.Handle("POST /api/pause", posted(a.steer(a.rt.Pause, "an operator paused the listener")))
	mux.Handle("POST /api/resume", posted(a.steer(a.rt.Resume, "an operator resumed the listener")))
	mux.Handle("POST /api/retry", posted(a.retry))
	mux.Handle("POST /api/skip", posted(a.skip))
	mux.HandleFunc("POST /api/replay", a.replay)
	for route, handler := range map[string]http.Handler{
		"start": posted(a.start), "stop": posted(a.stop), "send": posted(a.send), "close-producer": posted(a.closeProducer),
	} {
		if a.Platform == nil {
			handler = answer(withoutPlatform)
		}
		mux.Handle("POST /api/"+route, handler)
	}
	if a.Produce != nil {
		mux.Handle("POST /api/produce", posted(func(ctx context.Context, r control.Produce) (any, error) {
			return nil, a.Produce(ctx, r.Topic, r.Key, r.Value)
		}))
	}
	return mux
}

func (a *api) status(_ http.ResponseWriter, r *http.Request) (any, error) {
	host, _ := os.Hostname() // only a caption
	s := control.Status{Runtime: a.rt.Status(), Host: host, Now: time.Now(), Dev: a.Produce != nil}
	if text := r.FormValue("errors"); text != "" {
		count, err := strconv.Atoi(text)
		if err != nil || count < 0 {
			return nil, refusal{http.StatusBadRequest, errors.New("errors takes a count")}
		}
		keepErrors(s.Listeners, count)
	}
	return s, nil
}

// keepErrors leaves an error and a stack only to the records that are held longest.
// In an outage all of them come to megabytes, and the console asks every second.
func keepErrors(listeners []status.Listener, count int) {
	var all []*status.Held
	for _, l := range listeners {
		for _, p := range l.Partitions {
			for i := range p.Held {
				all = append(all, &p.Held[i])
			}
		}
	}
	// In milliseconds and stable, which is the order that the console arrives at.
	slices.SortStableFunc(all, func(a, b *status.Held) int { return cmp.Compare(a.Since.UnixMilli(), b.Since.UnixMilli()) })
	for _, h := range all[min(count, len(all)):] {
		h.Error, h.Stack = "", ""
	}
}

// listener returns the status of the latest listener of a name.
func (a *api) listener(name string) (status.Listener, error) {
	var names []string
	for _, l := range slices.Backward(a.rt.Status().Listeners) {
		if l.Name == name {
			return l, nil
		}
		names = append(names, l.Name)
	}
	slices.Sort(names)
	return status.Listener{}, refusal{http.StatusNotFound, fmt.Errorf("there is no listener %q; this process has %q", name, names)}
}

// locate checks the listener and the coordinates that a request names.
func (a *api) locate(listener, record string) (l status.Listener, at status.Coordinates, err error) {
	if at, err = status.ParseCoordinates(record); err != nil {
		return l, at, refusal{http.StatusBadRequest, err}
	}
	l, err = a.listener(listener)
	return l, at, err
}

func (a *api) steer(do func(name string) error, done string) func(context.Context, control.Target) (any, error) {
	return func(_ context.Context, r control.Target) (any, error) {
		if _, err := a.listener(r.Listener); err != nil {
			return nil, err
		}
		if err := do(r.Listener); err != nil {
			return nil, err
		}
		a.Logger.Info(done, "listener", r.Listener)
		return nil, nil
	}
}

func (a *api) retry(_ context.Context, r control.Target) (any, error) {
	l, err := a.listener(r.Listener)
	if err != nil {
		return nil, err
	}
	if l.State == status.Paused {
		return nil, fmt.Errorf("listener %q is paused, so no record can run; resume it first", l.Name)
	}
	count, err := a.rt.Retry(r.Listener)
	if count > 0 {
		a.Logger.Info("an operator retried held records", "listener", r.Listener, "records", count)
	}
	return control.Retried{Records: count}, err
}

func (a *api) skip(_ context.Context, r control.Skip) (any, error) {
	l, at, err := a.locate(r.Listener, r.Record)
	if err != nil {
		return nil, err
	}
	var skipped control.Skipped
	if !r.Discard {
		skipped.DeadLetter = l.DeadLetter
	}
	return skipped, a.rt.Skip(r.Listener, at, r.Discard)
}

func withoutPlatform(http.ResponseWriter, *http.Request) (any, error) {
	return nil, refusal{http.StatusNotImplemented, errors.New("this process has no app folder, so its own code starts and stops listeners; pause one instead")}
}

func (a *api) start(ctx context.Context, r control.Start) (any, error) {
	return nil, a.Platform.StartListening(ctx, r.Topic, r.Handler, time.Duration(r.TimeoutMs)*time.Millisecond, string(r.Configuration))
}

func (a *api) stop(ctx context.Context, r control.Stop) (any, error) {
	before := a.rt.Status().Listeners
	err := a.Platform.StopListening(ctx, r.Topic, string(r.Configuration))
	after, stopped := a.rt.Status().Listeners, control.Stopped{Listeners: []string{}}
	for _, l := range before {
		if slices.Contains(l.Topics, r.Topic) && !slices.ContainsFunc(after, func(other status.Listener) bool { return other.Name == l.Name }) {
			stopped.Listeners = append(stopped.Listeners, l.Name)
		}
	}
	return stopped, err
}

func (a *api) send(ctx context.Context, r control.Send) (any, error) {
	return nil, a.Platform.Send(ctx, r.Topic, bytesOf(r.Key), bytesOf(r.Value), string(r.Configuration))
}

func (a *api) closeProducer(ctx context.Context, r control.CloseProducer) (any, error) {
	return nil, a.Platform.CloseProducer(ctx, string(r.Configuration))
}

// bytesOf keeps null apart from empty.
func bytesOf(text *string) []byte {
	if text == nil {
		return nil
	}
	return []byte(*text)
}
