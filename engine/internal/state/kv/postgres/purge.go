package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// bulkPatience is how long the server may be silent while it works through a whole table.
const bulkPatience = 10 * time.Minute

var errOldSnapshot = errors.New(
	"an old transaction, a dump or a standby's query can still see them; pg_stat_activity shows which",
)

// Purge has the server write the table anew, since it leaves deleted rows in their pages until it needs the room.
// The table is locked meanwhile, for every estate in it. The write-ahead log is beyond reach.
func (d *db) Purge(ctx context.Context) error {
	return d.connected(ctx, request{writes: true}, func(r *reader) error {
		// Waiting in line behind a dump would hold up all who come later, so this waits only briefly, and again.
		probe := fmt.Sprintf(`BEGIN; SET LOCAL lock_timeout = %d; LOCK TABLE plangate_entries; COMMIT`, r.lockWait())
		if err := r.exec(probe); err != nil {
			return err
		}
		r.patience = max(r.patience, bulkPatience)
		if err := r.rewriteTable("plangate_entries", "the table's owner"); err != nil {
			return err
		}

		// The planner's statistics quote whole keys and values.
		const query = `SELECT EXISTS (SELECT FROM pg_stats WHERE tablename = 'plangate_entries'
			AND schemaname = ANY (current_schemas(false)))`
		sampled, err := ask[bool](r, query)
		if err != nil || !sampled {
			return err
		}
		if err := r.exec(`ANALYZE plangate_entries`); err != nil {
			return err
		}
		return r.rewriteTable("pg_catalog.pg_statistic", "the database's owner")
	})
}

// rewriteTable returns once a table's files hold no row that was deleted before the call.
func (r *reader) rewriteTable(table, whoMay string) error {
	mark, err := ask[string](r, `SELECT (txid_current() % 4294967296)::text`)
	if err != nil {
		return err
	}
	giveUp := time.Now().Add(r.db.bounds.purge)
	for pause := 50 * time.Millisecond; ; pause *= 2 {
		if err := r.vacuumFull(table, whoMay); err != nil {
			return err
		}
		// VACUUM FULL copies the deleted rows that someone can still see, and notes the oldest such transaction.
		const query = `SELECT age(relfrozenxid) < age($2::text::xid) FROM pg_class WHERE oid = $1::text::regclass`
		clean, err := ask[bool](r, query, table, mark)
		if err != nil || clean {
			return err
		}
		if time.Now().Add(pause).After(giveUp) {
			r.db.timedOut(r.db.bounds.purge, "old transactions to end")
			return errOldSnapshot
		}
		select {
		case <-time.After(pause):
		case <-r.ctx.Done():
			return r.ctx.Err()
		}
	}
}

// vacuumFull compares the table's file before and after, because the server only warns a role that may not vacuum.
func (r *reader) vacuumFull(table, whoMay string) error {
	const query = `SELECT pg_relation_filenode($1::text::regclass)::bigint`
	before, err := ask[int64](r, query, table)
	if err != nil {
		return err
	}
	if err := r.exec(`VACUUM FULL ` + table); err != nil {
		return err
	}
	after, err := ask[int64](r, query, table)
	if err == nil && after == before {
		return fmt.Errorf("this role may not run VACUUM FULL on %s, as %s can", table, whoMay)
	}
	return err
}
