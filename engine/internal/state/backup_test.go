package state

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/transcripts"
)

func restore(t *testing.T, location string, data []byte, force bool) error {
	act := transcripts.Entry{Actor: "operator", Act: "state restore"}
	_, err := Access{}.Restore(t.Context(), location, data, force, act)
	return err
}

func (e *estate) restore(data []byte, force bool) error {
	_, err := e.access.Restore(e.t.Context(), e.location, data, force, transcripts.Entry{Act: "state restore"})
	return err
}

func (e *estate) verifyTranscript() uint64 {
	e.t.Helper()
	verifier := transcripts.Verifier{Anchors: []transcripts.Head{ask(e, (*Tx).TranscriptHead)}}
	for _, entry := range ask(e, func(tx *Tx) ([]transcripts.Entry, error) { return tx.Transcript(0, 0) }) {
		check(e.t, verifier.Add(entry))
	}
	head, err := verifier.End()
	check(e.t, err)
	return head.Seq
}

func TestABackupMovesAnEstateToPostgresAndBack(t *testing.T) {
	first := newEstate(t)
	first.write("a", record("a", "1"))
	first.write("gone", nil)
	first.putPlan("plan", "ana", sourceOf(2, ""))
	j := first.begin("ana", Claim{Writes: addrs("b")})
	check(t, j.Intend("b", Intent{}))

	from := first
	for _, location := range []string{enginetest.Postgres(t).URL, newEstate(t).location} {
		check(t, restore(t, location, ask(from, (*Tx).Backup), false))
		from = openEstate(t, location)
		if from.Estate() != first.Estate() || !bytes.Equal(from.Key(), first.Key()) {
			t.Error("the estate lost its identity")
		}
		want(t, "records", []any{from.snapshot().Since(nil), from.snapshot().Revision("gone")}, "[[a b] 1]")
		want(t, "the apply that was running", []any{from.txn(j).Status, from.txn(j).Uncertain}, "[interrupted [b]]")
		from.wantSource("plan", sourceOf(2, ""))
	}
	want(t, "a recovery and two restores", from.verifyTranscript(), "3")
}

func testRollback(t *testing.T, e *estate) {
	e.write("changed", record("changed", "old"))
	e.write("same", record("same", "old"))
	saved := ask(e, (*Tx).Backup)
	e.write("changed", record("changed", "new"))
	e.write("added", record("added", "new"))
	e.must(func(tx *Tx) error { return tx.Transcribe(transcripts.Entry{Act: "after the backup"}) })
	e.snapshot()

	wantFault(t, e.restore(saved, false), fault.InvalidArgument, "holds this estate already")
	check(t, e.restore(saved, true))
	now := e.snapshot()
	want(t, "records", []any{now.Since(nil), e.record("changed").ConfigHash}, "[[changed same] old]")
	want(t, "revisions", []uint64{now.Revision("added"), now.Revision("changed"), now.Revision("same")}, "[2 3 1]")
	want(t, "transcript", e.verifyTranscript(), "2")
}

func TestRestoreRefusesAndChangesNothing(t *testing.T) {
	e, saved := newEstate(t), ask(newEstate(t), (*Tx).Backup)
	e.write("a", record("a", "1"))
	wantFault(t, restore(t, e.location, saved, false), fault.InvalidArgument, "another estate")
	wantFault(t, restore(t, e.location, saved[:len(saved)-5], true), fault.InvalidArgument, "cut short")
	wantFault(t, restore(t, e.location, []byte(`{"version": 4}`), true), fault.InvalidArgument, "not a backup")
	wantFault(t, restore(t, e.location, []byte(`{"plangate_backup": 2, "estate": {}}`), true), fault.StateError, "format version 2")
	e.begin("ana", Claim{})
	wantFault(t, restore(t, e.location, saved, true), fault.Locked, "is running")
	want(t, "records", e.snapshot().Since(nil), "[a]")
}

func testNewerFormat(t *testing.T, e *estate) {
	saved := ask(e, (*Tx).Backup)
	const newer = `{"format": 2, "estate": {"of": "another shape"}}`
	e.must(func(tx *Tx) error { tx.kv.Put(metaKey, []byte(newer)); return nil })
	_, _, err := Open(t.Context(), e.location, true)
	for _, err := range []error{err, e.reserve("ana", "a"), restore(t, e.location, saved, true)} {
		wantFault(t, err, fault.StateError, "has format version 2")
	}
	check(t, e.db.View(t.Context(), func(r kv.Reader) error {
		if pairs, err := r.Scan(kv.Range{}); err != nil || len(pairs) != 1 || string(pairs[0].Value) != newer {
			t.Errorf("the newer state was touched: %q, %v", pairs, err)
		}
		return nil
	}))
}

// The files in testdata/v1 were written by format version 1, and are never to be written again.
func versionOne(t *testing.T, name string) []byte {
	file, err := os.Open(filepath.Join("testdata", "v1", name+".gz"))
	check(t, err)
	defer file.Close()
	reader, err := gzip.NewReader(file)
	check(t, err)
	data, err := io.ReadAll(reader)
	check(t, err)
	return data
}

func TestAStateFileOfVersionOneStillWorks(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "state.db"), versionOne(t, "state.db"), 0o600))
	checkVersionOne(t, openEstate(t, dir))
}

func testVersionOneBackup(t *testing.T, e *estate) {
	check(t, e.restore(versionOne(t, "backup"), false))
	checkVersionOne(t, e.another())
}

func checkVersionOne(t *testing.T, e *estate) {
	s, web := e.snapshot(), e.record("web")
	want(t, "records", []any{s.Since(nil), s.Revision("gone"), s.Dependents("port"), string(s.Outputs["url"].Value)}, `[[port sleep web] 2 [web] "x"]`)
	want(t, "web", []any{string(web.Object.Attributes), web.Object.Sensitive, web.AttributeHashes, len(web.Deposed), web.PreventDestroy, web.ReadAt.Year(), web.Mark, web.ReplacedHash},
		`[{"id":"w"} [[id]] map[id:h] 1 true 2001 changed before]`)
	sleep := e.record("sleep")
	uncertain := ask(e, func(tx *Tx) (*Txn, error) { return tx.Txn(sleep.Uncertain.Txn) })
	want(t, "the log", []any{uncertain.Status, uncertain.Uncertain}, "[failed [sleep]]")
	want(t, "plans", e.planIDs(0), "[plan-1]")
	e.wantSource("plan-1", sourceOf(2, "v1"))
	want(t, "the gate", []any{string(ask(e, (*Tx).Policy).Text), ask(e, (*Tx).Approvers)[0].Key, ask(e, (*Tx).Tokens)[0].Name}, "[auto_approve: true key ci]")
	want(t, "reservations", e.reserved(), "[ana:svc]")
	e.must(func(tx *Tx) error { _, err := tx.ImportRecovery(versionOne(t, "recovery")); return err })
	want(t, "recovered", e.record("sleep").ConfigHash, "slept")
	want(t, "the next revision", e.write("gone", record("gone", "back")), "3")
	if e.verifyTranscript() == 0 {
		t.Error("the transcript is empty")
	}
}
