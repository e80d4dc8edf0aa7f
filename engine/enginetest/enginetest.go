package enginetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// These are read before any test can change the environment or the working directory.
var (
	toolsDir    = os.Getenv("PLANGATE_TEST_TOOLS")
	strict      = os.Getenv("PLANGATE_TEST_STRICT") == "1"
	environ     = os.Environ()
	startDir, _ = os.Getwd()
	tempDir     = os.TempDir()
	cacheDir, _ = os.UserCacheDir()
)

// Skip skips a test that lacks something, saying why. In a strict run it fails the test.
func Skip(t testing.TB, why string) {
	t.Helper()
	if strict {
		t.Fatalf("this test must not be skipped: %s", why)
	}
	t.Skipf("%s; `make test` installs what the tests need", why)
}

// PluginDir returns a provider mirror that holds real providers, all in the namespace hashicorp:
// archive, aws, local, null, postgresql, random, time, tls and vault. For aws, see Moto and InstallAWS.
func PluginDir(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(toolsDir, "plugins")
	if _, err := os.Stat(dir); toolsDir == "" || err != nil {
		Skip(t, "needs the real providers in $PLANGATE_TEST_TOOLS/plugins")
	}
	return dir
}

// Program returns the path of a program in $PLANGATE_TEST_TOOLS/bin or on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	if toolsDir != "" {
		if path, err := exec.LookPath(filepath.Join(toolsDir, "bin", name)); err == nil {
			return path
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		Skip(t, "needs the program "+name)
	}
	return path
}
