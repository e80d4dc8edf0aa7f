package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/plangate/plangate/engine/internal/state/kv"
)

// reader is one attempt at a transaction. Each of its methods is one round trip.
type reader struct {
	ctx  context.Context
	db   *db
	conn *pgx.Conn
	// anyServer says that a standby will do.
	anyServer bool
	// patience is how long the server may be silent.
	patience time.Duration
	// trouble is what the failures so far say about another attempt.
	trouble trouble

	estate int32
	now    time.Time
}

func (r *reader) Now() time.Time { return r.now.UTC() }

func (r *reader) send(batch *pgx.Batch) error {
	return r.roundTrip(func(ctx context.Context) error { return r.conn.SendBatch(ctx, batch).Close() })
}

// exec runs statements that have no parameters.
func (r *reader) exec(sql string) error {
	return r.roundTrip(func(ctx context.Context) error {
		_, err := r.conn.Exec(ctx, sql)
		return err
	})
}

// ask returns the one value that a query gives.
func ask[T any](r *reader, query string, arguments ...any) (value T, err error) {
	err = r.roundTrip(func(ctx context.Context) error { return r.conn.QueryRow(ctx, query, arguments...).Scan(&value) })
	return value, err
}

func collect[T any](r *reader, convert pgx.RowToFunc[T], query string, arguments ...any) (all []T, err error) {
	err = r.roundTrip(func(ctx context.Context) (err error) {
		rows, _ := r.conn.Query(ctx, query, arguments...)
		all, err = pgx.CollectRows(rows, convert) // It also reports Query's error.
		return err
	})
	return all, err
}

func (r *reader) Get(keys ...string) ([][]byte, error) {
	wanted := make([][]byte, len(keys))
	for i, key := range keys {
		wanted[i] = []byte(key)
	}
	// A subquery for each key uses the index even when the table has outgrown its statistics.
	const query = `SELECT (SELECT value FROM plangate_entries WHERE estate = $1 AND key = wanted.key)
		FROM unnest($2::bytea[]) WITH ORDINALITY AS wanted (key, position) ORDER BY position`
	return collect(r, pgx.RowTo[[]byte], query, r.estate, wanted)
}

func (r *reader) Scan(span kv.Range) ([]kv.Pair, error) {
	query := `SELECT key, value FROM plangate_entries WHERE estate = $1 AND key >= $2 AND key < $3 ORDER BY key`
	if span.Reverse {
		query += ` DESC`
	}
	low, high := span.Bounds()
	return collect(r, rowToPair, query+` LIMIT NULLIF($4, 0)`, r.estate, []byte(low), []byte(high), span.Limit)
}

func rowToPair(row pgx.CollectableRow) (kv.Pair, error) {
	var key, value []byte
	err := row.Scan(&key, &value)
	return kv.Pair{Key: string(key), Value: value}, err
}
