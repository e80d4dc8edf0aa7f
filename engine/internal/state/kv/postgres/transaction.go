package postgres

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/plangate/plangate/engine/internal/state/kv"
)

const (
	tokenSize       = 8
	rememberedCount = 128
	// transactionTimeout bounds the wait for a database that stopped answering without closing the connection.
	transactionTimeout = 2 * time.Minute
	// writeChunk keeps one statement far below PostgreSQL's limit of 1 GB.
	writeChunk = 5000
)

var errInDoubt = errors.New("the connection broke during a commit, and whether it went through is unknown")

// connected runs attempt on a connection, and again on a new one while it is connections that fail.
func (d *db) connected(ctx context.Context, attempt func(*reader) error) error {
	var giveUp time.Time
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		broken, err := d.once(ctx, attempt)
		if err == nil || !broken {
			return err
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(reconnectWindow)
		} else if time.Now().After(giveUp) {
			return fmt.Errorf("the database cannot be reached: %w", err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (d *db) once(caller context.Context, attempt func(*reader) error) (broken bool, err error) {
	ctx, cancel := context.WithTimeout(caller, transactionTimeout)
	defer cancel()
	pooled, err := d.pool.Acquire(ctx)
	if err != nil {
		_, unreachable := errors.AsType[*pgconn.ConnectError](err)
		return unreachable, err
	}
	defer pooled.Release()
	conn := pooled.Conn()
	err = attempt(&reader{ctx: ctx, conn: conn})
	if conn.IsClosed() {
		if ctx.Err() != nil && caller.Err() == nil {
			return false, fmt.Errorf("the database gave no answer within %s", transactionTimeout)
		}
		return true, err
	}
	if conn.PgConn().TxStatus() != 'I' {
		_, _ = conn.Exec(ctx, "ROLLBACK") // If this fails, the pool drops the connection.
	}
	return false, err
}

func (d *db) View(ctx context.Context, read func(kv.Reader) error) error {
	return d.connected(ctx, func(r *reader) error {
		var batch pgx.Batch
		batch.Queue(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)
		batch.Queue(`SELECT id, clock_timestamp() FROM plangate_estates WHERE name = $1`, d.estate).
			QueryRow(func(row pgx.Row) error { return row.Scan(&r.estate, &r.now) })
		if err := r.send(&batch); err != nil {
			return err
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
	var sent *commit // An attempt whose COMMIT got no answer.
	err := d.connected(ctx, func(r *reader) error {
		this, err := d.beginWrite(r)
		if err != nil {
			return err
		}
		if sent != nil {
			// We hold the row now, so that attempt has ended one way or the other.
			if done, err := this.follows(sent); done || err != nil {
				return err
			}
			sent = nil
		}
		writes, err := change(r)
		if err != nil || len(writes) == 0 {
			return err
		}
		err = r.commit(writes)
		if r.conn.IsClosed() {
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
	var batch pgx.Batch
	batch.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	// A result reported as stored must be on disk, whatever the database's default.
	batch.Queue(`SELECT set_config('idle_in_transaction_session_timeout', $1, true),
		CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`,
		abandonedAfter)
	batch.Queue(`UPDATE plangate_estates SET commits = commits + 1, latest = substr($2 || latest, 1, $3)
		WHERE name = $1 RETURNING id, commits, latest, clock_timestamp()`,
		d.estate, c.token, rememberedCount*tokenSize).
		QueryRow(func(row pgx.Row) error { return row.Scan(&r.estate, &c.number, &c.latest, &r.now) })
	return c, r.send(&batch)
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
