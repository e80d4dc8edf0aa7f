package enginetest

import (
	"bytes"
	"fmt"
	"net"
	"os/exec"
	"strconv"
	"testing"
	"time"
)

// bouncerSettings share two sessions among all clients, a transaction at a time. Like any
// PgBouncer before 1.21, it does not follow named statements from one session to another.
const bouncerSettings = `[databases]
postgres = host=127.0.0.1 port=%d user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
server_login_retry = 0.1
`

// PgBouncer starts a pooler in front of the server, until the test ends, and returns its URL.
func (s *Server) PgBouncer(t testing.TB) string {
	t.Helper()
	program := Program(t, "pgbouncer")
	port := freePort(t)
	settings := fmt.Sprintf(bouncerSettings, s.Port, port)
	version, err := exec.Command(program, "--version").Output()
	if err != nil {
		t.Fatalf("asking PgBouncer for its version: %v", err)
	}
	var major, minor int
	_, err = fmt.Sscanf(string(version), "PgBouncer %d.%d", &major, &minor)
	if err != nil || major > 1 || minor >= 21 {
		settings += "max_prepared_statements = 0\n"
	}
	s.writeFile(t, "pgbouncer.ini", []byte(settings)) // It runs as the server's user.

	var log bytes.Buffer // Read only after it has exited.
	cmd := exec.Command(program, "pgbouncer.ini")
	cmd.Dir = s.dir
	cmd.Stderr = &log
	cmd.SysProcAttr = serverProcess()
	if err := cmd.Start(); err != nil {
		t.Fatalf("starting PgBouncer: %v", err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // The log tells more than the exit code.
		close(exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // This fails only when it has gone already.
		<-exited
	})
	address := net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
	for deadline := time.After(2 * time.Minute); !listens(address); {
		select {
		case <-exited:
			t.Fatalf("PgBouncer stopped:\n%s", &log)
		case <-deadline:
			t.Fatal("PgBouncer did not become ready")
		case <-time.After(10 * time.Millisecond):
		}
	}
	return "postgres://postgres@" + address + "/postgres?sslmode=disable"
}

func listens(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}
