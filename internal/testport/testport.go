// Package testport gives a test a port that stays its own while nothing listens there.
//
// Only tests import it. It imports nothing from Hark.
package testport

import (
	"net"
	"testing"
)

// Reserve returns a loopback address that refuses connections whenever the test
// is not listening on it.
//
// The system gives a closed listener's port to whoever asks next. So one connection
// that it accepted stays open until the test ends: that keeps the port out of the
// draw, and does not stop a listener that names it.
func Reserve(t testing.TB) *net.TCPAddr {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	address := listener.Addr().(*net.TCPAddr)
	keep := func(conn net.Conn, err error) {
		if err != nil {
			t.Fatalf("reserving %v: %v", address, err)
		}
		t.Cleanup(func() { _ = conn.Close() })
	}
	keep(net.Dial("tcp", address.String()))
	keep(listener.Accept())
	return address
}
