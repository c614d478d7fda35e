package storage

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"net/url"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

//go:embed postgres.sql
var postgresSchema string

const undefinedTable = "42P01"

// postgresServer calls the functions of postgres.sql, each in a transaction of its own.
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
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return postgresServer{pool}, err
}

func (p postgresServer) close() { p.pool.Close() }

func (p postgresServer) prepare(ctx context.Context) error {
	err := p.checkFormat(ctx)
	if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.Code != undefinedTable {
		return err
	}
	_, err = p.pool.Exec(ctx, postgresSchema, pgx.QueryExecModeSimpleProtocol)
	if err != nil && p.checkFormat(ctx) == nil {
		return nil // another node was first
	}
	return err
}

func (p postgresServer) checkFormat(ctx context.Context) error {
	var version string
	if err := p.pool.QueryRow(ctx, `SELECT version::text FROM http_loader_format`).Scan(&version); err != nil {
		return err
	}
	return checkFormat(version)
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

func (p postgresServer) apply(ctx context.Context, w write) (o outcome, err error) {
	err = p.pool.QueryRow(ctx, `SELECT * FROM http_loader_apply($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`,
		w.source, w.node, w.ttl.Milliseconds(), w.token, w.serial, w.acknowledged, w.restore,
		w.state, w.credentials, w.clearSeen, w.seen, int64(w.forgetBefore), w.forgetBudget(), w.limit,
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
