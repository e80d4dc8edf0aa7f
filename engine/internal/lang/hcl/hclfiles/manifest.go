package hclfiles

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/plangate/plangate/engine/internal/model/constraint"
)

// The installed modules stand where OpenTofu puts them, so that path.module is the same under both.
const (
	ModulesDir   = ".terraform/modules"
	ManifestPath = ModulesDir + "/modules.json"
)

// Manifest is OpenTofu's list of installed modules.
type Manifest struct {
	Modules []Installed `json:"Modules"`
}

// Installed says where the module of one call is.
type Installed struct {
	// Key is the names of the calls that lead to it, such as "vpc" or "app.database". The root's is empty.
	Key     string `json:"Key"`
	Source  string `json:"Source"`
	Version string `json:"Version,omitempty"`
	// Dir starts at the root.
	Dir string `json:"Dir"`
	// Computed is ours. It marks a source that is no plain string, so that a scan of the caller does not find it.
	Computed bool `json:"Computed,omitempty"`
}

// ParseManifest reads modules.json. One that is damaged lists nothing, so that init installs everything anew.
func ParseManifest(data []byte) Manifest {
	var manifest Manifest
	if json.Unmarshal(data, &manifest) != nil {
		return Manifest{}
	}
	return manifest
}

// IsLocal reports whether a module's source is a path from its caller's directory.
func IsLocal(source string) bool {
	source = strings.ReplaceAll(source, `\`, "/")
	return strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../")
}

// LocalDir returns the directory that a local source names.
func LocalDir(callerDir, source string) string {
	return path.Join(callerDir, strings.ReplaceAll(source, `\`, "/"))
}

// ErrNotInstalled is the cause of every error of Find.
var ErrNotInstalled = errors.New("run plangate init")

// Find returns the module that is installed for a call, if it still is what the call asks for.
// Its errors do not repeat the source, which may hold a token.
func (m Manifest) Find(key, source, versions string) (Installed, error) {
	for _, installed := range m.Modules {
		if installed.Key != key {
			continue
		}
		if !sameSource(installed.Source, source) {
			return Installed{}, fmt.Errorf("module %q was installed from another source; %w", key, ErrNotInstalled)
		}
		if !allows(versions, installed.Version) {
			return Installed{}, fmt.Errorf("module %q is installed at version %q, which %q does not allow; %w",
				key, installed.Version, versions, ErrNotInstalled)
		}
		installed.Dir = LocalDir(".", installed.Dir)
		return installed, nil
	}
	return Installed{}, fmt.Errorf("module %q is not installed; %w", key, ErrNotInstalled)
}

func allows(versions, installed string) bool {
	if versions == "" {
		return true
	}
	allowed, err := constraint.Set{}.With(versions)
	if err != nil {
		return false
	}
	release, err := version.NewVersion(installed)
	return err == nil && allowed.AllowsPin(release)
}

// unscannedDirs lists the directories of the modules that only the list leads to.
func (m Manifest) unscannedDirs() []string {
	var dirs []string
	for _, installed := range m.Modules {
		if installed.Key != "" && (installed.Computed || !IsLocal(installed.Source)) {
			dirs = append(dirs, LocalDir(".", installed.Dir))
		}
	}
	return dirs
}

// sameSource reports whether a source as it is written is the one that OpenTofu or Terraform has noted.
func sameSource(noted, written string) bool {
	a, errA := ParseSource(noted)
	b, errB := ParseSource(written)
	return noted == written || (errA == nil && errB == nil && a.sameAs(b))
}
