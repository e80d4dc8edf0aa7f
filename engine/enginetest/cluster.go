package enginetest

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// cluster is an empty database cluster, and the server program that made it.
type cluster struct{ program, data string }

// seedCluster runs initdb once per installation, because copying its result is ten times as fast.
func seedCluster(program string) (cluster, error) {
	program, err := filepath.EvalSymlinks(program)
	if err != nil {
		return cluster{}, err
	}
	info, err := os.Stat(program)
	if err != nil {
		return cluster{}, err
	}
	key := sha256.Sum256(fmt.Append(nil, program, info.Size(), info.ModTime().UnixNano(), os.Getuid()))
	dir := filepath.Join(tempDir, fmt.Sprintf("plangate-pg-%x", key[:4]))
	if err := ownDirectory(dir); err != nil {
		return cluster{}, err
	}
	unlock, err := lockedfile.MutexAt(filepath.Join(dir, "lock")).Lock()
	if err != nil {
		return cluster{}, err
	}
	defer unlock()

	seed := cluster{program: program, data: filepath.Join(dir, "data")}
	private := os.Getuid() == 0 && !worldReachable(program)
	if private {
		seed.program = filepath.Join(dir, "bin", "postgres")
	}
	if _, err := os.Stat(filepath.Join(seed.data, "global", "pg_control")); err == nil {
		return seed, nil
	}
	if private {
		if err := copyInstallation(dir, filepath.Dir(filepath.Dir(program))); err != nil {
			return cluster{}, err
		}
	}
	return seed, seed.create()
}

func (c cluster) create() error {
	partial, err := os.MkdirTemp(filepath.Dir(c.data), "partial-")
	if err != nil {
		return err
	}
	if err := giveToServer(partial); err != nil {
		return err
	}
	cmd := exec.Command(filepath.Join(filepath.Dir(c.program), "initdb"),
		"-D", partial, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync", "--wal-segsize=1")
	cmd.Dir, cmd.Env, cmd.SysProcAttr = partial, []string{"TZ=GMT"}, serverProcess()
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	if err := os.RemoveAll(c.data); err != nil {
		return err
	}
	return os.Rename(partial, c.data)
}

// copyInstallation puts PostgreSQL where the server's user can read it, which root's home is not.
func copyInstallation(to, from string) error {
	parts := []string{"bin", "lib", "share"}
	for _, part := range parts {
		if err := os.RemoveAll(filepath.Join(to, part)); err != nil {
			return err
		}
	}
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, from)
		target := filepath.Join(to, name)
		switch {
		case err != nil || name == "":
			return err
		case entry.IsDir() && filepath.Dir(path) == from && !slices.Contains(parts, entry.Name()):
			return fs.SkipDir
		case entry.IsDir():
			return os.Mkdir(target, 0o755)
		case name == "/bin/postgres" || name == "/bin/initdb":
			return relocate(name, to, from)
		case filepath.Dir(name) == "/bin":
			return nil
		}
		return linkOrCopy(target, path)
	})
}

// relocate copies a program and rewrites the installation's path in its C strings, as conda does on installing it.
func relocate(name, to, from string) error {
	if len(to) > len(from) {
		return fmt.Errorf("cannot move PostgreSQL from %s to the longer path %s: set a shorter TMPDIR", from, to)
	}
	program, err := os.ReadFile(filepath.Join(from, name))
	if err != nil {
		return err
	}
	program = regexp.MustCompile(regexp.QuoteMeta(from)+`[^\x00]*`).ReplaceAllFunc(program, func(old []byte) []byte {
		padded := make([]byte, len(old))
		copy(padded, bytes.ReplaceAll(old, []byte(from), []byte(to)))
		return padded
	})
	return os.WriteFile(filepath.Join(to, name), program, 0o755)
}

func linkOrCopy(to, from string) error {
	if target, err := os.Readlink(from); err == nil {
		return os.Symlink(target, to)
	}
	if os.Link(from, to) == nil {
		return nil
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, data, 0o755)
}

func copyCluster(to, from string) error {
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		return err
	}
	return filepath.WalkDir(to, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return giveToServer(path)
	})
}

func worldReachable(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err != nil || info.Mode()&0o001 == 0 {
			return false
		}
	}
	return true
}
