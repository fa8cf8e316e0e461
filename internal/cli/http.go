package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/hark/hark"
	"github.com/hark/hark/admin"
	"github.com/hark/hark/internal/format"
	"github.com/hark/hark/platform"
)

const httpOff = "off"

// A site is what run and dev serve at --http: probes, metrics, the control API and the console.
type site struct {
	address string
	chosen  bool // by the flag
	// produce is set by dev alone. That also leaves a default port that is taken,
	// and prints a link with the token in it.
	produce func(ctx context.Context, topic, key, value string) error
	// started keeps the process from being ready before it has its listeners.
	started atomic.Bool
}

func (s *site) register(command *cobra.Command) {
	s.address = defaultHTTP
	usage := "serve probes, metrics, the control API and the console at `ADDR`; port 0 picks one, and off serves none (default " + defaultHTTP + ")"
	command.Flags().Func("http", usage, func(address string) error {
		_, port, _ := net.SplitHostPort(address)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil && address != httpOff {
			return errors.New("write HOST:PORT, :PORT for every address, or off")
		}
		s.address, s.chosen = address, true
		return nil
	})
}

// open starts serving, and returns what stops it.
func (s *site) open(in *invocation, app *platform.App) (closeSite func() error, err error) {
	if s.address == httpOff {
		return func() error { return nil }, nil
	}
	dev := s.produce != nil
	options := admin.Options{
		Token: in.token(), Ready: s.started.Load, Platform: app, Produce: s.produce, Logger: in.log,
		Decode: func(ctx context.Context, listener string, p hark.Payload) (any, error) {
			formats, _ := app.Formats(listener)
			return decodeForConsole(ctx, formats, p)
		},
	}
	server, err := admin.Listen(s.address, app.Runtime(), options)
	if err != nil && dev && !s.chosen {
		server, err = admin.Listen("127.0.0.1:0", app.Runtime(), options)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --http, or --http off", err)
	}
	link := "http://" + server.Addr() + "/"
	if dev && options.Token == "" { // a generated token is worth nothing once dev ends
		link = server.ConsoleLink()
	}
	in.log.Info("serving HTTP", "address", server.Addr(), "console", link)
	return server.Close, nil
}

// decodeForConsole returns nil for text and bytes, which read best as they are stored.
func decodeForConsole(ctx context.Context, formats format.Record, p hark.Payload) (any, error) {
	side := formats.Value
	if p.IsKey {
		side = formats.Key
	}
	if side == nil || side == format.String || side == format.Bytes {
		return nil, nil
	}
	text, _, err := side.AppendJSON(ctx, nil, p)
	return json.RawMessage(text), err
}
