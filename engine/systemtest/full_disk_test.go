//go:build linux

package systemtest

import (
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// fillDisk has the kernel refuse the commands that start from now on any write beyond a file's first 16 blocks.
func (s *site) fillDisk() { s.wrapper = []string{"sh", "-c", `ulimit -f 16 && exec "$@"`, "sh"} }

// readThroughADaemon has a daemon answer so many calls, and then kills it.
func (s *site) readThroughADaemon(calls int) {
	dir, err := os.MkdirTemp("", "socket") // The test's own directory has too long a name.
	check(s.t, err)
	defer os.RemoveAll(dir)
	socket := filepath.Join(dir, "s")
	daemon := s.start("", "serve", "--socket", socket)
	defer daemon.kill()
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("unix", socket)
		if err == nil {
			check(s.t, conn.Close())
			break
		}
		if daemon.running.Err() != nil || time.Now().After(deadline) {
			s.t.Fatalf("the daemon did not start:\n%s", daemon.kill().output())
		}
	}
	for range calls {
		s.run("state", "list", "--connect", "unix:"+socket).succeeds("first")
	}
}

func TestOnAFullDiskTheStateIsReadAndWhatIsMissingIsNamed(t *testing.T) {
	s := newSite(t, "")
	apply := startWaitingApply(s)
	room := uint64(2 * os.Getpagesize())
	check(t, unix.Prlimit(apply.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: room, Max: room}, nil))
	check(t, s.world.OpenGate("slow"))
	file := apply.wait().exits(1, "is full").failure().Details.RecoveryFile

	// The apply's process has gone, and its end cannot be stored.
	s.fillDisk()
	s.run("state", "list").succeeds("first")
	backup := s.run("state", "backup", "-").succeeds().stdout.String()
	s.readThroughADaemon(3)
	s.run("transcript", "verify").succeeds("Gap (not recorded yet): 4 calls") // The backup is the fourth.
	s.run("plan").exits(1, "is full", "state restore "+file)
	s.run("doctor").succeeds("state restore " + file)

	s.wrapper = nil
	s.run("transcript", "verify").succeeds("Gap (entry", "5 calls from", "has 1 gap.")
	s.run("plan").succeeds("state restore " + file)
	s.run("doctor").succeeds("state restore " + file)
	s.run("state", "restore", file).succeeds()
	s.run("doctor").succeeds().hides(file)
	s.run("plan").succeeds("1 to add").hides(file)

	s.writeFile("full.backup", backup)
	s.options.State = t.TempDir()
	s.run("state", "restore", "full.backup").succeeds("Restored 1 record")
}
