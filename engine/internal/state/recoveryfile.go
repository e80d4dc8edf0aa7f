package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state/crypt"
	"github.com/plangate/plangate/engine/internal/state/kv/sealed"
	"github.com/plangate/plangate/engine/internal/sys/atomicfile"
)

// recovery is the content of a recovery file: one result that could not be committed.
type recovery struct {
	Format int    `json:"plangate_recovery"`
	Estate string `json:"estate"`
	Txn    string `json:"txn"`
	Result Result `json:"result"`
}

// saveRecoveryFile saves a result that the state would not take, and returns the error that says so.
func (j *Journal) saveRecoveryFile(result Result, cause error) error {
	name := fault.From(cause, fault.StateError).Name
	data, err := json.Marshal(recovery{formatVersion, j.store.Estate(), j.txn.ID, result})
	recipients := j.store.Recipients()
	if locked, ok := errors.AsType[*sealed.LockedError](cause); ok {
		recipients = locked.Recipients // The apply was unlocked, and the state then encrypted without it.
	}
	if err == nil {
		data, err = crypt.RecoveryFile.Seal(data, recipients)
	}
	var path string
	if err == nil {
		file := fmt.Sprintf("recovery-%s-%d.json", j.txn.ID, rand.Uint64())
		path, err = saveAnywhere(j.store.recoveryDirs(), file, data)
	}
	if err != nil {
		return fault.New(name, "Check the real object by hand; the next plan names it as uncertain.",
			"the result for %s could not be stored (%w), nor saved to a recovery file (%w)", result.Addr, cause, err)
	}
	return fault.New(name,
		`Once the state works again, and before the next apply, `+
			`have an operator run "plangate state restore FILE" on each recovery file of this transaction.`,
		"the result for %s could not be stored, and was saved to %s: %w", result.Addr, path, cause).
		With(fault.Details{Addr: string(result.Addr), RecoveryFile: path})
}

// recoveryDirs lists places that may lie on different disks, the best first.
func (s *Store) recoveryDirs() []string { return append(s.ownDirs(), os.TempDir()) }

// ownDirs lists the state's directory, if it has one, and the user's.
func (s *Store) ownDirs() (dirs []string) {
	if _, err := os.Stat(s.Location()); err == nil {
		dirs = append(dirs, s.Location())
	}
	if config, err := os.UserConfigDir(); err == nil {
		dirs = append(dirs, filepath.Join(config, "plangate"))
	}
	return dirs
}

// saveAnywhere writes a file into the first of the directories that takes it, and returns its path.
func saveAnywhere(dirs []string, name string, data []byte) (string, error) {
	var err error
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		err = os.MkdirAll(dir, 0o700)
		if err == nil {
			err = atomicfile.Write(path, data, 0o600)
		}
		if err == nil {
			return path, nil
		}
	}
	return "", err
}

// IsRecovery reports whether data is a recovery file rather than a backup.
func IsRecovery(data []byte) bool {
	var r recovery
	_ = json.Unmarshal(data, &r) // A later format may differ in all but this member.
	return r.Format > 0 || crypt.RecoveryFile.Holds(data)
}

func (s slot) uncertainFrom(txn string) bool {
	return s.record != nil && s.record.Uncertain != nil && s.record.Uncertain.Txn == txn
}

// ImportRecovery stores the result in a recovery file, while its node is still uncertain from that transaction.
func (tx *Tx) ImportRecovery(data []byte) (addr.Addr, error) {
	data, err := crypt.RecoveryFile.Open("the recovery file", data, tx.batch.store.Identity())
	if err != nil {
		return "", err
	}
	var r recovery
	err = json.Unmarshal(data, &r)
	switch {
	case r.Format > formatVersion:
		return "", newerFormat("the recovery file", r.Format)
	case err != nil || r.Result.Addr == "":
		return "", fault.New(fault.InvalidArgument, "Use the file as plangate wrote it.",
			"the recovery file is damaged")
	case r.Estate != tx.batch.store.Estate():
		return "", fault.New(fault.InvalidArgument, "Check -C and PLANGATE_STATE.",
			"the recovery file belongs to another estate")
	}
	a := r.Result.Addr
	current, unlocked, err := tx.unlockedSlot(a)
	switch {
	case err != nil:
		return "", err
	case !unlocked:
		return "", fault.New(fault.Locked,
			fmt.Sprintf(`Wait for that apply to end, or run "plangate state unlock" on %s.`, a),
			"%s is locked by a running apply", a)
	case !current.uncertainFrom(r.Txn):
		return "", fault.New(fault.InvalidArgument, "Compare the file with the state by hand; nothing was changed.",
			"%s is not uncertain from %s: the file was restored already, or a later apply has written the record",
			a, r.Txn)
	}
	if err := tx.editEntry(r.Txn, a, func(e *journalEntry) error {
		if err := tx.storeResult(r.Txn, e, r.Result); err != nil || !e.Unsettled {
			return err
		}
		return tx.writeStep(e, r.Result.Record, true)
	}); err != nil {
		return "", err
	}
	txn, err := tx.Txn(r.Txn)
	if err != nil {
		return "", err
	}
	txn.Uncertain = slices.DeleteFunc(txn.Uncertain, func(b addr.Addr) bool { return b == a })
	return a, tx.put(txnPrefix+txn.ID, txn)
}
