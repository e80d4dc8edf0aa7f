package state

import (
	"context"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state/crypt"
	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/engine/internal/sys/failpoint"
	"github.com/plangate/plangate/transcripts"
)

// Recipients returns the keys that the state is encrypted for, as of the last transaction, or nil.
func (s *Store) Recipients() crypt.Recipients { return s.sealed.Recipients() }

// Identity returns the private keys that the store was opened with, which may be nil.
func (s *Store) Identity() *crypt.Identity { return s.access.Identity }

// SetRecipients stores the whole state anew, all or nothing, and appends act to its transcript.
// It is encrypted under a new data key, so a key that is left out opens nothing that is written from now on.
// With no recipients it is stored in the clear.
func (s *Store) SetRecipients(ctx context.Context, to crypt.Recipients, act transcripts.Entry) error {
	err := s.rewrite(ctx, to, func(r kv.Reader) ([]kv.Pair, error) {
		return s.runAlone(kv.NewBuffer(r), func(tx *Tx) error {
			// That apply's process may lack the new key, and could then not store what its providers do.
			if err := s.checkIdle(tx.kv); err != nil {
				return err
			}
			return tx.Transcribe(act)
		})
	})
	if err != nil {
		return s.explain(err)
	}
	return s.finishRewrite(ctx, to)
}

// rewrite makes a change while it stores the state anew. The caller must go on to finishRewrite.
func (s *Store) rewrite(ctx context.Context, to crypt.Recipients, change func(kv.Reader) ([]kv.Pair, error)) error {
	return s.sealed.Rewrite(ctx, to, func(r kv.Reader) ([]kv.Pair, error) {
		writes, err := change(r)
		mark := kv.Pair{Key: unfinishedKey}
		if len(to) > 0 {
			mark.Value = []byte{}
		}
		return append(writes, mark), err
	})
}

// finishRewrite removes the copies that the recipients do not protect. Until it has, EncryptionUnfinished says so.
func (s *Store) finishRewrite(ctx context.Context, to crypt.Recipients) error {
	failpoint.Hit("rewrite-after-commit")
	if len(to) == 0 {
		return nil
	}
	if err := s.resealRecoveryFiles(to); err != nil {
		return fault.New(fault.StateError, `Restore or delete that file, then run "plangate state encrypt" again.`,
			"the state is encrypted now, but one of its recovery files is as it was: %w", err)
	}
	if err := s.sealed.Purge(ctx); err != nil {
		return fault.New(fault.StateError,
			`Remove that cause, then run "plangate state encrypt" again, with PLANGATE_IDENTITY set.`,
			"the state is encrypted now, but %s still holds its old rows: %w", s.Location(), err)
	}
	failpoint.Hit("rewrite-after-purge")
	return s.Update(ctx, func(tx *Tx) error {
		tx.kv.Delete(unfinishedKey)
		return nil
	})
}

// EncryptionUnfinished reports whether the state was encrypted, but older copies of its entries may be left.
func (tx *Tx) EncryptionUnfinished() (bool, error) {
	mark, err := tx.get(unfinishedKey)
	return mark != nil, err
}
