package install

import (
	"path/filepath"
	"regexp"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

var versionInName = regexp.MustCompile(`_v(\d{1,9}\.\d{1,9}\.\d{1,9})(_x\d)?(\.exe)?$`)

// pinProgram pins a $path provider where it lies.
func (in *Installer) pinProgram(request Request, old Pin) (Pin, string, error) {
	pin := Pin{Version: unversioned, Path: filepath.ToSlash(request.Path)}
	if rel, err := filepath.Rel(in.Module.Dir, request.Path); err == nil && filepath.IsLocal(rel) {
		pin.Path = filepath.ToSlash(rel)
	}
	if match := versionInName.FindStringSubmatch(request.Path); match != nil {
		pin.Version = match[1]
	}
	hash, err := hashProgram(request.Path)
	if err != nil {
		return Pin{}, "", fault.New(fault.ProviderError, "Set $path to the provider's program.",
			"provider %s: %w", request.Source, err)
	}
	switch {
	case old.Path == pin.Path && slices.Contains(old.Hashes, hash):
		return old, request.Path, nil
	case old.Path == pin.Path && !in.Upgrade:
		return Pin{}, "", newInstalled(in.Module, in.Home, request.Source, old).mismatch(request.Path)
	case len(old.Hashes) > 0 && !slices.Contains(old.Hashes, hash) && !in.Upgrade:
		return Pin{}, "", fault.New(fault.ProviderError, "If you trust it, run plangate init -upgrade to move the pin.",
			"provider %s was not started: its $path %s is not the program that %s pins", request.Source, request.Path,
			lockName)
	}
	pin.Hashes = []string{hash}
	return pin, request.Path, nil
}

func hashProgram(path string) (string, error) {
	found, err := readProgram(path)
	if err != nil {
		return "", err
	}
	return found.currentHash()
}
