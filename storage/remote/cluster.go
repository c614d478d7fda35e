// Package remote keeps state on a server that several nodes share. A node writes under a lease, which it
// holds as a storage.Store.
package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"http_loader/storage"
	"http_loader/storage/server"
)

// ErrStateLost means that the server has lost a source that it had, and that this process has no copy.
var ErrStateLost = errors.New("the store has lost the state of this source")

const (
	// recheckEvery is how long a server that has given no error is trusted to be as it was.
	recheckEvery = time.Minute
	// reconnectEvery is how often at most the connections are given up after an error.
	reconnectEvery = time.Second
)

// A Cluster is one pool of connections to the Redis or PostgreSQL that nodes share. The sources of a
// process that give the same URL should use the same Cluster. It is safe for concurrent use.
type Cluster struct {
	// SeenLimit is storage.MaxSeen unless it is changed before the first Acquire.
	SeenLimit int

	url func() (string, error)

	mu   sync.Mutex
	pool *pool // nil once closed
	// known has the sources that the server was seen to have, each with our last lease on it, or with nil
	// if a later one was another's.
	known map[string]*lease
}

// A pool is the connections for one value of the URL, which changes when its password is rotated.
type pool struct {
	address
	conn    server.Server
	calls   sync.WaitGroup
	checked atomic.Pointer[time.Time] // when Prepare last passed; nil after an error
	opened  time.Time
	failed  atomic.Bool // a request has had an error other than running out of time
}

// Open checks a redis://, rediss://, postgres:// or postgresql:// URL, and does not connect. It calls
// url again before every request, so that a rotated password is picked up. No error holds the password.
func Open(url func() (string, error)) (*Cluster, error) {
	text, err := url()
	if err != nil {
		return nil, err
	}
	first, err := openPool(text)
	if err != nil {
		return nil, err
	}
	return &Cluster{SeenLimit: storage.MaxSeen, url: url, pool: first, known: map[string]*lease{}}, nil
}

func openPool(text string) (*pool, error) {
	address, err := parseAddress(text)
	if err != nil {
		return nil, err
	}
	p := &pool{address: address, opened: time.Now()}
	p.conn, err = schemes[address.url.Scheme](address.url)
	return p, p.explain(err)
}

// retire closes the pool after its last call. A server that hangs must not hold up the caller.
func (p *pool) retire() {
	go func() {
		p.calls.Wait()
		p.conn.Close()
	}()
}

// Close ends the connections. Leases that are still open are left to expire.
func (c *Cluster) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pool != nil {
		c.pool.retire()
		c.pool = nil
	}
	return nil
}

// currentPool returns the pool for the URL as it is now, and counts a call on it.
//
// It replaces a pool that has failed. After a failover the URL leads to the new primary, but open connections
// stay with the old one, which has many ways to refuse: READONLY, LOADING, MASTERDOWN, NOREPLICAS, 25006.
func (c *Cluster) currentPool() (*pool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pool == nil {
		return nil, storage.ErrClosed
	}
	text, err := c.url()
	if err != nil {
		return nil, err
	}
	if text != c.pool.text || c.pool.failed.Load() && time.Since(c.pool.opened) >= reconnectEvery {
		next, err := openPool(text)
		if err != nil {
			return nil, err
		}
		c.pool.retire()
		c.pool = next
	}
	c.pool.calls.Add(1)
	return c.pool, nil
}

// call makes one request, in a goroutine, as a client may go on waiting for a read after ctx is cancelled.
// So request must use nothing that its caller may change afterwards.
func call[T any](ctx context.Context, c *Cluster, request func(context.Context, server.Server) (T, error)) (T, error) {
	var none, result T
	p, err := c.currentPool()
	if err != nil {
		return none, err
	}
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, server.CallTimeout)
		defer cancel()
	}
	done := make(chan error, 1)
	go func() {
		defer p.calls.Done()
		done <- p.run(ctx, func() (err error) {
			result, err = request(ctx, p.conn)
			return err
		})
	}()
	select {
	case err := <-done:
		return result, p.explain(err)
	case <-ctx.Done():
		return none, p.explain(fmt.Errorf("no answer: %w", ctx.Err()))
	}
}

func (p *pool) run(ctx context.Context, request func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("the answer could not be read: %v", r)
		}
		if err != nil {
			p.checked.Store(nil)
		}
		// The clients drop a connection that is too slow, and a slow server must not be sent more of them.
		if err != nil && ctx.Err() == nil {
			p.failed.Store(true)
		}
	}()
	if at := p.checked.Load(); at == nil || time.Since(*at) > recheckEvery {
		if err := p.conn.Prepare(ctx); err != nil {
			return err
		}
		p.checked.Store(new(time.Now()))
	}
	return request()
}

// Acquire takes the lease on a source for ttl by the server's clock. While another lease runs, even one of
// the same node, it gives ErrInUse and names the holder.
//
// If the server has lost a source that this process has seen there, Acquire writes it back when the last
// lease was ours. Otherwise it gives ErrStateLost until the last holder has done so.
func (c *Cluster) Acquire(ctx context.Context, source, node string, ttl time.Duration) (storage.Lease, error) {
	if ttl < time.Millisecond {
		return nil, fmt.Errorf("a lease of %s is too short", ttl)
	}
	c.mu.Lock()
	last, known := c.known[source]
	c.mu.Unlock()
	if last != nil && last.closed.Load() {
		if err := last.release(ctx); err != nil {
			return nil, err
		}
	}
	want := server.LeaseRequest{Source: source, Node: node, TTL: ttl, Create: !known}
	got, err := call(ctx, c, func(ctx context.Context, s server.Server) (server.LeaseReply, error) { return s.Acquire(ctx, want) })
	if err != nil {
		return nil, err
	}
	switch got.Verdict {
	case server.Accepted:
		l := &lease{View: c.Peek(source), node: node, token: got.Token, ttl: ttl, lock: make(chan struct{}, 1), saved: got.Record}
		if err := l.copyEntries(ctx, last); err != nil {
			c.sawToken(source, got.Token)
			l.abandon(ctx)
			return nil, err
		}
		l.restored.Store(last != nil && last.Restored())
		c.mu.Lock()
		defer c.mu.Unlock()
		c.known[source] = l
		return l, nil
	case server.Behind:
		return nil, fmt.Errorf("%w; the node that last polled it will write it back. If that node is gone, "+
			"import or reset the state, or restart this one to start afresh", ErrStateLost)
	case server.Taken:
		c.sawToken(source, got.Token)
		return nil, fmt.Errorf("%w: node %s holds its lease", storage.ErrInUse, got.Holder)
	}
	return nil, unexpected(got.Verdict)
}

// sawToken notes that the server has a source, under a lease of which we have no copy unless it is our last.
func (c *Cluster) sawToken(source string, token int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ours := c.known[source]; ours == nil || ours.token < token {
		c.known[source] = nil
	}
}

// Peek returns a source's state for reading without a lease.
func (c *Cluster) Peek(source string) View {
	return View{cluster: c, source: source}
}

func unexpected(v server.Verdict) error {
	return fmt.Errorf("the store gave the unexpected answer %.20q", v)
}
