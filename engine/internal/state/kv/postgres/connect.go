package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// isStandby is true on a server, or for a role, that takes no writes.
const isStandby = `pg_is_in_recovery() OR current_setting('default_transaction_read_only')::boolean`

// anyServerKey is the key under which a context tells the pool that a new connection may go to a standby.
type anyServerKey struct{}

// newPool returns a pool that connects to the primary among the URL's servers, and watches its connections.
func newPool(ctx context.Context, config *pgxpool.Config) (*pgxpool.Pool, error) {
	dial := config.ConnConfig.DialFunc
	config.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &watchedConn{Conn: conn}, nil
	}
	config.BeforeConnect = func(ctx context.Context, c *pgx.ConnConfig) error {
		anyServer, _ := ctx.Value(anyServerKey{}).(bool)
		if c.ValidateConnect == nil && !anyServer { // A URL's own target_session_attrs has set it.
			c.ValidateConnect = requirePrimary
		}
		return nil
	}
	// The first statement finds a dead connection as well, and does so within the bounds.
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	return pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
}

func requirePrimary(ctx context.Context, conn *pgconn.PgConn) error {
	results, err := conn.Exec(ctx, `SELECT WHERE `+isStandby).ReadAll()
	if err == nil && results[0].CommandTag.RowsAffected() > 0 {
		return errReadOnly
	}
	return err
}

// acquire returns a connection, or why there is none.
func (d *db) acquire(caller context.Context, how request) (*pgxpool.Conn, trouble, error) {
	// There is time to wait for a free place in the pool, and then to try each server.
	bound := d.bounds.answer + time.Duration(d.servers)*d.bounds.connect
	ctx, cancel := context.WithTimeout(context.WithValue(caller, anyServerKey{}, how.anyServer), bound)
	defer cancel()
	pooled, err := d.pool.Acquire(ctx)
	_, failedToConnect := errors.AsType[*pgconn.ConnectError](err)
	switch {
	case err == nil:
		return pooled, final, nil
	case caller.Err() != nil:
		return nil, final, caller.Err()
	case errors.Is(err, errReadOnly):
		return nil, readOnly, errReadOnly
	case ctx.Err() != nil:
		d.timedOut(bound, "a free connection")
		return nil, final, fmt.Errorf("no connection to the database came free within %s", bound)
	case pgconn.Timeout(err), errors.Is(err, context.DeadlineExceeded):
		d.timedOut(d.bounds.connect, "a connection")
		return nil, final, fmt.Errorf("the database gave no answer to a new connection within %s", d.bounds.connect)
	case failedToConnect && !isRejection(err):
		return nil, refused, explainConnect(err)
	}
	return nil, final, explainConnect(err)
}

// Close does not wait long for a server that has stopped answering.
func (d *db) Close() error {
	closed := make(chan struct{})
	go func() {
		d.pool.Close()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(time.Second):
	}
	return nil
}
