package enginetest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
)

const (
	lockFile   = "plangate.lock.json"
	awsPackage = "cue.mod/gen/pravo.dev/providers/hashicorp/aws"
	awsSource  = "package estate\n\nimport \"pravo.dev/providers/hashicorp/aws\"\n\n$aws: aws.#Provider\n"
)

// InstallAWS gives a new module the AWS provider's pin and schema, and returns the PLANGATE_HOME whose store
// has its program. Tests share that home, and must change nothing that is in it.
//
// The program is over a gigabyte and takes seconds to describe itself. After InstallAWS, the test's own init
// neither copies nor starts it.
func InstallAWS(t testing.TB, moduleDir string) (home string) {
	t.Helper()
	mirror := PluginDir(t)
	program := Binary(t)
	key := sha256.Sum256([]byte(mirror))
	home = filepath.Join(sharedDir(), "home")
	seed := filepath.Join(buildDir(), fmt.Sprintf("aws-%x", key[:4]))

	unlock, err := lockedfile.MutexAt(seed + ".lock").Lock()
	if err != nil {
		t.Fatal(err)
	}
	defer unlock()
	if err := initAWS(seed, program, home, mirror); err != nil {
		t.Fatalf("installing the AWS provider: %v", err)
	}
	pins, err := os.ReadFile(filepath.Join(seed, lockFile))
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(
		os.CopyFS(filepath.Join(moduleDir, awsPackage), os.DirFS(filepath.Join(seed, awsPackage))),
		os.WriteFile(filepath.Join(moduleDir, lockFile), pins, 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
	return home
}

// initAWS initialises a root that imports the AWS provider, unless this build of plangate has done so.
func initAWS(root, program, home, mirror string) error {
	built, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	generated := filepath.Join(root, "cue.mod", "gen")
	done := filepath.Join(generated, fmt.Sprintf("by-%x", sha256.Sum256(built)))
	_, doneErr := os.Stat(done)
	_, homeErr := os.Stat(home)
	if doneErr == nil && homeErr == nil {
		return nil
	}
	// The lock file stays, so that the store's copy is used.
	err = errors.Join(
		os.RemoveAll(generated),
		os.RemoveAll(filepath.Join(root, ".plangate")),
		os.MkdirAll(root, 0o750),
		os.WriteFile(filepath.Join(root, "main.cue"), []byte(awsSource), 0o600),
	)
	if err != nil {
		return err
	}
	cmd := exec.Command(program, "-C", root, "init")
	cmd.Env = []string{"PLANGATE_HOME=" + home, "PLANGATE_PLUGIN_DIR=" + mirror}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return os.WriteFile(done, nil, 0o600)
}
