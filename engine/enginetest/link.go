package enginetest

import (
	"bytes"
	"fmt"
	"net"
	"sync/atomic"
	"testing"
)

// Link relays connections to a PostgreSQL server, and fails as a network does.
type Link struct {
	// URL is the server's URL by way of the link.
	URL string

	port    int
	trigger atomic.Pointer[[]byte]
	// cut is set from a lost answer until the outage is over.
	cut    atomic.Bool
	outage atomic.Pointer[func() bool]
}

// NewLink starts a link to the server, which ends with the test.
func (s *Server) NewLink(t testing.TB) *Link {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	l := &Link{URL: fmt.Sprintf("postgres://postgres@%s/postgres?sslmode=disable", listener.Addr()), port: s.Port}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go l.relay(client)
		}
	}()
	return l
}

// LoseAnswerTo passes on the next request that holds the text, and then closes its connection in place of the answer.
// New connections are then closed at once, for as long as outage, if it is not nil, returns true.
func (l *Link) LoseAnswerTo(text string, outage func() bool) {
	if outage != nil {
		l.outage.Store(&outage)
	}
	l.trigger.Store(new([]byte(text)))
}

func (l *Link) isDown() bool {
	outage := l.outage.Load()
	return l.cut.Load() && outage != nil && (*outage)()
}

func (l *Link) relay(client net.Conn) {
	defer client.Close()
	if l.isDown() {
		return
	}
	server, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", l.port))
	if err != nil {
		return
	}
	defer server.Close()
	var doomed atomic.Bool
	go func() {
		defer server.Close()
		pump(server, client, func(request []byte) bool {
			trigger := l.trigger.Load()
			if trigger != nil && bytes.Contains(request, *trigger) && l.trigger.CompareAndSwap(trigger, nil) {
				doomed.Store(true)
			}
			return true
		})
	}()
	pump(client, server, func([]byte) bool {
		if doomed.Load() {
			l.cut.Store(true)
		}
		return !doomed.Load()
	})
}

// pump copies until either side ends, or pass returns false for what was read.
func pump(to, from net.Conn, pass func([]byte) bool) {
	buffer := make([]byte, 1<<16)
	for {
		n, err := from.Read(buffer)
		if err != nil || !pass(buffer[:n]) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
