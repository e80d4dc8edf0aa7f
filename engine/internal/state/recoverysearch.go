package state

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/plangate/plangate/engine/internal/state/crypt"
	"github.com/plangate/plangate/engine/internal/sys/atomicfile"
)

// foundRecovery is a recovery file of this estate.
type foundRecovery struct {
	recovery
	path string
	// content is the file's bytes, decrypted.
	content []byte
}

// findRecoveryFiles returns this estate's recovery files on this machine, as far as this process can open them.
func (s *Store) findRecoveryFiles() (found []foundRecovery) {
	for _, dir := range s.recoveryDirs() {
		entries, _ := os.ReadDir(dir) // What cannot be listed has no files of ours.
		for _, entry := range entries {
			name := entry.Name()
			if !strings.HasPrefix(name, "recovery-") || filepath.Ext(name) != ".json" || !entry.Type().IsRegular() {
				continue
			}
			if file, ours := s.readRecoveryFile(filepath.Join(dir, name)); ours {
				found = append(found, file)
			}
		}
	}
	return found
}

func (s *Store) readRecoveryFile(path string) (file foundRecovery, ours bool) {
	data, err := os.ReadFile(path)
	if err != nil {
		return foundRecovery{}, false
	}
	file.path = path
	file.content, err = crypt.RecoveryFile.Open(path, data, s.Identity())
	if err != nil || json.Unmarshal(file.content, &file.recovery) != nil {
		return foundRecovery{}, false
	}
	return file, file.Estate == s.Estate()
}

// WaitingRecoveryFiles returns the paths of the recovery files on this machine whose results the state still lacks.
func (s *Store) WaitingRecoveryFiles(ctx context.Context) (paths []string, err error) {
	files := s.findRecoveryFiles()
	if len(files) == 0 {
		return nil, nil
	}
	err = s.View(ctx, func(tx *Tx) error {
		paths = nil
		for _, file := range files {
			waiting, err := tx.lacksResult(file.recovery)
			if err != nil {
				return err
			}
			if waiting {
				paths = append(paths, file.path)
			}
		}
		return nil
	})
	return paths, err
}

func (tx *Tx) lacksResult(r recovery) (bool, error) {
	// While the disk is full, the transaction's end cannot be stored either.
	running, err := tx.get(runningPrefix + r.Txn)
	if err != nil || running != nil {
		return running != nil, err
	}
	current, err := tx.slot(r.Result.Addr)
	return current.uncertainFrom(r.Txn), err
}

// resealRecoveryFiles encrypts the recovery files that are lying about for the state's new recipients.
func (s *Store) resealRecoveryFiles(to crypt.Recipients) error {
	for _, file := range s.findRecoveryFiles() {
		data, err := crypt.RecoveryFile.Seal(file.content, to)
		if err == nil {
			err = atomicfile.Write(file.path, data, 0o600)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file.path, err)
		}
	}
	return nil
}
