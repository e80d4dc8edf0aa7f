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
func Restore(ctx context.Context, location string, data []byte, force bool, act transcripts.Entry) (*Restored, error) {
	saved, err := readBackup(data)
	if err != nil {
		return nil, err
	}
	db, err := openBackend(ctx, location, true)
	if err != nil {
		return nil, err
	}
	s := newStore(db)
	defer func() { _ = s.Close() }()
	s.meta = saved.meta
	restored := &Restored{Estate: s.Estate(), Location: s.Location()}
	for _, slot := range saved.slots {
		if slot.record != nil {
			restored.Records++
		}
	}
	err = db.Update(ctx, func(r kv.Reader) ([]kv.Pair, error) {
		buffer := kv.NewBuffer(r)
		restored.RolledBack, err = s.prepareRestore(buffer, saved, force)
		if err != nil {
			return nil, err
		}
		return s.finishRestore(buffer, func(tx *Tx) error {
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
	})
	if err != nil {
		return nil, s.explain(err)
	}
	return restored, nil
}

// prepareRestore checks the location and, unless it holds the backup's estate, replaces its content.
func (s *Store) prepareRestore(buffer *kv.Buffer, saved *backup, force bool) (sameEstate bool, err error) {
	current, err := loadMeta(buffer, s.Location())
	if err != nil && !errors.Is(err, kv.ErrMissing) {
		return false, err
	}
	sameEstate = current.Estate == saved.meta.Estate
	busy, err := holdsAny(buffer, runningPrefix)
	if err != nil {
		return false, err
	}
	used, err := holdsAny(buffer, recordPrefix, outputsKey, policyKey, approverPrefix, tokenPrefix)
	switch {
	case err != nil:
		return false, err
	case busy:
		return false, fault.New(fault.Locked, `Wait for it to end; "plangate state locks" shows it.`,
			"an apply is running on the state at %s", s.Location())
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

func holdsAny(r kv.Reader, prefixes ...string) (bool, error) {
	for _, prefix := range prefixes {
		if pairs, err := r.Scan(kv.Range{Prefix: prefix, Limit: 1}); err != nil || len(pairs) > 0 {
			return err == nil, err
		}
	}
	return false, nil
}

// finishRestore runs change on top of the buffer, and returns the writes of both.
func (s *Store) finishRestore(buffer *kv.Buffer, change func(*Tx) error) ([]kv.Pair, error) {
	j := &job{change: change}
	writes, err := s.runGroup(buffer, nil, []*job{j})
	if j.panicked != "" {
		panic(j.panicked)
	}
	for _, pair := range writes {
		if pair.Value == nil {
			buffer.Delete(pair.Key)
		} else {
			buffer.Put(pair.Key, pair.Value)
		}
	}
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
