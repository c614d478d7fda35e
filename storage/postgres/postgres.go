// Package postgres implements server.Server on PostgreSQL.
package postgres

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"time"

	"http_loader/storage"
	"http_loader/storage/server"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

var (
	//go:embed schema.sql
	schemaScript string
	//go:embed entries.sql
	entriesScript string
)

// A client calls the functions of the two scripts, each in a transaction of its own.
type client struct{ pool *pgxpool.Pool }

// Open checks a postgres:// or postgresql:// URL, and does not connect.
func Open(u *url.URL) (server.Server, error) {
	config, err := pgxpool.ParseConfig(u.String())
	if err != nil {
		return nil, err
	}
	if !u.Query().Has("pool_max_conns") {
		config.MaxConns = server.PoolSize
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, server.ConnectTimeout)
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "http_loader")
	if !u.Query().Has("default_query_exec_mode") {
		// A named statement lives in a session, which a pooler such as PgBouncer hands from client to client.
		conn.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	if !u.Query().Has("target_session_attrs") {
		// Of several hosts or addresses, a standby must be passed over.
		conn.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return client{pool}, err
}

func (p client) Close() { p.pool.Close() }

func (p client) Prepare(ctx context.Context) error {
	if err := p.create(ctx, "http_loader_format", schemaScript); err != nil {
		return err
	}
	var version string
	if err := p.pool.QueryRow(ctx, `SELECT version::text FROM http_loader_format`).Scan(&version); err != nil {
		return err
	}
	if err := storage.CheckFormat(version, server.Format); err != nil {
		return err
	}
	return p.create(ctx, "http_loader_heads", entriesScript)
}

// create runs a script unless its first table is there. Of nodes that run it at once, all but one wait at
// that table and then fail.
func (p client) create(ctx context.Context, table, script string) error {
	if exists, err := p.hasTable(ctx, table); exists || err != nil {
		return err
	}
	_, err := p.pool.Exec(ctx, script, pgx.QueryExecModeSimpleProtocol)
	if err == nil {
		return nil
	}
	if exists, _ := p.hasTable(ctx, table); exists { // the script's error says more than this one's
		return nil
	}
	return fmt.Errorf("cannot create the table %s: %w", table, err)
}

func (p client) hasTable(ctx context.Context, table string) (exists bool, err error) {
	err = p.pool.QueryRow(ctx, `SELECT to_regclass($1) IS NOT NULL`, table).Scan(&exists)
	return exists, err
}

func (p client) Acquire(ctx context.Context, r server.LeaseRequest) (reply server.LeaseReply, err error) {
	err = p.pool.QueryRow(ctx, `SELECT * FROM http_loader_acquire($1, $2, $3, $4)`, r.Source, r.Node, r.TTL.Milliseconds(), r.Create).
		Scan(&reply.Verdict, &reply.Holder, &reply.Token, &reply.State, &reply.Credentials)
	return reply, err
}

func (p client) Read(ctx context.Context, source string) (r server.Record, err error) {
	err = p.pool.QueryRow(ctx, `SELECT token, serial, state, credentials FROM http_loader_sources WHERE name = $1`, source).
		Scan(&r.Token, &r.Serial, &r.State, &r.Credentials)
	if errors.Is(err, pgx.ErrNoRows) {
		return server.Record{}, nil
	}
	return r, err
}

func (p client) Entries(ctx context.Context, source, known, prefix string) (got server.EntriesReply, err error) {
	var names []string
	var values [][]byte
	err = p.pool.QueryRow(ctx, `SELECT * FROM http_loader_read_entries($1, $2, $3)`, source, known, prefix).
		Scan(&got.Token, &got.Serial, &got.Stamp, &got.Evicted, &names, &values)
	if err != nil {
		return server.EntriesReply{}, err
	}
	got.Values = map[string][]byte{}
	for i, name := range names {
		got.Values[name] = values[i]
	}
	return got, nil
}

func (p client) Apply(ctx context.Context, w server.Write) (reply server.WriteReply, err error) {
	var names []string
	var values [][]byte
	for name, value := range w.Entries.Values {
		names, values = append(names, name), append(values, value)
	}
	err = p.pool.QueryRow(ctx,
		`SELECT * FROM http_loader_write($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)`,
		w.Source, w.Node, w.TTL.Milliseconds(), w.Token, w.Serial, w.Acknowledged, w.Restore,
		w.State, w.Credentials, w.ClearSeen, w.Seen, int64(w.ForgetBefore), w.ForgetBudget(), w.Limit, int64(w.Evicted),
		w.Entries.Stamp, names, values,
	).Scan(&reply.Verdict, &reply.Evicted, &reply.Through)
	return reply, err
}

// Lookup is one statement, so that both of its parts see one snapshot.
func (p client) Lookup(ctx context.Context, source string, ids []storage.ID) (reply server.LookupReply, err error) {
	keys := make([][]byte, len(ids))
	for i := range ids {
		keys[i] = ids[i][:]
	}
	err = p.pool.QueryRow(ctx, `SELECT http_loader_lookup($1, $2), coalesce((SELECT evicted FROM http_loader_heads WHERE source = $1), 0)`,
		source, keys).Scan(&reply.Dates, &reply.Evicted)
	return reply, err
}

func (p client) Scan(ctx context.Context, source string, from server.ScanPoint) ([]storage.Sighting, error) {
	rows, _ := p.pool.Query(ctx, `SELECT id, at FROM http_loader_seen
		WHERE source = (SELECT number FROM http_loader_sources WHERE name = $1) AND at > 0 AND (at, id) > ($2, $3)
		ORDER BY at, id LIMIT $4`, source, int64(from.Last.At), from.Last.ID[:], server.ScanBatch) // the rows carry the error
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (s storage.Sighting, err error) {
		var id []byte
		err = row.Scan(&id, &s.At)
		copy(s.ID[:], id)
		return s, err
	})
}

func (p client) Announce(ctx context.Context, node string, note []byte, ttl time.Duration) (notes map[string]string, err error) {
	err = p.pool.QueryRow(ctx, `SELECT http_loader_announce($1, $2, $3)`, node, ttl.Milliseconds(), string(note)).Scan(&notes)
	return notes, err
}
