package enginetest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
)

const module = "github.com/plangate/plangate"

var (
	plangateBinary = sync.OnceValues(func() (string, error) { return build("plangate", module+"/cmd/plangate") })
	providerBinary = sync.OnceValues(func() (string, error) {
		return build("terraform-provider-test", module+"/engine/internal/testkit/testprovider")
	})
)

// Binary returns the path of plangate, built with its failpoints. Tests share it and must not change it.
func Binary(t testing.TB) string {
	t.Helper()
	return must(t, plangateBinary)
}

// TestProvider returns the path of the test provider. Tests share it and must not change it.
func TestProvider(t testing.TB) string {
	t.Helper()
	return must(t, providerBinary)
}

func must(t testing.TB, get func() (string, error)) string {
	t.Helper()
	path, err := get()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// build keeps one binary per checkout, which the go command links again only when its source changed.
func build(name, pkg string) (string, error) {
	dir := buildDir()
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	unlock, err := lockedfile.MutexAt(filepath.Join(dir, name+".lock")).Lock()
	if err != nil {
		return "", err
	}
	defer unlock()

	path := filepath.Join(dir, name)
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-tags=failpoints", "-ldflags=-w", "-o", path, pkg)
	cmd.Dir, cmd.Env = startDir, append(slices.Clone(environ), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", pkg, err, output)
	}
	return path, nil
}

// sharedDir holds what outlasts a test run.
func sharedDir() string { return filepath.Join(cmp.Or(cacheDir, tempDir), "plangate-dev") }

// buildDir holds what was made from this checkout's source.
func buildDir() string {
	checkout := sha256.Sum256([]byte(checkoutDir()))
	return filepath.Join(sharedDir(), "build", fmt.Sprintf("%x", checkout[:6]))
}

func checkoutDir() string {
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	return startDir
}
