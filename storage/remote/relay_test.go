package remote

import (
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"http_loader/test/servers"
)

// A relay stands between a node and its server, and can break the line.
type relay struct {
	url     string
	down    atomic.Bool                        // refuse connections
	onLost  atomic.Pointer[context.CancelFunc] // if set, it is called in place of passing an answer on
	target  atomic.Pointer[servers.Database]   // of new connections
	carried atomic.Int64                       // bytes, both ways

	mu    sync.Mutex
	conns []net.Conn
}

func newRelay(t *testing.T, db *servers.Database) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	r := &relay{url: strings.Replace(db.URL, db.Addr, listener.Addr().String(), 1)}
	r.target.Store(db)
	t.Cleanup(func() {
		_ = listener.Close()
		r.cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serve(client, r.target.Load().Addr)
		}
	}()
	return r
}

func (r *relay) serve(client net.Conn, addr string) {
	defer client.Close()
	server, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	defer server.Close()
	r.mu.Lock()
	r.conns = append(r.conns, client, server)
	r.mu.Unlock()
	if r.down.Load() {
		return
	}
	go func() { _, _ = io.Copy(server, io.TeeReader(client, r)) }()
	for buffer := make([]byte, 4096); ; {
		n, err := server.Read(buffer)
		if err != nil {
			return
		}
		if lost := r.onLost.Load(); lost != nil {
			(*lost)()
		} else {
			_, _ = io.MultiWriter(r, client).Write(buffer[:n])
		}
	}
}

// Write counts what the relay carries.
func (r *relay) Write(p []byte) (int, error) {
	r.carried.Add(int64(len(p)))
	return len(p), nil
}

// loseAnswers drops what the server sends until mend. It returns a context that ends at the first loss.
func (r *relay) loseAnswers(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	r.onLost.Store(&cancel)
	return ctx
}

func (r *relay) cut() {
	r.down.Store(true)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.conns {
		_ = conn.Close()
	}
}

func (r *relay) mend() {
	r.cut()
	r.onLost.Store(nil)
	r.down.Store(false)
}
