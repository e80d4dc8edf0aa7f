package enginetest

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// Server is a PostgreSQL server on loopback that belongs to one test and its subtests.
type Server struct {
	// URL connects to the database postgres as the superuser postgres. Any password is accepted.
	URL  string
	Port int

	program, dir string
	process      *os.Process
	exited       chan struct{}
}

// Postgres starts an empty server, which stops when the test ends.
func Postgres(t testing.TB) *Server {
	t.Helper()
	seed, err := seedCluster(Program(t, "postgres"))
	if err != nil {
		t.Fatalf("preparing PostgreSQL: %v", err)
	}
	// The server may run as another user, who cannot enter t.TempDir.
	dir, err := os.MkdirTemp(tempDir, "plangate-postgres-")
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{Port: freePort(t), program: seed.program, dir: dir}
	s.URL = fmt.Sprintf("postgres://postgres@127.0.0.1:%d/postgres?sslmode=disable", s.Port)
	t.Cleanup(func() {
		s.Stop(t)
		if err := os.RemoveAll(dir); err != nil {
			t.Error(err)
		}
	})
	if err := copyCluster(dir, seed.data); err != nil {
		t.Fatalf("copying the empty cluster: %v", err)
	}
	s.Start(t)
	return s
}

// Restart drops every connection and starts the server again with its data.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.Stop(t)
	s.Start(t)
}

// Stop drops every connection and waits until the server has gone.
func (s *Server) Stop(t testing.TB) {
	t.Helper()
	if s.process == nil {
		return
	}
	if s.process.Signal(os.Interrupt) != nil {
		_ = s.process.Kill() // Windows has no such signal; elsewhere the server has gone already.
	}
	<-s.exited
	s.process = nil
}

// Start starts a stopped server, and waits until it takes connections.
func (s *Server) Start(t testing.TB) {
	t.Helper()
	var log bytes.Buffer // Read only after the server has exited.
	cmd := exec.Command(s.program, "-D", s.dir, "-p", strconv.Itoa(s.Port),
		"-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories=",
		"-c", "fsync=off", "-c", "shared_buffers=32MB", "-c", "dynamic_shared_memory_type=mmap")
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.SysProcAttr = s.dir, []string{"LC_ALL=C"}, &log, serverProcess()
	if err := cmd.Start(); err != nil {
		t.Fatalf("starting PostgreSQL: %v", err)
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait() // The log tells more than the exit code.
		close(exited)
	}()
	for deadline := time.After(2 * time.Minute); !s.ready(); {
		select {
		case <-exited:
			t.Fatalf("PostgreSQL stopped:\n%s", &log)
		case <-deadline:
			t.Fatal("PostgreSQL did not become ready")
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// ready reads the status line that the server keeps in its pid file.
func (s *Server) ready() bool {
	status, err := os.ReadFile(filepath.Join(s.dir, "postmaster.pid"))
	return err == nil && bytes.Contains(status, []byte("\nready"))
}

func freePort(t testing.TB) int {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
