package storage

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

var (
	//go:embed postgres.sql
	postgresSchema string
	//go:embed postgres_letters.sql
	postgresLetters string
)

// postgresServer calls the functions of the two scripts, each in a transaction of its own.
type postgresServer struct{ pool *pgxpool.Pool }

func openPostgres(u *url.URL) (server, error) {
	config, err := pgxpool.ParseConfig(u.String())
	if err != nil {
		return nil, err
	}
	if !u.Query().Has("pool_max_conns") {
		config.MaxConns = poolSize
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectLimit)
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
	return postgresServer{pool}, err
}

func (p postgresServer) close() { p.pool.Close() }

func (p postgresServer) prepare(ctx context.Context) error {
	if err := p.create(ctx, "http_loader_format", postgresSchema); err != nil {
		return err
	}
	var version string
	if err := p.pool.QueryRow(ctx, `SELECT version::text FROM http_loader_format`).Scan(&version); err != nil {
		return err
	}
	if err := checkFormat(version, baseFormat); err != nil {
		return err
	}
	return p.create(ctx, "http_loader_queues", postgresLetters)
}

// create runs a script unless its first table is there. Of nodes that run it at once, all but one wait at
// that table and then fail.
func (p postgresServer) create(ctx context.Context, table, script string) error {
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

func (p postgresServer) hasTable(ctx context.Context, table string) (exists bool, err error) {
	err = p.pool.QueryRow(ctx, `SELECT to_regclass($1) IS NOT NULL`, table).Scan(&exists)
	return exists, err
}

func (p postgresServer) acquire(ctx context.Context, b bid) (g grant, err error) {
	err = p.pool.QueryRow(ctx, `SELECT * FROM http_loader_acquire($1, $2, $3, $4)`, b.source, b.node, b.ttl.Milliseconds(), b.create).
		Scan(&g.verdict, &g.holder, &g.token, &g.state, &g.credentials)
	return g, err
}

func (p postgresServer) read(ctx context.Context, source string) (r record, err error) {
	err = p.pool.QueryRow(ctx, `SELECT token, serial, state, credentials FROM http_loader_sources WHERE name = $1`, source).
		Scan(&r.token, &r.serial, &r.state, &r.credentials)
	if errors.Is(err, pgx.ErrNoRows) {
		return record{}, nil
	}
	return r, err
}

func (p postgresServer) letters(ctx context.Context, source, known string) (lettersRead, error) {
	var ids []string
	var values [][]byte
	got := lettersRead{letters: letters{entries: map[string][]byte{}}}
	err := p.pool.QueryRow(ctx, `SELECT * FROM http_loader_read_letters($1, $2)`, source, known).
		Scan(&got.token, &got.serial, &got.stamp, &ids, &values)
	if err != nil {
		return lettersRead{}, err
	}
	for i, id := range ids {
		got.entries[id] = values[i]
	}
	return got, nil
}

func (p postgresServer) apply(ctx context.Context, w write) (o outcome, err error) {
	var ids []string
	var values [][]byte
	for id, letter := range w.letters.entries {
		ids, values = append(ids, id), append(values, letter)
	}
	err = p.pool.QueryRow(ctx,
		`SELECT * FROM http_loader_write($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)`,
		w.source, w.node, w.ttl.Milliseconds(), w.token, w.serial, w.acknowledged, w.restore,
		w.state, w.credentials, w.clearSeen, w.seen, int64(w.forgetBefore), w.forgetBudget(), w.limit,
		w.letters.stamp, ids, values,
	).Scan(&o.verdict, &o.evicted)
	return o, err
}

func (p postgresServer) lookup(ctx context.Context, source string, ids []ID) (times []uint32, err error) {
	keys := make([][]byte, len(ids))
	for i := range ids {
		keys[i] = ids[i][:]
	}
	err = p.pool.QueryRow(ctx, `SELECT http_loader_lookup($1, $2)`, source, keys).Scan(&times)
	return times, err
}

func (p postgresServer) scan(ctx context.Context, source string, from scanPoint) ([]Sighting, error) {
	rows, _ := p.pool.Query(ctx, `SELECT id, at FROM http_loader_seen
		WHERE source = (SELECT number FROM http_loader_sources WHERE name = $1) AND at > 0 AND (at, id) > ($2, $3)
		ORDER BY at, id LIMIT $4`, source, int64(from.last.At), from.last.ID[:], scanBatch) // the rows carry the error
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (s Sighting, err error) {
		var id []byte
		err = row.Scan(&id, &s.At)
		copy(s.ID[:], id)
		return s, err
	})
}

func (p postgresServer) announce(ctx context.Context, node string, note []byte, ttl time.Duration) (notes map[string]string, err error) {
	err = p.pool.QueryRow(ctx, `SELECT http_loader_announce($1, $2, $3)`, node, ttl.Milliseconds(), string(note)).Scan(&notes)
	return notes, err
}
