package enginetest

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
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
	s := newServer(t, seed)
	s.Start(t)
	return s
}

// Standby starts a server that replicates this one until it is promoted. It restarts this one.
func (s *Server) Standby(t testing.TB) *Server {
	t.Helper()
	s.Stop(t)
	standby := newServer(t, cluster{program: s.program, data: s.dir})
	s.Start(t)
	settings := fmt.Sprintf("primary_conninfo = 'host=127.0.0.1 port=%d user=postgres'\n", s.Port)
	standby.writeFile(t, "postgresql.auto.conf", []byte(settings))
	standby.writeFile(t, "standby.signal", nil)
	standby.Start(t)
	return standby
}

// OfferTLS restarts the server with a self-signed certificate.
func (s *Server) OfferTLS(t testing.TB) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{NotAfter: time.Now().AddDate(1, 0, 0)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		t.Fatal(err)
	}
	s.writeFile(t, "server.crt", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
	s.writeFile(t, "server.key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
	s.writeFile(t, "postgresql.auto.conf", []byte("ssl = on\n"))
	s.Restart(t)
}

// writeFile writes a file of the server's own into its directory.
func (s *Server) writeFile(t testing.TB, name string, data []byte) {
	t.Helper()
	path := filepath.Join(s.dir, name)
	if err := errors.Join(os.WriteFile(path, data, 0o600), giveToServer(path)); err != nil {
		t.Fatal(err)
	}
}

// TableFiles returns all that the files of the server's tables and indexes hold, once it has written them out.
func (s *Server) TableFiles(t testing.TB) string {
	t.Helper()
	if output, err := exec.Command(Program(t, "psql"), "-X", "-c", "CHECKPOINT", s.URL).CombinedOutput(); err != nil {
		t.Fatalf("CHECKPOINT: %v\n%s", err, output)
	}
	paths, err := filepath.Glob(filepath.Join(s.dir, "base", "*", "*"))
	if err != nil {
		t.Fatal(err)
	}
	var all strings.Builder
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			t.Fatal(err)
		}
		all.Write(data)
	}
	return all.String()
}

// newServer returns a stopped server with a copy of the cluster.
func newServer(t testing.TB, seed cluster) *Server {
	t.Helper()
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
		t.Fatalf("copying the cluster: %v", err)
	}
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
