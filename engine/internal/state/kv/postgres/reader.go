package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/plangate/plangate/engine/internal/state/kv"
)

// reader is one transaction. Each of its methods is one round trip.
type reader struct {
	ctx    context.Context
	conn   *pgx.Conn
	estate int32
	now    time.Time
}

func (r *reader) Now() time.Time { return r.now.UTC() }

func (r *reader) send(batch *pgx.Batch) error {
	return missing(r.conn.SendBatch(r.ctx, batch).Close())
}

func (r *reader) Get(keys ...string) ([][]byte, error) {
	wanted := make([][]byte, len(keys))
	for i, key := range keys {
		wanted[i] = []byte(key)
	}
	// A subquery for each key uses the index even when the table has outgrown its statistics.
	rows, _ := r.conn.Query(r.ctx, `SELECT (SELECT value FROM plangate_entries WHERE estate = $1 AND key = wanted.key)
		FROM unnest($2::bytea[]) WITH ORDINALITY AS wanted (key, position) ORDER BY position`, r.estate, wanted)
	values, err := pgx.CollectRows(rows, pgx.RowTo[[]byte]) // It also reports Query's error.
	return values, missing(err)
}

func (r *reader) Scan(span kv.Range) ([]kv.Pair, error) {
	query := `SELECT key, value FROM plangate_entries WHERE estate = $1 AND key >= $2 AND key < $3 ORDER BY key`
	if span.Reverse {
		query += ` DESC`
	}
	low, high := span.Bounds()
	rows, _ := r.conn.Query(r.ctx, query+` LIMIT NULLIF($4, 0)`, r.estate, []byte(low), []byte(high), span.Limit)
	pairs, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (kv.Pair, error) {
		var key, value []byte
		err := row.Scan(&key, &value)
		return kv.Pair{Key: string(key), Value: value}, err
	})
	return pairs, missing(err)
}
