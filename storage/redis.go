package storage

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
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"
)

const (
	redisFormatKey = "http_loader:format"
	redisNodesKey  = "http_loader:nodes"

	// trustIdle is how long a connection may lie idle and be used untested.
	trustIdle = 50 * time.Millisecond
)

var (
	//go:embed redis.lua
	redisSource string
	redisScript = redis.NewScript(-1, redisSource) // each call gives the number of keys
)

// redisServer keeps two hashes and a sorted set for each source. No key has a time to live, so the volatile
// eviction policies leave them alone. The client is redigo, as go-redis would add a third to the library.
type redisServer struct{ pool *redis.Pool }

func recordKey(source string) string  { return "http_loader:source:" + source }
func seenKey(source string) string    { return "http_loader:seen:" + source }
func lettersKey(source string) string { return "http_loader:letters:" + source }

func sourceKeys(source string) []string {
	return []string{recordKey(source), seenKey(source), lettersKey(source)}
}

func openRedis(u url.URL) (server, error) {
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
	return redisServer{&redis.Pool{
		MaxIdle: poolSize, MaxActive: poolSize, Wait: true,
		DialContext: func(ctx context.Context) (redis.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, connectLimit)
			defer cancel()
			return redis.DialURLContext(ctx, u.String(), redis.DialTLSConfig(config), redis.DialTLSHandshakeTimeout(connectLimit),
				redis.DialReadTimeout(callLimit), redis.DialWriteTimeout(callLimit))
		},
		TestOnBorrowContext: func(ctx context.Context, conn redis.Conn, lastUsed time.Time) (err error) {
			if time.Since(lastUsed) > trustIdle {
				_, err = redis.DoContext(conn, ctx, "PING")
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
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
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

func (r redisServer) close() { _ = r.pool.Close() } // nothing is buffered

// with lends a connection for one request. The reply is of whatever type the command gives.
func (r redisServer) with(ctx context.Context, request func(redis.Conn) (any, error)) (any, error) {
	conn, err := r.pool.GetContext(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return request(conn)
}

func (r redisServer) do(ctx context.Context, command string, args ...any) (any, error) {
	return r.with(ctx, func(conn redis.Conn) (any, error) { return redis.DoContext(conn, ctx, command, args...) })
}

func (r redisServer) prepare(ctx context.Context) error {
	// Hosted servers often withhold CONFIG, but not INFO.
	info, err := redis.String(r.do(ctx, "INFO"))
	if err != nil {
		return err
	}
	if err := checkRedis(info); err != nil {
		return err
	}
	version, err := redis.String(r.do(ctx, "GET", redisFormatKey))
	if errors.Is(err, redis.ErrNil) {
		version = baseFormat
		_, err = r.do(ctx, "SETNX", redisFormatKey, version)
	}
	if err != nil {
		return err
	}
	return checkFormat(version, baseFormat)
}

// checkRedis refuses a server by what INFO says of it.
func checkRedis(info string) error {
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

func (r redisServer) run(ctx context.Context, keys []string, args ...any) ([]string, error) {
	return redis.Strings(r.with(ctx, func(conn redis.Conn) (any, error) {
		return redisScript.DoContext(ctx, conn, redis.Args{len(keys)}.AddFlat(keys).Add(args...)...)
	}))
}

func (r redisServer) acquire(ctx context.Context, b bid) (grant, error) {
	// With all the keys, a proxy that shards them refuses the bid, and not only the first commit.
	reply, err := r.run(ctx, sourceKeys(b.source), "acquire", b.node, b.ttl.Milliseconds(), b.create)
	if err != nil {
		return grant{}, err
	}
	got, err := parseRecord(reply[2:])
	return grant{verdict: verdict(reply[0]), holder: reply[1], record: got}, err
}

func (r redisServer) read(ctx context.Context, source string) (record, error) {
	reply, err := r.run(ctx, []string{recordKey(source)}, "read")
	if err != nil {
		return record{}, err
	}
	return parseRecord(reply)
}

func parseRecord(fields []string) (record, error) {
	token, serial, err := parseTokenAndSerial(fields)
	return record{token: token, serial: serial, state: []byte(fields[2]), credentials: []byte(fields[3])}, err
}

func parseTokenAndSerial(fields []string) (token, serial int64, err error) {
	token, tokenErr := strconv.ParseInt(fields[0], 10, 64)
	serial, serialErr := strconv.ParseInt(fields[1], 10, 64)
	return token, serial, errors.Join(tokenErr, serialErr)
}

func (r redisServer) letters(ctx context.Context, source, known string) (lettersRead, error) {
	reply, err := r.run(ctx, sourceKeys(source), "letters", known)
	if err != nil {
		return lettersRead{}, err
	}
	got := lettersRead{letters: letters{stamp: reply[2], entries: map[string][]byte{}}}
	for pair := range slices.Chunk(reply[3:], 2) {
		got.entries[pair[0]] = []byte(pair[1])
	}
	got.token, got.serial, err = parseTokenAndSerial(reply)
	return got, err
}

func (r redisServer) apply(ctx context.Context, w write) (outcome, error) {
	var fields redis.Args
	if w.state != nil {
		fields = fields.Add("state", w.state)
	}
	if w.credentials != nil {
		fields = fields.Add("credentials", w.credentials)
	}
	if w.letters.stamp != "" {
		fields = fields.Add("stamp", w.letters.stamp)
	}
	args := redis.Args{
		"apply", w.node, w.ttl.Milliseconds(), w.token, w.serial, w.acknowledged, w.restore,
		w.clearSeen, w.seen, w.forgetBefore, w.forgetBudget(), w.limit, len(fields),
	}.Add(fields...)
	for id, letter := range w.letters.entries {
		args = args.Add(id, letter != nil, letter)
	}
	reply, err := r.run(ctx, sourceKeys(w.source), args...)
	if err != nil {
		return outcome{}, err
	}
	evicted, err := strconv.Atoi(reply[1])
	return outcome{verdict: verdict(reply[0]), evicted: evicted}, err
}

func (r redisServer) lookup(ctx context.Context, source string, ids []ID) ([]uint32, error) {
	args := redis.Args{seenKey(source)}
	for i := range ids {
		args = append(args, ids[i][:])
	}
	scores, err := redis.Float64s(r.do(ctx, "ZMSCORE", args...))
	times := make([]uint32, len(scores))
	for i, score := range scores {
		times[i] = uint32(score)
	}
	return times, err
}

// scan goes from the newest, as forgetting the oldest meanwhile then moves no ranks.
func (r redisServer) scan(ctx context.Context, source string, from scanPoint) ([]Sighting, error) {
	pairs, err := redis.Strings(r.do(ctx, "ZREVRANGE", seenKey(source), from.count, from.count+scanBatch-1, "WITHSCORES"))
	batch := make([]Sighting, len(pairs)/2)
	for i := range batch {
		score, scoreErr := strconv.ParseFloat(pairs[2*i+1], 64)
		copy(batch[i].ID[:], pairs[2*i])
		batch[i].At, err = uint32(score), cmp.Or(err, scoreErr)
	}
	return batch, err
}

func (r redisServer) announce(ctx context.Context, node string, note []byte, ttl time.Duration) (map[string]string, error) {
	reply, err := r.run(ctx, []string{redisNodesKey}, "announce", node, ttl.Milliseconds(), note)
	notes := map[string]string{}
	for ; len(reply) >= 2; reply = reply[2:] {
		notes[reply[0]] = reply[1]
	}
	return notes, err
}
