package cue

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"cuelang.org/go/cue"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/cuefiles"
	"github.com/plangate/plangate/engine/internal/lang/cue/cuegen"
	"github.com/plangate/plangate/engine/internal/lang/cue/cuemod"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/sys/atomicfile"
)

// modulePath is the path of a new module, and so the prefix under which its packages import each other.
const modulePath = "estate.local"

//go:embed example.cue.txt
var example []byte

// CheckNotEmpty refuses a root that has no .cue file of its own.
func (l Language) CheckNotEmpty(src *snapshot.Snapshot, _, shown string) error {
	inRoot := func(file snapshot.File) bool { return path.Dir(file.Path) == src.Dir && l.IsSource(file.Path) }
	if slices.ContainsFunc(src.Files, inRoot) {
		return nil
	}
	next := "Name the directory that holds the specification, or start one with plangate init --example. " +
		"If you removed the last file on purpose, use plangate destroy."
	return fault.New(fault.InvalidSpec, next, "no .cue files in %s; check -C", shown)
}

// WriteExample writes main.cue, unless the root has a .cue file.
func (l Language) WriteExample(root string) (string, error) {
	const exampleName = "main.cue"
	entries, _ := os.ReadDir(root) // Writing reports what is wrong.
	for _, entry := range entries {
		if name := entry.Name(); l.IsSource(name) && name[0] != '.' {
			return "", fault.New(fault.InvalidArgument, "Run it in an empty directory, or leave out --example.",
				"the root already holds %s, so no example was written", name)
		}
	}
	if err := atomicfile.Update(filepath.Join(root, exampleName), example); err != nil {
		return "", fault.New(fault.InvalidArgument, "Name a writable directory with -C.",
			"writing the example: %w", err)
	}
	return exampleName, nil
}

// CreateModule writes cue.mod/module.cue, unless dir has one.
func (Language) CreateModule(dir string) (string, error) {
	file := filepath.Join(dir, filepath.FromSlash(cuefiles.ModuleFile))
	if _, err := os.Stat(file); !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	text := fmt.Appendf(nil, "module: %q\nlanguage: version: %q\n", modulePath, cue.LanguageVersion())
	return file, atomicfile.Update(file, text)
}

// DownloadModules fetches the deps of cue.mod/module.cue, and theirs.
func (Language) DownloadModules(ctx context.Context, request lang.DownloadRequest) (lang.Downloads, error) {
	dir, progress := request.Dir, request.Progress
	return cuemod.Download(ctx, dir, progress)
}

// GeneratedDir returns the directory of the packages under pravo.dev.
func (Language) GeneratedDir(moduleDir string) string {
	return filepath.Join(moduleDir, "cue.mod", "gen", "pravo.dev")
}

// SupportFiles returns the packages pravo.dev/pravo and pravo.dev/pravo/cidr, for editors and the cue command.
func (Language) SupportFiles() map[string][]byte {
	return map[string][]byte{"pravo/pravo.cue": cuegen.Pravo(), "pravo/cidr/cidr.cue": cuegen.CIDR("")}
}

// ProviderFile returns a provider's whole package.
func (Language) ProviderFile(provider string, types *schema.Provider) (name string, text []byte) {
	return "provider.cue", cuegen.Provider(provider, types)
}
