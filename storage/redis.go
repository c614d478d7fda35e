package storage

import (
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

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
)

const (
	redisFormatKey = "http_loader:format"
	redisNodesKey  = "http_loader:nodes"
)

var (
	//go:embed redis.lua
	redisSource string
	redisScript = redis.NewScript(redisSource)
)

// redisServer keeps a hash and a sorted set for each source. No key has a time to live, so the volatile
// eviction policies leave them alone.
type redisServer struct{ client *redis.Client }

func recordKey(source string) string { return "http_loader:source:" + source }
func seenKey(source string) string   { return "http_loader:seen:" + source }

func openRedis(u url.URL) (server, error) {
	query := u.Query()
	u.RawQuery = ""
	options, err := redis.ParseURL(u.String())
	if err != nil {
		return nil, err
	}
	if err := configureTLS(options.TLSConfig, query); err != nil {
		return nil, err
	}
	options.Protocol, options.DisableIdentity = 2, true
	options.PoolSize, options.PipelinePoolSize = poolSize, -1
	options.MaxRetries, options.DialerRetries = -1, 1 // the caller backs off and says why
	options.DialTimeout, options.ReadTimeout, options.ContextTimeoutEnabled = connectLimit, callLimit, true
	logging.Disable() // it would print to Fluent Bit's standard error what it also returns
	return redisServer{redis.NewClient(options)}, nil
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

func (r redisServer) close() { _ = r.client.Close() } // nothing is buffered

func (r redisServer) prepare(ctx context.Context) error {
	// Hosted servers often withhold CONFIG, but not INFO.
	info, err := r.client.Info(ctx, "memory").Result()
	if err != nil {
		return err
	}
	for line := range strings.Lines(info) {
		if policy, ok := strings.CutPrefix(strings.TrimSpace(line), "maxmemory_policy:"); ok && strings.HasPrefix(policy, "allkeys") {
			return fmt.Errorf("its maxmemory-policy is %s, which may drop our keys; set it to noeviction or a volatile policy", policy)
		}
	}
	version, err := r.client.Get(ctx, redisFormatKey).Result()
	if errors.Is(err, redis.Nil) {
		version, err = strconv.Itoa(format), r.client.SetNX(ctx, redisFormatKey, format, 0).Err()
	}
	if err != nil {
		return err
	}
	return checkFormat(version)
}

func (r redisServer) run(ctx context.Context, keys []string, args ...any) ([]string, error) {
	return redisScript.Run(ctx, r.client, keys, args...).StringSlice()
}

func (r redisServer) acquire(ctx context.Context, b bid) (grant, error) {
	reply, err := r.run(ctx, []string{recordKey(b.source)}, "acquire", b.node, b.ttl.Milliseconds(), b.create)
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
	token, tokenErr := strconv.ParseInt(fields[0], 10, 64)
	serial, serialErr := strconv.ParseInt(fields[1], 10, 64)
	return record{token: token, serial: serial, state: []byte(fields[2]), credentials: []byte(fields[3])}, errors.Join(tokenErr, serialErr)
}

func (r redisServer) apply(ctx context.Context, w write) (outcome, error) {
	args := []any{
		"apply", w.node, w.ttl.Milliseconds(), w.token, w.serial, w.acknowledged, w.restore,
		w.clearSeen, w.seen, w.forgetBefore, w.forgetBudget(), w.limit,
	}
	if w.state != nil {
		args = append(args, "state", w.state)
	}
	if w.credentials != nil {
		args = append(args, "credentials", w.credentials)
	}
	reply, err := r.run(ctx, []string{recordKey(w.source), seenKey(w.source)}, args...)
	if err != nil {
		return outcome{}, err
	}
	evicted, err := strconv.Atoi(reply[1])
	return outcome{verdict: verdict(reply[0]), evicted: evicted}, err
}

func (r redisServer) lookup(ctx context.Context, source string, ids []ID) ([]uint32, error) {
	members := make([]string, len(ids))
	for i := range ids {
		members[i] = string(ids[i][:])
	}
	scores, err := r.client.ZMScore(ctx, seenKey(source), members...).Result()
	times := make([]uint32, len(scores))
	for i, score := range scores {
		times[i] = uint32(score)
	}
	return times, err
}

// scan goes from the newest, as forgetting the oldest meanwhile then moves no ranks.
func (r redisServer) scan(ctx context.Context, source string, from scanPoint) ([]Sighting, error) {
	members, err := r.client.ZRevRangeWithScores(ctx, seenKey(source), int64(from.count), int64(from.count+scanBatch-1)).Result()
	batch := make([]Sighting, len(members))
	for i, member := range members {
		id, _ := member.Member.(string)
		copy(batch[i].ID[:], id)
		batch[i].At = uint32(member.Score)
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
