package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-version"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/sys/atomicfile"
	"github.com/plangate/plangate/policy/plaintext"
)

// lockName is the name of the lock file in a module's directory.
const lockName = "plangate.lock.json"

const lockFormat = 1

// lockFile is the content of a lock file.
type lockFile struct {
	Format    int            `json:"format"`
	Providers map[string]Pin `json:"providers"`
}

// Pin fixes one provider's version and content.
type Pin struct {
	Version string `json:"version"`
	// Path is a $path provider's binary, with slashes; a relative one starts at the module's directory.
	Path string `json:"path,omitempty"`
	// Hashes are the packages that may run: h1: of unpacked content, and zh: of the archives of every platform.
	Hashes []string `json:"hashes,omitempty"`
	// Schema is the hash of the stored schema.
	Schema string `json:"schema"`
}

// readLock reads a module's lock file. A module that has none has an empty one.
func readLock(moduleDir string) (*lockFile, error) {
	data, err := os.ReadFile(filepath.Join(moduleDir, lockName))
	if errors.Is(err, fs.ErrNotExist) {
		return &lockFile{Format: lockFormat, Providers: map[string]Pin{}}, nil
	}
	if err != nil {
		return nil, fault.New(fault.InvalidSpec, "Make the file readable.", "reading the lock file: %w", err)
	}
	lock, err := parseLock(data)
	if err != nil {
		return nil, fault.New(fault.InvalidSpec,
			"Restore the file from version control, or delete it and run plangate init.",
			"%s is damaged: %w", lockName, err)
	}
	if lock.Format > lockFormat {
		return nil, fault.New(fault.InvalidSpec, "Use a newer plangate.",
			"%s has format %d, and this version reads format %d", lockName, lock.Format, lockFormat)
	}
	return lock, nil
}

func parseLock(data []byte) (*lockFile, error) {
	var lock lockFile
	if err := json.Unmarshal(plaintext.Decode(data), &lock); err != nil {
		return nil, err
	}
	if lock.Format < 1 {
		return nil, errors.New("it names no format")
	}
	if lock.Providers == nil {
		lock.Providers = map[string]Pin{}
	}
	// Sources and versions become parts of paths.
	for source, pin := range lock.Providers {
		if _, err := parseSource(source); err != nil {
			return nil, err
		}
		if _, err := version.NewVersion(pin.Version); err != nil {
			return nil, fmt.Errorf("%s: %q is not a version", source, pin.Version)
		}
	}
	return &lock, nil
}

// write replaces a module's lock file, unless it has this content already.
func (l *lockFile) write(moduleDir string) error {
	data, err := json.MarshalIndent(l, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Update(filepath.Join(moduleDir, lockName), append(data, '\n'))
}
