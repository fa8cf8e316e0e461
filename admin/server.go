package admin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"time"

	"github.com/hark/hark"
	"github.com/hark/hark/internal/control"
)

const (
	headerPatience = 5 * time.Second
	idlePatience   = time.Minute
	closePatience  = time.Second
	maxHeaderBytes = 32 << 10
)

// A Server serves [Probes] and [Control], and bounds what slow clients can hold.
type Server struct {
	http    *http.Server
	address netip.AddrPort
	token   string
	forget  func()
}

// Listen serves a runtime on a TCP address, such as ":8080", in the background.
// Close the server after the runtime, so that probes answer while it drains.
func Listen(address string, rt *hark.Runtime, o Options) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	o.Logger = cmp.Or(o.Logger, slog.Default())
	s := &Server{address: listener.Addr().(*net.TCPAddr).AddrPort(), forget: func() {}}
	if o.Token == "" {
		if o.Token, s.forget, err = Token(listener.Addr()); err != nil {
			// Records matter more than commands, and probes need no token.
			o.Logger.Warn("commands cannot reach this process", "error", err)
		}
	}
	s.token = o.Token

	mux, probes := http.NewServeMux(), Probes(rt, o)
	mux.Handle("/internal/", probes)
	mux.Handle("/metrics", probes)
	mux.Handle("/", Control(rt, o))
	s.http = &http.Server{
		Handler: mux, MaxHeaderBytes: maxHeaderBytes, ErrorLog: slog.NewLogLogger(o.Logger.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: headerPatience, ReadTimeout: clientPatience, WriteTimeout: clientPatience, IdleTimeout: idlePatience,
	}
	go func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			o.Logger.Error("the HTTP server has stopped", "error", err)
		}
	}()
	return s, nil
}

// Token returns HARK_TOKEN or else generates a token, for a server that listens at
// a TCP address. It saves a generated one where only this user's hark commands
// can read it, until forget is called. If it cannot, the token still works.
func Token(at net.Addr) (token string, forget func(), err error) {
	if token = control.EnvironmentToken(os.Getenv); token != "" {
		return token, func() {}, nil
	}
	token = rand.Text()
	address, err := netip.ParseAddrPort(at.String())
	if err == nil {
		forget, err = control.SaveToken(address, token)
	}
	if err != nil {
		return token, func() {}, fmt.Errorf("saving the control API's token: %w; set %s, or TMPDIR to a writable directory", err, control.TokenVariable)
	}
	return token, forget, nil
}

// Addr returns the host and port at which this machine reaches the server.
func (s *Server) Addr() string {
	if s.address.Addr().IsUnspecified() {
		return fmt.Sprintf("127.0.0.1:%d", s.address.Port())
	}
	return s.address.String()
}

// ConsoleLink returns the console's address with the token in it. Keep it out of logs.
func (s *Server) ConsoleLink() string { return control.ConsoleLink("http://"+s.Addr()+"/", s.token) }

// Close gives requests in progress a moment, and then ends them.
func (s *Server) Close() error {
	s.forget() // first, while the port cannot be a successor's
	s.forget = func() {}
	ctx, cancel := context.WithTimeout(context.Background(), closePatience)
	defer cancel()
	if s.http.Shutdown(ctx) == nil {
		return nil
	}
	return s.http.Close()
}
