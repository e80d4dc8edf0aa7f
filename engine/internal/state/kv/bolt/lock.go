package bolt

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/plangate/plangate/engine/internal/sys/waits"
)

// longestWait is far longer than any transaction takes, unless its process is suspended.
const longestWait = 2 * time.Minute

var errHeldTooLong = errors.New(
	"another process has held state.lock for two minutes; if it is suspended, resume or end it",
)

// lockDir takes the directory's lock, shared or exclusive. Everyone first passes
// an exclusive gate, so a waiting writer keeps later readers from overtaking it.
func lockDir(ctx context.Context, dir string, exclusive bool, reporter *waits.Reporter) (unlock func(), err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, longestWait, errHeldTooLong)
	defer cancel()
	defer func() {
		if errors.Is(err, errHeldTooLong) {
			reporter.TimedOut(waits.Database, longestWait, "state", dir, "for", "state.lock")
		}
	}()
	gate, err := acquire(ctx, filepath.Join(dir, "gate.lock"), true)
	if err != nil {
		return nil, err
	}
	defer release(gate)
	held, err := acquire(ctx, filepath.Join(dir, "state.lock"), exclusive)
	if err != nil {
		return nil, err
	}
	return func() { release(held) }, nil
}

func acquire(ctx context.Context, path string, exclusive bool) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if lockFile(file, exclusive, false) == nil {
		return file, nil
	}
	// The system's wait cannot be cancelled, so it is left to a goroutine that may outlast the caller.
	outcome := make(chan error)
	go func() {
		select {
		case outcome <- lockFile(file, exclusive, true):
		case <-ctx.Done():
			release(file)
		}
	}()
	select {
	case err := <-outcome:
		if err != nil {
			release(file)
			return nil, &os.PathError{Op: "lock", Path: path, Err: err}
		}
		return file, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// release unlocks before it closes, because a child process that is just starting shares the descriptor.
func release(file *os.File) {
	_ = unlockFile(file)
	_ = file.Close()
}
