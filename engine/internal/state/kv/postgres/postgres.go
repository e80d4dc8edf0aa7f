package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/engine/internal/sys/waits"
)

// The advisory lock is there because two CREATE TABLE IF NOT EXISTS at once can collide.
const createTables = `
SELECT pg_advisory_xact_lock(hashtext('plangate_estates'));
CREATE TABLE IF NOT EXISTS plangate_estates (
	id      integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	name    text NOT NULL UNIQUE,
	commits bigint NOT NULL DEFAULT 0,
	latest  bytea NOT NULL DEFAULT ''
);
CREATE TABLE IF NOT EXISTS plangate_entries (
	estate integer NOT NULL,
	key    bytea NOT NULL,
	value  bytea NOT NULL,
	PRIMARY KEY (estate, key)
)`

type db struct {
	pool   *pgxpool.Pool
	estate string
	place  string
	// servers counts the ways to connect that the URL gives.
	servers int
	bounds  bounds
	waits   *waits.Reporter
}

// Open connects to the estate that the URL's estate parameter names.
// Only with create set does it make missing tables or a missing estate.
func Open(ctx context.Context, location string, create bool, reporter *waits.Reporter) (kv.Backend, error) {
	t, err := parse(location)
	if err != nil {
		return nil, err
	}
	pool, err := newPool(ctx, t.config)
	if err != nil {
		return nil, err
	}
	d := &db{
		pool: pool, estate: t.estate, place: t.String(),
		servers: 1 + len(t.config.ConnConfig.Fallbacks), bounds: t.bounds, waits: reporter,
	}
	if err := d.find(ctx, create); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *db) find(ctx context.Context, create bool) error {
	err := d.connected(ctx, request{impatient: true}, func(r *reader) error {
		_, err := ask[int32](r, `SELECT id FROM plangate_estates WHERE name = $1`, d.estate)
		return err
	})
	if !create || !errors.Is(err, kv.ErrMissing) {
		return err
	}
	return d.connected(ctx, request{writes: true}, func(r *reader) error {
		haveTables, err := ask[bool](r, `SELECT to_regclass('plangate_entries') IS NOT NULL`)
		if err != nil {
			return err
		}
		if !haveTables { // A role that may not create tables can still start an estate in existing ones.
			if err := r.exec(createTables); err != nil {
				return err
			}
		}
		var batch pgx.Batch
		batch.Queue(`INSERT INTO plangate_estates (name) VALUES ($1) ON CONFLICT DO NOTHING`, d.estate)
		return r.send(&batch)
	})
}

func (d *db) String() string { return d.place }
