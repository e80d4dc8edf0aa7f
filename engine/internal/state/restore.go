package state

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/transcripts"
)

// Restored says what Restore did.
type Restored struct {
	Estate, Location string
	Records          int
	// RolledBack is set when the location held this same estate, and only its records and outputs were put back.
	RolledBack bool
}

// Restore puts a backup at a location, all or nothing, and appends act to its transcript.
//
// A location that is empty, or with force one that holds another estate, gets the whole backup.
// With force, one that holds the same estate gets back the records and outputs, as new revisions,
// and keeps the rest: so no plan can run again, no revoked token returns, and the transcript loses nothing.
//
// An encrypted state stays so, for its own recipients. An encrypted backup that
// is restored whole to a location in the clear encrypts it, for those of the backup.
func (a Access) Restore(
	ctx context.Context, location string, data []byte, force bool, act transcripts.Entry,
) (*Restored, error) {
	saved, err := readBackup(data, a.Identity)
	if err != nil {
		return nil, err
	}
	s, err := a.newStore(ctx, location, true)
	if err != nil {
		return nil, err
	}
	defer func() { _ = s.Close() }()
	s.meta = saved.meta
	restored := &Restored{Estate: s.Estate(), Location: s.Location()}
	for _, slot := range saved.slots {
		if slot.record != nil {
			restored.Records++
		}
	}
	change := func(r kv.Reader) ([]kv.Pair, error) {
		buffer := kv.NewBuffer(r)
		restored.RolledBack, err = s.prepareRestore(buffer, saved, force)
		if err != nil {
			return nil, err
		}
		return s.runAlone(buffer, func(tx *Tx) error {
			if restored.RolledBack {
				err = tx.rollBack(saved)
			} else {
				err = tx.interruptAll()
			}
			if err != nil {
				return err
			}
			return tx.Transcribe(act)
		})
	}
	if err := s.commitRestore(ctx, saved, change); err != nil {
		return nil, s.explain(err)
	}
	return restored, nil
}

// commitRestore stores a restore's change, and encrypts the location with it if the backup calls for that.
func (s *Store) commitRestore(ctx context.Context, saved *backup, change func(kv.Reader) ([]kv.Pair, error)) error {
	if saved.recipients == nil {
		return s.db.Update(ctx, change)
	}
	var current meta
	err := s.db.View(ctx, func(r kv.Reader) (err error) {
		current, err = loadMeta(r, s.Location())
		return err
	})
	if err != nil && !errors.Is(err, kv.ErrMissing) {
		return err
	}
	if s.Recipients() != nil || current.Estate == saved.meta.Estate {
		return s.db.Update(ctx, change)
	}
	if errors.Is(err, kv.ErrMissing) { // An empty location has no old rows to remove.
		return s.sealed.Rewrite(ctx, saved.recipients, change)
	}
	if err := s.rewrite(ctx, saved.recipients, change); err != nil {
		return err
	}
	return s.finishRewrite(ctx, saved.recipients)
}

// prepareRestore checks the location and, unless it holds the backup's estate, replaces its content.
func (s *Store) prepareRestore(buffer *kv.Buffer, saved *backup, force bool) (sameEstate bool, err error) {
	current, err := loadMeta(buffer, s.Location())
	if err != nil && !errors.Is(err, kv.ErrMissing) {
		return false, err
	}
	sameEstate = current.Estate == saved.meta.Estate
	if err := s.checkIdle(buffer); err != nil {
		return false, err
	}
	used, err := holdsAny(buffer, recordPrefix, outputsKey, policyKey, approverPrefix, tokenPrefix)
	switch {
	case err != nil:
		return false, err
	case sameEstate && !force:
		return false, fault.New(fault.InvalidArgument,
			"To put its records and outputs back to those of the backup, add --force.",
			"the state at %s holds this estate already", s.Location())
	case sameEstate:
		return true, nil
	case used && !force:
		return false, fault.New(fault.InvalidArgument,
			"Restore to an empty location, or back this one up and add --force to replace it.",
			"the state at %s holds another estate", s.Location())
	}
	old, err := buffer.Scan(kv.Range{})
	for _, pair := range old {
		buffer.Delete(pair.Key)
	}
	for _, pair := range saved.pairs {
		buffer.Put(pair.Key, pair.Value)
	}
	return false, err
}

// checkIdle fails while an apply is running.
func (s *Store) checkIdle(r kv.Reader) error {
	busy, err := holdsAny(r, runningPrefix)
	if busy {
		return fault.New(fault.Locked, `Wait for it to end; "plangate state locks" shows it.`,
			"an apply is running on the state at %s", s.Location())
	}
	return err
}

func holdsAny(r kv.Reader, prefixes ...string) (bool, error) {
	for _, prefix := range prefixes {
		if pairs, err := r.Scan(kv.Range{Prefix: prefix, Limit: 1}); err != nil || len(pairs) > 0 {
			return err == nil, err
		}
	}
	return false, nil
}

// runAlone runs change on top of the buffer, and returns the writes of both.
func (s *Store) runAlone(buffer *kv.Buffer, change func(*Tx) error) ([]kv.Pair, error) {
	j := &job{change: change}
	writes, err := s.runGroup(buffer, nil, []*job{j})
	if j.panicked != "" {
		panic(j.panicked)
	}
	buffer.Write(writes)
	return buffer.Writes(), cmp.Or(err, j.err)
}

func (tx *Tx) interruptAll() error {
	holders, err := tx.running()
	if err != nil {
		return err
	}
	for _, h := range holders {
		if err := tx.interrupt(h.Txn, "it was running when the backup was made"); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) rollBack(saved *backup) error {
	current, err := tx.Snapshot()
	if err != nil {
		return err
	}
	wanted := new(Snapshot).with(feedHead{}, saved.slots, nil)
	for _, a := range wanted.Since(current) {
		record, _ := wanted.Records.Get(a)
		tx.putRecord(a, max(current.Revision(a), wanted.Revision(a))+1, record)
	}
	outputs := map[addr.Addr]Output{}
	if i := slices.IndexFunc(saved.pairs, func(pair kv.Pair) bool { return pair.Key == outputsKey }); i >= 0 {
		if err := json.Unmarshal(saved.pairs[i].Value, &outputs); err != nil {
			return tx.damaged(outputsKey)
		}
	}
	tx.rollBackTags(saved)
	return tx.putOutputs(outputs)
}
