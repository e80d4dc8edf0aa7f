package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/engine/internal/sys/waits"
)

// bounds limits every wait on the database.
type bounds struct {
	// connect is for one server to take a connection, and answer for it to go on with an answer.
	connect, answer time.Duration
	// reconnect is how long a transaction keeps trying a database that went away, or that takes no writes.
	reconnect time.Duration
	// lock is for the writers before this one. It outlasts abandonedAfter.
	lock time.Duration
	// purge is for the transactions that can still see the rows from before a Replace.
	purge time.Duration
}

var defaultBounds = bounds{
	connect:   10 * time.Second,
	answer:    15 * time.Second,
	reconnect: 5 * time.Second,
	lock:      2 * time.Minute,
	purge:     30 * time.Second,
}

// The codes of PostgreSQL's errors that are told apart.
const (
	codeReadOnly       = "25006"
	codeUndefinedTable = "42P01"
	codeDiskFull       = "53100"
	codeLockTimeout    = "55P03"
)

var errReadOnly = errors.New("the server takes no writes; it may be a standby")

// trouble says why an attempt failed, as far as that decides whether to make another.
type trouble int

const (
	final    trouble = iota // It would fail again.
	lost                    // The connection broke.
	refused                 // No server took a connection.
	silent                  // The server stopped answering on its connection.
	readOnly                // The server is not, or is no longer, the primary.
	busy                    // Someone else holds a lock.
)

// request says how a transaction is to be run.
type request struct {
	writes bool
	// impatient makes it fail at once when no server takes a connection.
	impatient bool
	// anyServer lets it run on a standby.
	anyServer bool
}

// connected runs attempt on a connection, and again for as long as that may help and the bounds allow.
func (d *db) connected(ctx context.Context, how request, attempt func(*reader) error) error {
	started := time.Now()
	var troubledSince time.Time
	met := map[trouble]int{}
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		why, err := d.once(ctx, how, attempt)
		if err == nil || why == final {
			return err
		}
		met[why]++
		if why == busy || troubledSince.IsZero() {
			troubledSince = time.Now()
		}
		switch {
		case why == readOnly && !how.writes:
			// The first may have been an old connection. If a new one finds no primary either, a standby will do.
			how.anyServer = met[readOnly] > 1
			continue
		case why == busy && time.Since(started) > d.bounds.lock:
			d.timedOut(d.bounds.lock, "a lock")
			return fmt.Errorf("another session has held a lock on it for %s", d.bounds.lock)
		case why == silent && met[silent] > 1, why == refused && how.impatient:
			return err
		case time.Since(troubledSince) > d.bounds.reconnect:
			d.timedOut(d.bounds.reconnect, "a primary server")
			return fmt.Errorf("the database cannot be reached: %w", err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (d *db) timedOut(bound time.Duration, what string) {
	d.waits.TimedOut(waits.Database, bound, "state", d.place, "for", what)
}

// once makes one attempt. Whatever that leaves open is rolled back.
func (d *db) once(ctx context.Context, how request, attempt func(*reader) error) (trouble, error) {
	pooled, why, err := d.acquire(ctx, how)
	if err != nil {
		return why, err
	}
	r := &reader{ctx: ctx, db: d, conn: pooled.Conn(), anyServer: how.anyServer, patience: d.bounds.answer}
	defer func() {
		if r.trouble == lost || r.trouble == silent || r.trouble == readOnly {
			d.pool.Reset() // The other connections lead to the same server.
		}
		if r.conn.IsClosed() {
			pooled.Hijack() // The pool would keep its place taken while it waits for the server's goodbye.
		}
		pooled.Release()
	}()
	err = attempt(r)
	why = r.trouble
	if !r.conn.IsClosed() && r.conn.PgConn().TxStatus() != 'I' {
		_ = r.exec(`ROLLBACK`) // If this fails, the connection is dropped.
	}
	return why, err
}

// classify notes what an error means for the attempt, and returns it as callers should see it.
func (r *reader) classify(err error) error {
	code := errorCode(err)
	switch {
	case r.ctx.Err() != nil:
		return r.ctx.Err()
	case r.conn.IsClosed(), strings.HasPrefix(code, "08"), strings.HasPrefix(code, "57P"):
		r.trouble = lost // A pooler reports a lost server with such a code, and may keep the connection.
	case code == codeReadOnly:
		r.trouble = readOnly
		return errReadOnly
	case code == codeLockTimeout:
		r.trouble = busy
	case code == codeDiskFull:
		return fmt.Errorf("%w: %w", syscall.ENOSPC, err)
	case code == codeUndefinedTable, errors.Is(err, pgx.ErrNoRows):
		return kv.ErrMissing
	}
	return err
}

func errorCode(err error) string {
	if server, ok := errors.AsType[*pgconn.PgError](err); ok {
		return server.Code
	}
	return ""
}

// isRejection reports whether a server turned the user away, as for a wrong password or an unknown database.
func isRejection(err error) bool {
	return slices.Contains([]string{"28000", "28P01", "3D000", "42501"}, errorCode(err))
}
