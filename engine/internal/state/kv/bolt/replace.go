package bolt

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"go.etcd.io/bbolt"

	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/engine/internal/sys/failpoint"
)

const draftSuffix = ".new"

// Replace writes a new file, since bbolt keeps what was deleted in its free pages.
// Other processes open the file for each transaction, and so need not be told.
func (d db) Replace(ctx context.Context, change func(kv.Reader) ([]kv.Pair, error)) error {
	unlock, err := lockDir(ctx, d.dir, true, d.waits)
	if err != nil {
		return missing(err)
	}
	defer unlock()
	var content []kv.Pair
	err = d.inTransaction(true, func(r *reader) (err error) {
		content, err = change(r)
		return err
	})
	if err != nil {
		return err
	}
	// Were only a link replaced, the old file would stay behind it.
	path, err := filepath.EvalSymlinks(d.path())
	if err != nil {
		return missing(err)
	}
	if err := writeDraft(path+draftSuffix, content); err != nil {
		return err
	}
	if err := copyAccess(path+draftSuffix, path); err != nil {
		return errors.Join(err, os.Remove(path+draftSuffix))
	}
	failpoint.Hit("rewrite-before-commit")
	return publishDraft(path)
}

// Purge has nothing to do: Replace leaves nothing of the old file.
func (d db) Purge(context.Context) error { return nil }

// writeDraft builds a whole file under another name, so that a crash leaves no half-made state.
func writeDraft(draft string, content []kv.Pair) error {
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	file, err := bbolt.Open(draft, 0o600, nil)
	if err != nil {
		return errors.Join(err, os.RemoveAll(draft))
	}
	err = file.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucket(bucketName)
		if err != nil {
			return err
		}
		return putAll(bucket, content)
	})
	if err := errors.Join(withCause(err), file.Close()); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return nil
}

func publishDraft(path string) error {
	if err := os.Rename(path+draftSuffix, path); err != nil {
		return errors.Join(err, os.Remove(path+draftSuffix))
	}
	return syncDir(filepath.Dir(path))
}

// dropDraft removes what a killed Replace has left, which may be a decrypted copy. It needs the exclusive lock.
func (d db) dropDraft() {
	if path, err := filepath.EvalSymlinks(d.path()); err == nil {
		_ = os.Remove(path + draftSuffix) // There nearly never is one.
	}
}
