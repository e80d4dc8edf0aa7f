package postgres

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
	"time"
)

var errSilent = errors.New("the database gave no answer")

// watchedConn notes when data last moved, which tells a long answer on a slow link from none at all.
type watchedConn struct {
	net.Conn
	moved atomic.Pointer[time.Time]
}

func (c *watchedConn) touch() { c.moved.Store(new(time.Now())) }

func (c *watchedConn) Read(buffer []byte) (int, error) {
	n, err := c.Conn.Read(buffer)
	c.touch()
	return n, err
}

func (c *watchedConn) Write(data []byte) (written int, err error) {
	const pieceSize = 64 << 10
	for piece := range slices.Chunk(data, pieceSize) {
		n, err := c.Conn.Write(piece)
		written += n
		if err != nil {
			return written, err
		}
		c.touch()
	}
	return written, nil
}

// watch cancels a context once no data has moved for so long. It returns when the context ends.
func (c *watchedConn) watch(ctx context.Context, cancel context.CancelCauseFunc, patience time.Duration) {
	for ctx.Err() == nil {
		left := patience - time.Since(*c.moved.Load())
		if left <= 0 {
			cancel(errSilent)
		}
		select {
		case <-ctx.Done():
		case <-time.After(left):
		}
	}
}

// socket returns what newPool's dialler made for the reader's connection.
func (r *reader) socket() *watchedConn {
	conn := r.conn.PgConn().Conn()
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	return conn.(*watchedConn)
}

// roundTrip runs one exchange with the server, and ends it if the server falls silent.
func (r *reader) roundTrip(exchange func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(r.ctx)
	defer cancel(nil)
	socket := r.socket()
	socket.touch()
	patience := r.patience
	// Nearly every exchange is over before this starts.
	watcher := time.AfterFunc(patience, func() { socket.watch(ctx, cancel, patience) })
	defer watcher.Stop()

	err := exchange(ctx)
	if err == nil {
		return nil
	}
	if errors.Is(context.Cause(ctx), errSilent) {
		r.trouble = silent
		r.db.timedOut(patience, "an answer")
		return fmt.Errorf("%w within %s", errSilent, patience)
	}
	return r.classify(err)
}
