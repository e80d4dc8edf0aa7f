//go:build linux

package systemtest

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
)

// startWaitingApply starts an apply that has created first, waits in the create of slow, and has last still to do.
func startWaitingApply(s *site) *command {
	s.write(`
		first: #Thing & {name: "first"}
		slow:  #Thing & {name: "slow", value: first.id}
		last:  #Thing & {name: "last", value: slow.id}`)
	check(s.t, s.world.SetFaults("slow", "create:wait"))
	apply := s.startUntil("slow", "apply", "--auto-approve", "--json")
	return apply
}

// wantRecoverable checks that the error of such an apply names a file that gives slow its record.
func wantRecoverable(s *site, failure *engine.Error) {
	t, file := s.t, failure.Details.RecoveryFile
	t.Helper()
	info, err := os.Stat(file)
	if err != nil || info.Mode().Perm() != 0o600 || failure.Name != engine.StateError || !strings.Contains(failure.Message, file) {
		t.Fatalf("the error is %+v, and its recovery file %v, %v", failure, info, err)
	}
	want(t, "operations, which must stop when nothing can be stored", len(s.operations()), "2")
	want(t, "uncertain", s.lastTxn().Uncertain, "[slow]")
	s.run("state", "restore", file).succeeds("slow")
	want(t, "the recovered id", attribute(s.records()["slow"], "id"), s.operations()[1].ID)
	want(t, "left to do", len(s.converge(operator).Changes), "1")
	want(t, "operations in all", len(s.operations()), "3")
}

func TestAFullDiskLeavesARecoveryFile(t *testing.T) {
	s := newSite(t, "")
	apply := startWaitingApply(s)
	// From now on the kernel refuses this process any write beyond the state file's first two pages.
	room := uint64(2 * os.Getpagesize())
	check(t, unix.Prlimit(apply.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: room, Max: room}, nil))
	check(t, s.world.OpenGate("slow"))
	wantRecoverable(s, apply.wait().exits(1, "is full").failure())
}

func TestAnApplyOutlivesARestartOfPostgres(t *testing.T) {
	server := enginetest.Postgres(t)
	s := newSite(t, strings.Replace(server.URL, "postgres@", "postgres:hunter2@", 1))
	apply := startWaitingApply(s)
	s.records() // This engine has a connection to lose, too.
	server.Stop(t)
	check(t, s.world.OpenGate("slow"))
	refused := s.run("state", "list", "--json").exits(1, "state_error", "cannot use the state at postgres://127.0.0.1:")
	server.Start(t)

	if output := apply.wait().succeeds().output() + refused.output(); strings.Contains(output, "hunter2") {
		t.Errorf("the output holds the password:\n%s", output)
	}
	want(t, "the log", []any{s.lastTxn().Status, s.lastTxn().Added, len(s.operations())}, "[applied 3 3]")
}

func TestADamagedStateIsRefusedAndABackupMendsIt(t *testing.T) {
	s := newSite(t, "")
	s.write(`thing: #Thing & {name: "thing", value: "findme"}`)
	s.converge(operator)
	s.run("state", "backup", "state.backup").succeeds()
	const file = ".plangate/state.db"
	whole := s.readFile(file)
	for _, damaged := range []string{"", whole[:3*os.Getpagesize()], strings.ReplaceAll(whole, "findme", "FINDME")} {
		s.writeFile(file, damaged)
		s.run("apply", "--auto-approve").exits(1, "the state is damaged", "state restore")
		want(t, "untouched", s.readFile(file) == damaged, "true")
	}
	check(t, os.Rename(s.path(".plangate"), s.path("damaged")))
	s.run("state", "restore", "state.backup").succeeds()
	s.run("plan").succeeds("No changes.")
	s.run("transcript", "verify").succeeds()
}
