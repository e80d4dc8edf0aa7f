// Package filelock keeps processes apart by a lock on a file.
package filelock

import (
	"context"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// Lock waits until no one else holds the file, or until ctx ends. It creates the file and its directory.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	type outcome struct {
		unlock func()
		err    error
	}
	locked := make(chan outcome)
	// The system's wait cannot be interrupted, so a lock that comes too late is given back.
	go func() {
		unlock, err := lockedfile.MutexAt(path).Lock()
		select {
		case locked <- outcome{unlock, err}:
		case <-ctx.Done():
			if err == nil {
				unlock()
			}
		}
	}()
	select {
	case got := <-locked:
		return got.unlock, got.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
