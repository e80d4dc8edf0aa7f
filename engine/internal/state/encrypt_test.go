package state

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state/crypt"
	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/transcripts"
)

func holding(key enginetest.AgeKey) Access { return Access{Identity: crypt.NewIdentity(key.File)} }

func (e *estate) encryptFor(keys ...enginetest.AgeKey) error {
	var recipients crypt.Recipients
	for _, key := range keys {
		recipients = append(recipients, key.Public)
	}
	return e.SetRecipients(e.t.Context(), recipients, transcripts.Entry{Act: "state encrypt"})
}

func newEncryptedEstate(t *testing.T, key enginetest.AgeKey) *estate {
	e := openEstateAs(t, filepath.Join(t.TempDir(), "state"), holding(key))
	check(t, e.encryptFor(key))
	return e
}

// stored returns the entries as the backend has them.
func (e *estate) stored() (backend kv.Backend, pairs []kv.Pair) {
	backend, err := Access{}.openBackend(e.t.Context(), e.location, false)
	check(e.t, err)
	check(e.t, backend.View(e.t.Context(), func(r kv.Reader) (err error) {
		pairs, err = r.Scan(kv.Range{})
		return err
	}))
	return backend, pairs
}

func TestOnAnEncryptedState(t *testing.T) {
	key := enginetest.NewAgeKey(t)
	for name, test := range conformance {
		if name == "a newer format" { // It wants a state that holds nothing else.
			continue
		}
		t.Run(name, func(t *testing.T) {
			e := openEstateAs(t, filepath.Join(t.TempDir(), "state"), holding(key))
			unchanged := func(kv.Reader) ([]kv.Pair, error) { return nil, nil }
			check(t, e.sealed.Rewrite(t.Context(), crypt.Recipients{key.Public}, unchanged))
			test(t, e)
			want(t, "recipients", e.another().Recipients(), key.Public)
		})
	}
}

func TestAProgramThatKnowsNoEncryptionSeesANewerFormat(t *testing.T) {
	backend, _ := newEncryptedEstate(t, enginetest.NewAgeKey(t)).stored()
	err := backend.View(t.Context(), func(r kv.Reader) error {
		_, err := loadMeta(r, "there")
		return err
	})
	wantFault(t, err, fault.StateError, "has format version 101")
}

func TestNoNameIsLeftInTheClear(t *testing.T) {
	key := enginetest.NewAgeKey(t)
	e := openEstateAs(t, t.TempDir(), holding(key))
	source := sourceOf(2, "")
	e.write("canary", record("canary", "1"))
	e.putPlan("plan", "canary", source)
	check(t, e.reserve("canary", "canary"))
	check(t, e.encryptFor(key))
	file, err := os.ReadFile(filepath.Join(e.location, "state.db"))
	check(t, err)
	for _, text := range [][]byte{[]byte("canary"), []byte(source.Files[0].Hash), []byte(e.Estate())} {
		if bytes.Contains(file, text) {
			t.Errorf("the file holds %s", text)
		}
	}
}

func TestTamperingWithAnEncryptedStateIsNoticed(t *testing.T) {
	key := enginetest.NewAgeKey(t)
	isRecord := func(pair kv.Pair) bool { return strings.HasPrefix(pair.Key, recordPrefix) }
	isMeta := func(pair kv.Pair) bool { return pair.Key == metaKey }
	for name, tamper := range map[string]func(pairs []kv.Pair){
		"a changed byte": func(pairs []kv.Pair) { pairs[slices.IndexFunc(pairs, isRecord)].Value[30] ^= 1 },
		"one record in the place of another": func(pairs []kv.Pair) {
			first := slices.IndexFunc(pairs, isRecord)
			pairs[first].Value = pairs[first+1].Value
		},
		"one more recipient": func(pairs []kv.Pair) {
			meta := &pairs[slices.IndexFunc(pairs, isMeta)]
			more := key.Public + `","` + enginetest.NewAgeKey(t).Public
			meta.Value = bytes.Replace(meta.Value, []byte(key.Public), []byte(more), 1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEncryptedEstate(t, key)
			e.write("a", record("a", "1"))
			e.write("b", record("b", "2"))
			backend, pairs := e.stored()
			tamper(pairs)
			check(t, backend.Update(t.Context(), func(kv.Reader) ([]kv.Pair, error) { return pairs, nil }))
			err := e.View(t.Context(), func(tx *Tx) error {
				_, err := tx.Backup()
				return err
			})
			wantFault(t, err, fault.StateError, "cannot be decrypted")
		})
	}
}

