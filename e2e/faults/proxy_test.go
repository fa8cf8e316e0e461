package faults

import (
	"crypto/tls"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A proxy stands between the consumers and one server, to cut and delay their connections.
type proxy struct {
	listener net.Listener
	tls      atomic.Pointer[tls.Config] // nil for plain text
	down     atomic.Bool
	delay    atomic.Int64 // a time.Duration, for each read
	open     sync.Map     // of net.Conn
}

func newProxy(t *testing.T) *proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	p := &proxy{listener: listener}
	t.Cleanup(func() {
		listener.Close()
		p.cut()
	})
	return p
}

func (p *proxy) addr() string { return p.listener.Addr().String() }

func (p *proxy) serve(target string) {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		go p.connect(client, target)
	}
}

func (p *proxy) connect(client net.Conn, target string) {
	defer client.Close()
	if p.down.Load() {
		return
	}
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	p.open.Store(server, nil)
	defer p.open.Delete(server)
	if config := p.tls.Load(); config != nil {
		client = tls.Server(client, config)
	}
	go p.forward(server, client)
	p.forward(client, server)
}

func (p *proxy) forward(to, from net.Conn) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		time.Sleep(time.Duration(p.delay.Load()))
		if _, unsent := to.Write(buffer[:n]); err != nil || unsent != nil {
			return
		}
	}
}

func (p *proxy) cut() {
	for conn := range p.open.Range {
		conn.(net.Conn).Close()
	}
}
