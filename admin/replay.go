package admin

import (
	"context"
	"net/http"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/control"
	"github.com/hark/hark/status"
)

const progressInterval = 250 * time.Millisecond

// replay streams progress for as long as the replay runs. A client that goes, or
// stops reading, interrupts it.
func (a *api) replay(w http.ResponseWriter, r *http.Request) {
	var request control.Replay
	err := read(w, r, &request)
	if err == nil {
		_, err = a.listener(request.Listener)
	}
	if err != nil {
		refuse(w, err)
		return
	}
	ctx, interrupt := context.WithCancel(r.Context())
	defer interrupt()

	var lastSent time.Time
	send := func(event control.ReplayEvent) {
		code := 0
		if lastSent.IsZero() {
			code = http.StatusOK
		}
		if lastSent = time.Now(); write(w, code, event) != nil {
			interrupt()
		}
		connection := http.NewResponseController(w)
		_ = connection.Flush()                       // the next write reports a failure
		_ = connection.SetWriteDeadline(time.Time{}) // HTTP/2 would end the stream at it, even when idle
	}
	result, err := a.rt.Replay(ctx, request.Listener, hark.ReplayOptions{
		From: request.From, Until: request.Until, Error: request.Error, Rate: request.Rate, DryRun: request.DryRun,
		Progress: func(p status.Replay) {
			if p.Letter != nil || p.Waiting != "" || time.Since(lastSent) >= progressInterval {
				send(control.ReplayEvent{Replay: p})
			}
		},
	})
	switch {
	case err == nil:
		send(control.ReplayEvent{Replay: result, Done: true})
	case lastSent.IsZero():
		refuse(w, err)
	default:
		send(control.ReplayEvent{Replay: result, Error: err.Error()})
	}
}