func TestARestoreNeverTakesEncryptionAway(t *testing.T) {
	first := enginetest.NewAgeKey(t)
	second := enginetest.NewAgeKey(t)
	source := newEncryptedEstate(t, first)
	source.write("a", record("a", "1"))
	encrypted := ask(source, (*Tx).Backup)
	plain := ask(newEstate(t), (*Tx).Backup)
	both := filepath.Join(t.TempDir(), "keys")
	check(t, os.WriteFile(both, slices.Concat(readFile(t, first.File), readFile(t, second.File)), 0o600))
	access := Access{Identity: crypt.NewIdentity(both)}

	absent := filepath.Join(t.TempDir(), "absent")
	wantFault(t, restore(t, absent, encrypted, false), fault.StateError, "the backup is encrypted")
	if _, err := os.Stat(absent); err == nil {
		t.Error("a restore without the key made a state")
	}
	for name, c := range map[string]struct {
		backup              []byte
		location, recipient string
	}{
		"to nothing":                  {encrypted, absent, first.Public},
		"over a state in the clear":   {encrypted, newEstate(t).location, first.Public},
		"over another's encryption":   {encrypted, newEncryptedEstate(t, second).location, second.Public},
		"a plain one over encryption": {plain, newEncryptedEstate(t, second).location, second.Public},
	} {
		restored, err := access.Restore(t.Context(), c.location, c.backup, false, transcripts.Entry{})
		check(t, err)
		e := openEstateAs(t, c.location, access)
		want(t, name, []any{e.Recipients(), e.snapshot().Records.Len() == restored.Records}, "["+c.recipient+" true]")
		want(t, "unfinished", ask(e, (*Tx).EncryptionUnfinished), "false")
	}
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

// loseResult has a create of a end in a recovery file, and returns that file's path.
func (e *estate) loseResult() string {
	j := e.begin("ana", Claim{Writes: addrs("a")})
	check(e.t, j.Intend("a", Intent{Action: report.Create}))
	e.backend.failure.Store(new(error(syscall.ENOSPC)))
	failure := fault.From(j.Commit(Result{Addr: "a", Record: record("a", "canary"), Done: true}), "")
	e.backend.failure.Store(nil)
	e.finish(j, Ending{Status: report.Failed, Error: failure})
	return failure.Details.RecoveryFile
}

func TestRecoveryFilesAreEncryptedWhetherWrittenBeforeOrAfter(t *testing.T) {
	key := enginetest.NewAgeKey(t)
	for _, before := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			e := openEstateAs(t, t.TempDir(), holding(key))
			var path string
			if before {
				path = e.loseResult()
			}
			check(t, e.encryptFor(key))
			if !before {
				path = e.loseResult()
			}
			data := readFile(t, path)
			want(t, "in the clear", bytes.Contains(data, []byte("canary")), "false")
			want(t, "IsRecovery", IsRecovery(data), "true")
			waiting, err := e.WaitingRecoveryFiles(t.Context())
			want(t, "waiting", []any{waiting, err}, "[["+path+"] <nil>]")
			e.must(func(tx *Tx) error {
				_, err := tx.ImportRecovery(data)
				return err
			})
			waiting, err = e.WaitingRecoveryFiles(t.Context())
			want(t, "restored", []any{e.record("a").ConfigHash, waiting, err}, "[canary [] <nil>]")
		})
	}
}

func TestEncryptionWaitsForRunningApplies(t *testing.T) {
	e := newEstate(t)
	j := e.begin("ana", Claim{Writes: addrs("a")})
	wantFault(t, e.another().encryptFor(enginetest.NewAgeKey(t)), fault.Locked, "an apply is running")
	e.finish(j, Ending{Status: report.Applied})
}

func TestEncryptionGoesThroughALinkAndKeepsTheMode(t *testing.T) {
	key := enginetest.NewAgeKey(t)
	e := openEstateAs(t, t.TempDir(), holding(key))
	e.write("a", record("a", "canary"))
	link := filepath.Join(e.location, "state.db")
	target := filepath.Join(t.TempDir(), "elsewhere.db")
	check(t, os.Rename(link, target))
	check(t, os.Chmod(target, 0o660))
	if err := os.Symlink(target, link); err != nil {
		enginetest.Skip(t, "needs symbolic links")
	}
	check(t, e.encryptFor(key))
	info, err := os.Stat(target)
	check(t, err)
	want(t, "the file behind the link", []any{info.Mode(), bytes.Contains(readFile(t, target), []byte("canary"))},
		"[-rw-rw---- false]")
}

func TestOthersReadAndWriteThroughEveryChangeOfEncryption(t *testing.T) {
	key := enginetest.NewAgeKey(t)
	test := func(t *testing.T, location string) {
		e := openEstateAs(t, location, holding(key))
		e.write("a", record("a", "1"))
		var others sync.WaitGroup
		var calls atomic.Uint64
		var done atomic.Bool
		for range 2 {
			other := e.another()
			others.Go(func() {
				for last := false; !last; calls.Add(1) {
					last = done.Load()
					if err := other.readAndTranscribe(); err != nil {
						t.Error(err)
						return
					}
				}
			})
		}
		err := errors.Join(e.encryptFor(key), e.encryptFor(key), e.encryptFor(), e.encryptFor(key))
		done.Store(true)
		others.Wait()
		check(t, err)
		want(t, "entries beside the others' calls", e.verifyTranscript()-calls.Load(), "4")
	}
	t.Run("bbolt", func(t *testing.T) { test(t, t.TempDir()) })
	t.Run("postgres", func(t *testing.T) { test(t, enginetest.Postgres(t).URL) })
}

func (e *estate) readAndTranscribe() error {
	read := e.View(e.t.Context(), func(tx *Tx) error {
		current, err := tx.slot("a")
		if err == nil && current.record == nil {
			return errors.New("the record was not found")
		}
		return err
	})
	return errors.Join(read, e.try(func(tx *Tx) error { return tx.Transcribe(transcripts.Entry{Act: "state"}) }))
}
