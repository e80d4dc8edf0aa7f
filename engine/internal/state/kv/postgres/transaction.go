package postgres

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/engine/internal/sys/failpoint"
)

const (
	tokenSize       = 8
	rememberedCount = 128
	// abandonedAfter ends the transaction of a server that vanished while it held its estate's row.
	abandonedAfter = "60s"
	// writeChunk keeps one statement far below PostgreSQL's limit of 1 GB.
	writeChunk = 5000
)

var errInDoubt = errors.New("the connection broke during a commit, and whether it went through is unknown")

// lockWait is how many milliseconds a statement waits for a lock. The server then
// answers with an error, so a healthy one is never silent for long.
func (r *reader) lockWait() int64 { return r.patience.Milliseconds() / 3 }

// begin returns a batch that starts a transaction.
func (r *reader) begin(mode string) *pgx.Batch {
	var batch pgx.Batch
	batch.Queue(`BEGIN ISOLATION LEVEL ` + mode)
	// A result reported as stored must be on disk, whatever the database's default.
	batch.Queue(`SELECT set_config('idle_in_transaction_session_timeout', $1, true),
		set_config('lock_timeout', $2, true),
		CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`,
		abandonedAfter, strconv.FormatInt(r.lockWait(), 10))
	return &batch
}

func (d *db) View(ctx context.Context, read func(kv.Reader) error) error {
	return d.connected(ctx, request{}, func(r *reader) error {
		var standby bool
		batch := r.begin(`REPEATABLE READ READ ONLY`)
		batch.Queue(`SELECT id, clock_timestamp(), `+isStandby+` FROM plangate_estates WHERE name = $1`, d.estate).
			QueryRow(func(row pgx.Row) error { return row.Scan(&r.estate, &r.now, &standby) })
		if err := r.send(batch); err != nil {
			return err
		}
		// A server that was demoted under this connection may be behind, and show a token that has been revoked.
		if standby && !r.anyServer {
			r.trouble = readOnly
			return errReadOnly
		}
		return read(r)
	})
}

// commit identifies one attempt to write.
type commit struct {
	token  []byte
	number int64
	// latest holds the tokens of this commit and of those before it, newest first.
	latest []byte
}

func (d *db) Update(ctx context.Context, change func(kv.Reader) ([]kv.Pair, error)) error {
	return d.write(ctx, false, change)
}

func (d *db) Replace(ctx context.Context, change func(kv.Reader) ([]kv.Pair, error)) error {
	return d.write(ctx, true, change)
}

// write commits a change, with replace set in place of all that the estate held.
func (d *db) write(ctx context.Context, replace bool, change func(kv.Reader) ([]kv.Pair, error)) error {
	var sent *commit // An attempt whose COMMIT got no answer.
	err := d.connected(ctx, request{writes: true}, func(r *reader) error {
		this, err := d.beginWrite(r)
		if err != nil {
			return err
		}
		if sent != nil {
			// We hold the row now, so that attempt has ended one way or the other.
			done, err := this.follows(sent)
			if err != nil {
				return err
			}
			if done {
				// It may be on this server alone. A later commit returns only once a synchronous standby has both.
				return r.commit(nil)
			}
			sent = nil
		}
		writes, err := change(r)
		if err != nil || (len(writes) == 0 && !replace) {
			return err
		}
		if replace {
			if err := r.deleteAll(); err != nil {
				return err
			}
		}
		err = r.commit(writes)
		if r.conn.IsClosed() || r.trouble == lost {
			sent = this
		}
		return err
	})
	if err != nil && sent != nil && !errors.Is(err, errInDoubt) {
		return fmt.Errorf("%w: %w", errInDoubt, err)
	}
	return err
}

// follows reports whether the earlier attempt was committed.
func (c *commit) follows(earlier *commit) (bool, error) {
	age := c.number - earlier.number
	if age >= rememberedCount {
		return false, errInDoubt
	}
	return age > 0 && bytes.HasPrefix(c.latest[age*tokenSize:], earlier.token), nil
}

func (d *db) beginWrite(r *reader) (*commit, error) {
	c := &commit{token: make([]byte, tokenSize)}
	_, _ = rand.Read(c.token) // It never fails.
	batch := r.begin(`READ COMMITTED`)
	batch.Queue(`UPDATE plangate_estates SET commits = commits + 1, latest = substr($2 || latest, 1, $3)
		WHERE name = $1 RETURNING id, commits, latest, clock_timestamp()`,
		d.estate, c.token, rememberedCount*tokenSize).
		QueryRow(func(row pgx.Row) error { return row.Scan(&r.estate, &c.number, &c.latest, &r.now) })
	return c, r.send(batch)
}

func (r *reader) deleteAll() error {
	r.patience = max(r.patience, bulkPatience)
	var batch pgx.Batch
	batch.Queue(`DELETE FROM plangate_entries WHERE estate = $1`, r.estate)
	err := r.send(&batch)
	failpoint.Hit("rewrite-before-commit")
	return err
}

func (r *reader) commit(writes []kv.Pair) error {
	var batch pgx.Batch
	for chunk := range slices.Chunk(writes, writeChunk) {
		var deleted, keys, values [][]byte
		for _, pair := range chunk {
			if pair.Value == nil {
				deleted = append(deleted, []byte(pair.Key))
			} else {
				keys = append(keys, []byte(pair.Key))
				values = append(values, pair.Value)
			}
		}
		if len(deleted) > 0 {
			batch.Queue(`DELETE FROM plangate_entries WHERE estate = $1 AND key = ANY($2::bytea[])`, r.estate, deleted)
		}
		if len(keys) > 0 {
			batch.Queue(`INSERT INTO plangate_entries (estate, key, value)
				SELECT $1, * FROM unnest($2::bytea[], $3::bytea[])
				ON CONFLICT (estate, key) DO UPDATE SET value = excluded.value`, r.estate, keys, values)
		}
	}
	batch.Queue(`COMMIT`)
	return r.send(&batch)
}
