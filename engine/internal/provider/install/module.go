package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"cuelang.org/go/cue"
	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/plangate/plangate/engine/internal/lang/cue/cuegen"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

// modulePath is the path of a new module, and so the prefix under which its packages import each other.
const modulePath = "estate.local"

// Package is a provider that is ready for use.
type Package struct {
	Source, Version string
	// Dir holds its generated files.
	Dir    string
	Schema *schema.Provider
	// New is set when there was no generated package before, and Replaced when there was another.
	New, Replaced bool

	pin    Pin
	stored []byte
}

// CreateModule makes dir a CUE module, and returns the path of its module file if that is new.
func CreateModule(dir string) (string, error) {
	path := filepath.Join(dir, "cue.mod", "module.cue")
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return "", moduleError(err)
	}
	text := fmt.Appendf(nil, "module: %q\nlanguage: version: %q\n", modulePath, cue.LanguageVersion())
	return path, moduleError(WriteFile(path, text))
}

// LockModule waits until no other process is changing the module, which several roots and servers may share.
func LockModule(dir string) (unlock func(), err error) {
	if err = os.MkdirAll(generatedDir(dir), 0o755); err == nil {
		unlock, err = lockedfile.MutexAt(filepath.Join(generatedDir(dir), ".lock")).Lock()
	}
	return unlock, moduleError(err)
}

// Run installs the providers, generates their packages and pins them, and leaves the module's other
// pins alone. If one of them cannot be installed, no package and no pin changes.
func (in *Installer) Run(ctx context.Context, requests []Request) ([]*Package, error) {
	unlock, err := LockModule(in.ModuleDir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := WriteFile(filepath.Join(generatedDir(in.ModuleDir), "pravo", "pravo.cue"), cuegen.Pravo()); err != nil {
		return nil, moduleError(err)
	}
	lock, err := readLock(in.ModuleDir)
	if err != nil {
		return nil, err
	}
	var packages []*Package
	for _, request := range requests {
		p, err := in.prepare(ctx, request, lock.Providers[request.Source])
		switch {
		case err == nil:
			packages = append(packages, p)
		case request.Retired && ctx.Err() == nil:
			in.Warn(fmt.Sprintf("the records of provider %s cannot be deleted until it is installed: %v", request.Source, err))
		default:
			return nil, err
		}
	}
	for _, p := range packages {
		if err := p.write(); err != nil {
			return nil, moduleError(err)
		}
		lock.Providers[p.Source] = p.pin
	}
	return packages, moduleError(lock.write(in.ModuleDir))
}

func (in *Installer) prepare(ctx context.Context, request Request, old Pin) (*Package, error) {
	if request.Retired && old.Path != "" {
		request.Path = resolvePath(in.ModuleDir, old.Path)
	}
	pin, program, err := in.obtain(ctx, request, old)
	if err != nil {
		return nil, err
	}
	p := &Package{Source: request.Source, Version: pin.Version, Dir: packageDir(in.ModuleDir, request.Source), pin: pin}
	p.stored, err = os.ReadFile(filepath.Join(p.Dir, schemaName))
	if err != nil || hashSchema(p.stored) != pin.Schema || in.AlwaysDescribe || p.Source == Builtin { // The built-in one changes with plangate.
		definition, err := in.Describe(ctx, p.Source, p.Version, program)
		if err != nil {
			return nil, err
		}
		if p.stored, err = definition.Encode(); err != nil {
			return nil, err
		}
		p.pin.Schema = hashSchema(p.stored)
	}
	p.Schema, err = schema.Decode(p.stored)
	return p, err
}

func (in *Installer) obtain(ctx context.Context, request Request, old Pin) (Pin, string, error) {
	if _, err := parseSource(request.Source); err == nil && in.Recorded != nil {
		if recorded, ok := in.Recorded(request.Source); ok {
			pin, err := in.replayed(request, old, recorded)
			return pin, "", err
		}
	}
	return in.install(ctx, request, old)
}

func (p *Package) write() error {
	path, text := filepath.Join(p.Dir, "provider.cue"), cuegen.Provider(p.Source, p.Schema)
	old, err := os.ReadFile(path)
	p.New, p.Replaced = err != nil, err == nil && !bytes.Equal(old, text)
	return errors.Join(WriteFile(path, text), WriteFile(filepath.Join(p.Dir, schemaName), p.stored))
}

func moduleError(err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.InvalidSpec, "Make the module's directory writable.", "writing the module: %v", err)
}
