package cluster

import (
	"context"
	"io"
	"net"
	"strings"
	"sync"
)

// A line leads from one node to the store. While it is cut, all that is sent on it vanishes.
type line struct {
	url string

	mu    sync.Mutex
	addr  string // where new connections lead
	cut   bool
	conns []net.Conn
}

func (f *fleet) newLine() *line {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(f.T, err)
	l := &line{addr: f.db.Addr, url: strings.Replace(f.db.URL, f.db.Addr, listener.Addr().String(), 1)}
	context.AfterFunc(f.Context(), func() { listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go l.connect(near)
		}
	}()
	return l
}

func (l *line) connect(near net.Conn) {
	defer near.Close()
	l.mu.Lock()
	addr := l.addr
	l.mu.Unlock()
	far, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	l.mu.Lock()
	l.conns = append(l.conns, near)
	l.mu.Unlock()
	go func() {
		defer far.Close()
		l.carry(far, near)
	}()
	l.carry(near, far)
}

func (l *line) carry(to io.Writer, from io.Reader) {
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		l.mu.Lock()
		cut := l.cut
		l.mu.Unlock()
		if !cut {
			_, _ = to.Write(buffer[:n]) // the other direction notices a closed connection
		}
	}
}

// setCut cuts or mends the line. Mending ends the connections, whose streams have holes.
func (l *line) setCut(cut bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = cut
	if !cut {
		for _, conn := range l.conns {
			conn.Close()
		}
		l.conns = nil
	}
}

// leadTo changes where new connections go, as a change of DNS does. Those that are open stay.
func (l *line) leadTo(addr string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.addr = addr
}
