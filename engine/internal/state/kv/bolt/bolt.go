package bolt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/engine/internal/sys/waits"
)

const (
	fileName = "state.db"
	// foreignLockWait bounds the wait for another program, such as bbolt's own tool, that holds the file.
	foreignLockWait = 10 * time.Second
)

var bucketName = []byte("state")

type db struct {
	dir   string
	waits *waits.Reporter
}

// Open returns the store in dir. Only with create set does it make a missing one.
func Open(ctx context.Context, dir string, create bool, reporter *waits.Reporter) (kv.Backend, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	d := db{dir, reporter}
	_, err = os.Stat(d.path())
	if errors.Is(err, fs.ErrNotExist) {
		err = kv.ErrMissing
		if create {
			err = d.create(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

func (d db) path() string   { return filepath.Join(d.dir, fileName) }
func (d db) String() string { return d.dir }
func (d db) Close() error   { return nil }

// makeDir keeps the state, which holds secrets, out of version control.
// A directory that already holds other files is left to its owner.
func makeDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
}

func (d db) create(ctx context.Context) error {
	if err := makeDir(d.dir); err != nil {
		return err
	}
	unlock, err := lockDir(ctx, d.dir, true, d.waits)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Stat(d.path()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := writeDraft(d.path()+draftSuffix, nil); err != nil {
		return err
	}
	return publishDraft(d.path())
}

func (d db) View(ctx context.Context, read func(kv.Reader) error) error {
	return d.transact(ctx, false, func(r *reader) error { return read(r) })
}

func (d db) Update(ctx context.Context, change func(kv.Reader) ([]kv.Pair, error)) error {
	return d.transact(ctx, true, func(r *reader) error {
		writes, err := change(r)
		if err != nil || len(writes) == 0 {
			return err
		}
		d.dropDraft()
		return guard(func() error {
			if err := putAll(r.bucket, writes); err != nil {
				return err
			}
			return withCause(r.bucket.Tx().Commit())
		})
	})
}

func putAll(bucket *bbolt.Bucket, writes []kv.Pair) (err error) {
	bucket.FillPercent = 0.8 // Most keys arrive in order.
	for _, pair := range writes {
		if key := []byte(pair.Key); pair.Value == nil {
			err = bucket.Delete(key)
		} else {
			err = bucket.Put(key, seal(key, pair.Value))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d db) transact(ctx context.Context, write bool, run func(*reader) error) error {
	unlock, err := lockDir(ctx, d.dir, write, d.waits)
	if err != nil {
		return missing(err)
	}
	defer unlock()
	return d.inTransaction(write, run)
}

// inTransaction needs the directory's lock.
func (d db) inTransaction(write bool, run func(*reader) error) error {
	file, err := d.openFile(write)
	if err != nil {
		return missing(err)
	}
	defer func() { _ = file.Close() }() // A commit has synced already.

	var tx *bbolt.Tx
	tx, err = file.Begin(write)
	if err != nil {
		return err
	}
	defer func() { _ = guard(tx.Rollback) }() // After a commit there is nothing to roll back.
	r := &reader{now: time.Now().UTC()}
	err = guard(func() error {
		r.bucket = tx.Bucket(bucketName)
		if r.bucket == nil {
			return fmt.Errorf("%w: %s holds no state", kv.ErrDamaged, fileName)
		}
		return checkLength(d.path(), tx.Size())
	})
	if err != nil {
		return err
	}
	return run(r)
}

func checkLength(path string, want int64) error {
	info, err := os.Stat(path)
	if err == nil && info.Size() < want {
		return fmt.Errorf("%w: %s was cut short", kv.ErrDamaged, fileName)
	}
	return missing(err)
}

// openFile opens the existing file; left to itself, bbolt would start a missing or empty one afresh.
func (d db) openFile(write bool) (file *bbolt.DB, err error) {
	if err := checkLength(d.path(), 1); err != nil {
		return nil, err
	}
	var handle *os.File
	options := &bbolt.Options{ReadOnly: !write, Timeout: foreignLockWait, NoStatistics: true}
	options.OpenFile = func(name string, flag int, mode os.FileMode) (*os.File, error) {
		handle, err = os.OpenFile(name, flag&^os.O_CREATE, mode)
		return handle, err
	}
	err = guard(func() (err error) {
		file, err = bbolt.Open(d.path(), 0o600, options)
		return err
	})
	if err == nil || handle == nil {
		return file, err
	}
	release(handle) // A panic in bbolt.Open leaves the file locked.
	if errors.Is(err, bolterrors.ErrTimeout) {
		d.waits.TimedOut(waits.Database, foreignLockWait, "state", d.dir, "for", fileName)
		return nil, fmt.Errorf("another program holds %s open", fileName)
	}
	if _, system := errors.AsType[syscall.Errno](err); system || errors.Is(err, kv.ErrDamaged) {
		return nil, err
	}
	return nil, fmt.Errorf("%w: %s: %w", kv.ErrDamaged, fileName, err)
}

func missing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return kv.ErrMissing
	}
	return err
}

// guard turns the panics and memory faults with which bbolt meets a damaged page into an error.
func guard(call func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("%w: a page of %s is unreadable", kv.ErrDamaged, fileName)
		}
	}()
	return call()
}
