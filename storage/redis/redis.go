// Package redis implements server.Server on Redis.
package redis

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"http_loader/storage"
	"http_loader/storage/server"

	redigo "github.com/gomodule/redigo/redis"
)

const (
	formatKey = "http_loader:format"
	nodesKey  = "http_loader:nodes"

	// trustIdle is how long a connection may lie idle and be used untested.
	trustIdle = 50 * time.Millisecond
)

var (
	//go:embed redis.lua
	scriptText string
	script     = redigo.NewScript(-1, scriptText) // each call gives the number of keys
)

// A client keeps two hashes and a sorted set for each source. No key has a time to live, so the volatile
// eviction policies leave them alone. It uses redigo, as go-redis would add a third to the library.
type client struct{ pool *redigo.Pool }

func recordKey(source string) string  { return "http_loader:source:" + source }
func seenKey(source string) string    { return "http_loader:seen:" + source }
func entriesKey(source string) string { return "http_loader:entries:" + source }

func sourceKeys(source string) []string {
	return []string{recordKey(source), seenKey(source), entriesKey(source)}
}

// Open checks a redis:// or rediss:// URL, and does not connect.
func Open(u *url.URL) (server.Server, error) {
	var config *tls.Config
	if u.Scheme == "rediss" {
		config = &tls.Config{ServerName: u.Hostname(), MinVersion: tls.VersionTLS12}
	}
	if err := configureTLS(config, u.Query()); err != nil {
		return nil, err
	}
	if database := strings.TrimPrefix(u.Path, "/"); strings.Trim(database, "0123456789") != "" {
		return nil, fmt.Errorf("%q is not a database number", database)
	}
	return client{&redigo.Pool{
		MaxIdle: server.PoolSize, MaxActive: server.PoolSize, Wait: true,
		DialContext: func(ctx context.Context) (redigo.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, server.ConnectTimeout)
			defer cancel()
			return redigo.DialURLContext(ctx, u.String(), redigo.DialTLSConfig(config), redigo.DialTLSHandshakeTimeout(server.ConnectTimeout),
				redigo.DialReadTimeout(server.CallTimeout), redigo.DialWriteTimeout(server.CallTimeout))
		},
		TestOnBorrowContext: func(ctx context.Context, conn redigo.Conn, lastUsed time.Time) (err error) {
			if time.Since(lastUsed) > trustIdle {
				_, err = redigo.DoContext(conn, ctx, "PING")
			}
			return err
		},
	}}, nil
}

// configureTLS takes the parameters under PostgreSQL's names, so that there is one set to learn.
func configureTLS(config *tls.Config, query url.Values) error {
	for name := range query {
		if name != "sslrootcert" && name != "sslcert" && name != "sslkey" {
			return fmt.Errorf("the parameter %q is not one of sslrootcert, sslcert and sslkey", name)
		}
		if config == nil {
			return fmt.Errorf("the parameter %s needs rediss://", name)
		}
	}
	if query.Has("sslrootcert") {
		pem, err := os.ReadFile(query.Get("sslrootcert"))
		if err != nil {
			return fmt.Errorf("sslrootcert: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return errors.New("sslrootcert: the file holds no certificate")
		}
	}
	if query.Has("sslcert") || query.Has("sslkey") {
		// Read for each connection, so that a renewed certificate is picked up.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			pair, err := tls.LoadX509KeyPair(query.Get("sslcert"), query.Get("sslkey"))
			return &pair, err
		}
		if _, err := config.GetClientCertificate(nil); err != nil {
			return fmt.Errorf("sslcert and sslkey: %w", err)
		}
	}
	return nil
}

func (r client) Close() { _ = r.pool.Close() } // nothing is buffered

// with lends a connection for one request. The reply is of whatever type the command gives.
func (r client) with(ctx context.Context, request func(redigo.Conn) (any, error)) (any, error) {
	conn, err := r.pool.GetContext(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return request(conn)
}

func (r client) do(ctx context.Context, command string, args ...any) (any, error) {
	return r.with(ctx, func(conn redigo.Conn) (any, error) { return redigo.DoContext(conn, ctx, command, args...) })
}

func (r client) Prepare(ctx context.Context) error {
	// Hosted servers often withhold CONFIG, but not INFO.
	info, err := redigo.String(r.do(ctx, "INFO"))
	if err != nil {
		return err
	}
	if err := checkInfo(info); err != nil {
		return err
	}
	version, err := redigo.String(r.do(ctx, "GET", formatKey))
	if errors.Is(err, redigo.ErrNil) {
		version = server.Format
		_, err = r.do(ctx, "SETNX", formatKey, version)
	}
	if err != nil {
		return err
	}
	return storage.CheckFormat(version, server.Format)
}

// checkInfo refuses a server by what INFO says of it.
func checkInfo(info string) error {
	for line := range strings.Lines(info) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch {
		case name == "cluster_enabled" && value == "1":
			return errors.New("it is a node of a Redis Cluster, which is not supported; use a Redis without cluster mode, or PostgreSQL")
		case name == "redis_mode" && value == "sentinel":
			return errors.New("it is a Sentinel, which is not supported; give an address that leads to the primary")
		case name == "maxmemory_policy" && strings.HasPrefix(value, "allkeys"):
			return fmt.Errorf("its maxmemory-policy is %s, which may drop our keys; set it to noeviction or a volatile policy", value)
		}
	}
	return nil
}

