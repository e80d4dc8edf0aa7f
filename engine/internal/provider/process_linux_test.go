package provider

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/testkit/testprovider/world"
)

func TestAProviderSharesNothingOfOurs(t *testing.T) {
	t.Setenv("PLANGATE_STATE", "postgres://user:password@localhost/db")
	t.Setenv("PRAVO_TOKEN", "token")
	t.Setenv("PGPASSWORD", "meant for the provider")
	t.Setenv("GOGC", "77")
	b := newBench(t, Options{})
	b.acquire("a", false)
	pid := b.entries("configure")[0].PID

	environ, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	check(t, err)
	variables := strings.Split(string(environ), "\x00")
	for _, variable := range variables {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PLANGATE_") || strings.HasPrefix(name, "PRAVO_") {
			t.Errorf("the provider was given %s", name)
		}
	}
	for _, want := range []string{"PGPASSWORD=meant for the provider", "GOGC=77", "TF_LOG_SDK=off"} {
		if !slices.Contains(variables, want) {
			t.Errorf("the provider was not given %s", want)
		}
	}
	if stdin, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/0", pid)); stdin != os.DevNull {
		t.Errorf("its standard input is %s", stdin)
	}
	if group, _ := syscall.Getpgid(pid); group == syscall.Getpgrp() {
		t.Error("it is in our process group")
	}
}

func TestAnyTemporaryDirectoryWorksAndStaysEmpty(t *testing.T) {
	b := newBench(t, Options{})
	short, err := os.MkdirTemp("/tmp", "p")
	check(t, err)
	defer os.RemoveAll(short)
	long := filepath.Join(t.TempDir(), strings.Repeat("long", 40))
	check(t, os.Mkdir(long, 0o700))
	for _, dir := range []string{short, long, filepath.Join(short, "missing")} {
		t.Setenv("TMPDIR", dir)
		b.acquire(dir, false).create(thing, attrs{"name": str("x")})
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("%s holds %v", dir, left)
		}
	}
}

func TestNoProviderOutlivesAKilledParent(t *testing.T) {
	if dir := os.Getenv("PARENT_OF"); dir != "" {
		launch := describe(t, Options{}, "plangate/test", os.Getenv("PARENT_RUNS"))
		p := acquire(t, NewPool(Options{}), launch, attrs{"dir": str(dir)}, true)
		p.create(thing, attrs{"name": str("x"), "faults": faults("create:wait")})
		return
	}
	w := world.World(t.TempDir())
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "PARENT_OF="+string(w), "PARENT_RUNS="+enginetest.TestProvider(t))
	check(t, parent.Start())
	check(t, w.Await(t.Context(), "wait", "x"))
	check(t, parent.Process.Kill())
	_ = parent.Wait()
	entries, err := w.Ledger("wait")
	check(t, err)
	eventually(t, "the provider dies", func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", entries[0].PID))
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

func script(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "provider")
	check(t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

func TestAProgramThatIsNoProviderIsNamed(t *testing.T) {
	for binary, want := range map[string]string{
		filepath.Join(t.TempDir(), "missing"):                         "no such file",
		script(t, "\x7fELF for another machine"):                      "exec format error",
		script(t, "#!/bin/sh\necho needs a licence >&2\nexit 3"):      "needs a licence",
		script(t, "#!/bin/sh\necho hello\nexec sleep 60"):             "did not answer as a Terraform provider does",
		script(t, "#!/bin/sh\necho '1|4|unix|x|grpc'\nexec sleep 60"): "Plugin version: 4",
	} {
		_, err := Describe(t.Context(), Options{}, "acme/odd", "1.0.0", binary)
		wantFailure(t, err, "provider acme/odd did not start: ", want)
	}
}

func TestAStartThatHangsCanBeCancelled(t *testing.T) {
	w := world.World(t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		_ = w.AwaitGate(ctx, "started")
	}()
	_, err := Describe(ctx, Options{Root: string(w)}, "acme/odd", "1.0.0", script(t, "#!/bin/sh\nmkdir -p gates/started\nexec sleep 600"))
	if !fault.Is(err, fault.Interrupted) {
		t.Errorf("got %v", err)
	}
}
