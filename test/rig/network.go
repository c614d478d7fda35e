package rig

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"syscall"
	"time"
)

// A Request is one that a server of the rig received.
type Request struct {
	At           time.Duration // since Epoch
	Method, Host string
	URI          string // the path and query, as sent
	Header       http.Header
	Body         string
}

// Serve answers plain HTTP for a host, on any port. Connections to other hosts are refused. Serving a
// host again drops its connections and replaces its handler; nil takes it down.
func (r *Rig) Serve(host string, handler http.Handler) {
	r.mu.Lock()
	old := r.hosts[host]
	delete(r.hosts, host)
	r.mu.Unlock()
	if old != nil {
		_ = old.server.Close()
	}
	if handler == nil {
		return
	}
	l := &listener{server: &http.Server{Handler: r.recorded(handler)}, conns: make(chan net.Conn), closed: make(chan struct{})}
	go func() { _ = l.server.Serve(l) }()
	r.Cleanup(func() { _ = l.server.Close() })
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hosts[host] = l
}

// ServeFunc is Serve for a function.
func (r *Rig) ServeFunc(host string, handler http.HandlerFunc) { r.Serve(host, handler) }

func (r *Rig) recorded(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body) // a request that was cut off is logged as far as it came
		req.Body = io.NopCloser(bytes.NewReader(body))
		r.mu.Lock()
		r.requests = append(r.requests, Request{
			At: time.Since(Epoch), Method: req.Method, Host: req.Host, URI: req.RequestURI,
			Header: req.Header.Clone(), Body: string(body),
		})
		r.mu.Unlock()
		next.ServeHTTP(w, req)
	}
}

// Requests returns all that the servers have received, in order.
func (r *Rig) Requests() []Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// Await moves the clock until n requests have been received, and returns the first n.
func (r *Rig) Await(n int) []Request {
	r.Helper()
	r.Until("more requests", func() bool { return len(r.Requests()) >= n })
	return r.Requests()[:n]
}

// URIs returns the path and query of each request.
func URIs(requests []Request) []string {
	var uris []string
	for _, request := range requests {
		uris = append(uris, request.URI)
	}
	return uris
}

// Gaps returns the time from each request to the next.
func Gaps(requests []Request) []time.Duration {
	var gaps []time.Duration
	for i := 1; i < len(requests); i++ {
		gaps = append(gaps, requests[i].At-requests[i-1].At)
	}
	return gaps
}

// Dial connects to what Serve serves.
func (r *Rig) Dial(ctx context.Context, network, addr string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(addr) // a malformed address is an unknown host
	r.mu.Lock()
	l := r.hosts[host]
	r.mu.Unlock()
	if l != nil {
		near, far := net.Pipe()
		select {
		case l.conns <- far:
			return near, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-l.closed:
		}
	}
	return nil, &net.OpError{Op: "dial", Net: network, Err: syscall.ECONNREFUSED}
}

type listener struct {
	server *http.Server
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *listener) Addr() net.Addr { return &net.TCPAddr{} }
