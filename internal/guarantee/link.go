package guarantee

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"strconv"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark/internal/testport"
)

// A link is the network between one process and the cluster: a proxy that reads
// Kafka's protocol. Faults injected here work on any cluster and touch one case only.
type link struct {
	t       *testing.T
	observe func(kmsg.Request) // sees each request as it goes to the broker
	closed  context.Context
	pumps   sync.WaitGroup

	mu     sync.Mutex
	fronts map[string]*front // by the broker's own address
	up     context.Context   // ends when the link is cut
	down   func()
	faults faults
	counts map[kmsg.Key]int
}

// faults change what passes. Either may block, which stalls that connection.
type faults struct {
	request  func(kmsg.Request)
	response func(kmsg.Response)
}

func newLink(t *testing.T, observe func(kmsg.Request)) *link {
	l := &link{t: t, observe: observe, fronts: map[string]*front{}, counts: map[kmsg.Key]int{}}
	var closeAll func()
	l.closed, closeAll = context.WithCancel(context.WithoutCancel(t.Context()))
	l.restore()
	t.Cleanup(func() {
		closeAll()
		l.pumps.Wait()
	})
	return l
}

// cut drops every connection, and each new one until restore.
func (l *link) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down()
}

// refuse is cut as a stopped broker does it: new connections are not even accepted.
func (l *link) refuse() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down()
	for _, f := range l.fronts {
		_ = f.listener.Close()
		f.listener = nil
	}
}

func (l *link) restore() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for broker, f := range l.fronts {
		if f.listener == nil {
			l.listen(broker)
		}
	}
	l.up, l.down = context.WithCancel(l.closed)
}

// inject replaces the faults.
func (l *link) inject(f faults) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.faults = f
}

func (l *link) state() (up context.Context, f faults) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.up, l.faults
}

// count returns how many requests of these kinds the process has made.
func (l *link) count(keys ...kmsg.Key) (n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, key := range keys {
		n += l.counts[key]
	}
	return n
}

// A front is the port that leads to one broker through the link.
type front struct {
	addr     *net.TCPAddr
	listener *net.TCPListener // nil while it refuses connections
}

// front returns the address that stands for a broker's.
func (l *link) front(broker string) *net.TCPAddr {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fronts[broker] == nil {
		l.fronts[broker] = &front{addr: testport.Reserve(l.t)}
		l.listen(broker)
	}
	return l.fronts[broker].addr
}

// listen opens a broker's front. The caller holds the lock.
func (l *link) listen(broker string) {
	f := l.fronts[broker]
	listener, err := net.ListenTCP("tcp", f.addr)
	if err != nil {
		l.t.Errorf("opening a link: %v", err)
		return
	}
	f.listener = listener
	context.AfterFunc(l.closed, func() { _ = listener.Close() })
	l.pumps.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			l.pumps.Go(func() { l.carry(client, broker) })
		}
	})
}

// carry serves one connection until either end closes or the link is cut.
func (l *link) carry(client net.Conn, broker string) {
	up, _ := l.state()
	open, hangUp := context.WithCancel(up)
	defer hangUp()
	context.AfterFunc(open, func() { _ = client.Close() })
	server, err := new(net.Dialer).DialContext(open, "tcp", broker)
	if err != nil {
		return
	}
	context.AfterFunc(open, func() { _ = server.Close() })

	// A broker answers in order. No client keeps this many requests in flight.
	asked := make(chan kmsg.Request, 1024)
	l.pumps.Go(func() {
		defer hangUp()
		pump(open, client, server, func(frame []byte) []byte { return l.passResponse(frame, <-asked) })
	})
	pump(open, server, client, func(frame []byte) []byte { return l.passRequest(frame, asked) })
}

// pump copies length-prefixed frames through edit. None passes once open has ended,
// though the connections close only a moment later.
func pump(open context.Context, to, from net.Conn, edit func([]byte) []byte) {
	for {
		var size uint32
		if binary.Read(from, binary.BigEndian, &size) != nil {
			return
		}
		frame := make([]byte, size)
		if _, err := io.ReadFull(from, frame); err != nil || open.Err() != nil {
			return
		}
		frame = edit(frame)
		out := net.Buffers{kbin.AppendInt32(nil, int32(len(frame))), frame}
		if _, err := out.WriteTo(to); err != nil {
			return
		}
	}
}

func (l *link) passRequest(frame []byte, asked chan<- kmsg.Request) []byte {
	header := kbin.Reader{Src: frame}
	request := kmsg.RequestForKey(header.Int16())
	request.SetVersion(header.Int16())
	header.Int32()          // correlation id
	header.NullableString() // client id
	asked <- request
	return l.rewrite(frame, &header, request, func() {
		l.mu.Lock()
		l.counts[kmsg.Key(request.Key())]++
		l.mu.Unlock()
		if _, f := l.state(); f.request != nil {
			f.request(request)
		}
		l.observe(request)
	})
}

func (l *link) passResponse(frame []byte, request kmsg.Request) []byte {
	if key := kmsg.Key(request.Key()); key == kmsg.ApiVersions || key == kmsg.Fetch {
		return frame // the one has a header of its own, and the other is large
	}
	header := kbin.Reader{Src: frame}
	header.Int32() // correlation id
	response := request.ResponseKind()
	return l.rewrite(frame, &header, response, func() {
		l.redirect(response)
		if _, f := l.state(); f.response != nil {
			f.response(response)
		}
	})
}

type message interface {
	IsFlexible() bool
	ReadFrom([]byte) error
	AppendTo([]byte) []byte
}

// rewrite reads the rest of a frame into m, calls edit, and returns the new frame.
func (l *link) rewrite(frame []byte, rest *kbin.Reader, m message, edit func()) []byte {
	if m.IsFlexible() {
		kmsg.SkipTags(rest)
	}
	if err := m.ReadFrom(rest.Src); err != nil {
		l.t.Errorf("the link cannot read a %T: %v", m, err)
	}
	edit()
	size := len(frame) - len(rest.Src)
	return m.AppendTo(frame[:size:size])
}

// redirect replaces brokers' addresses, so that a client never leaves the link.
func (l *link) redirect(response kmsg.Response) {
	via := func(host *string, port *int32) {
		if *port > 0 {
			addr := l.front(net.JoinHostPort(*host, strconv.Itoa(int(*port))))
			*host, *port = addr.IP.String(), int32(addr.Port)
		}
	}
	switch r := response.(type) {
	case *kmsg.MetadataResponse:
		for i := range r.Brokers {
			via(&r.Brokers[i].Host, &r.Brokers[i].Port)
		}
	case *kmsg.FindCoordinatorResponse:
		via(&r.Host, &r.Port)
		for i := range r.Coordinators {
			via(&r.Coordinators[i].Host, &r.Coordinators[i].Port)
		}
	}
}