// run calls the script. It answers with a list of texts.
func (r client) run(ctx context.Context, keys []string, args ...any) (any, error) {
	return r.with(ctx, func(conn redigo.Conn) (any, error) {
		return script.DoContext(ctx, conn, redigo.Args{len(keys)}.AddFlat(keys).Add(args...)...)
	})
}

func (r client) Acquire(ctx context.Context, request server.LeaseRequest) (got server.LeaseReply, err error) {
	// With all the keys, a proxy that shards them refuses the lease, and not only the first commit.
	reply, err := redigo.Values(r.run(ctx, sourceKeys(request.Source), "acquire", request.Node, request.TTL.Milliseconds(), request.Create))
	if err == nil {
		_, err = redigo.Scan(reply, &got.Verdict, &got.Holder, &got.Token, &got.Serial, &got.State, &got.Credentials)
	}
	return got, err
}

func (r client) Read(ctx context.Context, source string) (got server.Record, err error) {
	reply, err := redigo.Values(r.run(ctx, []string{recordKey(source)}, "read"))
	if err == nil {
		_, err = redigo.Scan(reply, &got.Token, &got.Serial, &got.State, &got.Credentials)
	}
	return got, err
}

func (r client) Entries(ctx context.Context, source, known, prefix string) (got server.EntriesReply, err error) {
	reply, err := redigo.Values(r.run(ctx, sourceKeys(source), "entries", known, prefix))
	if err != nil {
		return got, err
	}
	entries, err := redigo.StringMap(redigo.Scan(reply, &got.Token, &got.Serial, &got.Stamp, &got.Evicted))
	got.Values = map[string][]byte{}
	for name, value := range entries {
		got.Values[name] = []byte(value)
	}
	return got, err
}

func (r client) Apply(ctx context.Context, w server.Write) (got server.WriteReply, err error) {
	var fields redigo.Args
	if w.State != nil {
		fields = fields.Add("state", w.State)
	}
	if w.Credentials != nil {
		fields = fields.Add("credentials", w.Credentials)
	}
	if w.Entries.Stamp != "" {
		fields = fields.Add("stamp", w.Entries.Stamp)
	}
	args := redigo.Args{
		"apply", w.Node, w.TTL.Milliseconds(), w.Token, w.Serial, w.Acknowledged, w.Restore,
		w.ClearSeen, w.Seen, w.ForgetBefore, w.ForgetBudget(), w.Limit, w.Evicted, len(fields),
	}.Add(fields...)
	for name, value := range w.Entries.Values {
		args = args.Add(name, value != nil, value)
	}
	reply, err := redigo.Values(r.run(ctx, sourceKeys(w.Source), args...))
	if err == nil {
		_, err = redigo.Scan(reply, &got.Verdict, &got.Evicted, &got.Through)
	}
	return got, err
}

// Lookup asks for the date of eviction after the ids, in the same round trip.
func (r client) Lookup(ctx context.Context, source string, ids []storage.ID) (got server.LookupReply, err error) {
	args := redigo.Args{seenKey(source)}
	for i := range ids {
		args = append(args, ids[i][:])
	}
	replies, err := redigo.Values(r.with(ctx, func(conn redigo.Conn) (any, error) {
		if err := cmp.Or(conn.Send("ZMSCORE", args...), conn.Send("HMGET", recordKey(source), "evicted")); err != nil {
			return nil, err
		}
		return redigo.DoContext(conn, ctx, "")
	}))
	if err != nil {
		return got, err
	}
	scores, scoresErr := redigo.Float64s(replies[0], nil)
	evicted, evictedErr := redigo.Int64s(replies[1], nil)
	if err := cmp.Or(scoresErr, evictedErr); err != nil {
		return got, err
	}
	got.Dates, got.Evicted = make([]uint32, len(scores)), uint32(evicted[0])
	for i, score := range scores {
		got.Dates[i] = uint32(score)
	}
	return got, nil
}

// Scan goes from the newest, as forgetting the oldest meanwhile then moves no ranks.
func (r client) Scan(ctx context.Context, source string, from server.ScanPoint) ([]storage.Sighting, error) {
	pairs, err := redigo.Strings(r.do(ctx, "ZREVRANGE", seenKey(source), from.Count, from.Count+server.ScanBatch-1, "WITHSCORES"))
	batch := make([]storage.Sighting, len(pairs)/2)
	for i := range batch {
		score, scoreErr := strconv.ParseFloat(pairs[2*i+1], 64)
		copy(batch[i].ID[:], pairs[2*i])
		batch[i].At, err = uint32(score), cmp.Or(err, scoreErr)
	}
	return batch, err
}

func (r client) Announce(ctx context.Context, node string, note []byte, ttl time.Duration) (map[string]string, error) {
	return redigo.StringMap(r.run(ctx, []string{nodesKey}, "announce", node, ttl.Milliseconds(), note))
}
