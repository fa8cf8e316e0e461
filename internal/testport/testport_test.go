package testport

import (
	"net"
	"testing"
)

func TestAReservedPortIsGivenOnlyToWhoNamesIt(t *testing.T) {
	reserved := map[string]bool{}
	for range 100 {
		reserved[Reserve(t).String()] = true
	}
	// Of some 14,000 ports, these draws would hit a free one of the hundred 14 times.
	for range 2000 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		if listener.Close(); reserved[listener.Addr().String()] {
			t.Fatalf("%v was given out", listener.Addr())
		}
	}
	for address := range reserved {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			t.Errorf("%s accepts connections", address)
		}
		listener, err := net.Listen("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		listener.Close()
	}
}
