package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/sys/atomicfile"
	"github.com/plangate/plangate/engine/internal/sys/filelock"
)

// Module is the place of a lock file, and of what init generates from it. Several roots and servers may share one.
type Module struct {
	Dir string
	// Generated is the directory for generated files.
	Generated string
}

// packageDir returns the directory of a provider's generated package and its schema.
func (m Module) packageDir(source string) string {
	return filepath.Join(m.Generated, "providers", filepath.FromSlash(source))
}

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

// CreateModule has the generator make dir a module, and returns the path of the file that is new, or "".
func CreateModule(generator lang.Generator, dir string) (string, error) {
	created, err := generator.CreateModule(dir)
	return created, moduleError(err)
}

// LockModule waits until no other process is installing into the module, or until ctx ends.
func LockModule(ctx context.Context, module Module) (unlock func(), err error) {
	unlock, err = filelock.Lock(ctx, filepath.Join(module.Generated, ".lock"))
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return unlock, moduleError(err)
}

// Run installs the providers, generates their packages and pins them, and leaves the module's other
// pins alone. If one of them cannot be installed, no package and no pin changes.
func (in *Installer) Run(ctx context.Context, requests []Request) ([]*Package, error) {
	unlock, err := LockModule(ctx, in.Module)
	if err != nil {
		return nil, err
	}
	defer unlock()
	for name, text := range in.Generator.SupportFiles() {
		if err := atomicfile.Update(filepath.Join(in.Module.Generated, filepath.FromSlash(name)), text); err != nil {
			return nil, moduleError(err)
		}
	}
	lock, err := readLock(in.Module.Dir)
	if err != nil {
		return nil, err
	}
	var packages []*Package
	for _, request := range requests {
		// A provider that is spelt anew keeps its version.
		p, err := in.prepare(ctx, request, lock.Providers[spellingIn(lock.Providers, request.Source)])
		switch {
		case err == nil:
			packages = append(packages, p)
		case request.Retired && ctx.Err() == nil:
			in.Warn(fmt.Sprintf("the records of provider %s cannot be deleted until it is installed: %v",
				request.Source, err))
		default:
			return nil, err
		}
	}
	for _, p := range packages {
		if err := p.write(in.Generator); err != nil {
			return nil, moduleError(err)
		}
		lock.Providers[p.Source] = p.pin
	}
	return packages, moduleError(lock.write(in.Module.Dir))
}

func (in *Installer) prepare(ctx context.Context, request Request, old Pin) (*Package, error) {
	if request.Retired && old.Path != "" {
		request.Path = resolvePath(in.Module.Dir, old.Path)
	}
	pin, program, err := in.obtain(ctx, request, old)
	if err != nil {
		return nil, err
	}
	p := &Package{Source: request.Source, Version: pin.Version, Dir: in.Module.packageDir(request.Source), pin: pin}
	p.stored, err = os.ReadFile(filepath.Join(p.Dir, schemaName))
	current := err == nil && hashSchema(p.stored) == pin.Schema
	// The built-in provider's schema changes with plangate.
	if !current || in.AlwaysDescribe || IsBuiltin(p.Source) {
		definition, err := in.Describe(ctx, p.Source, p.Version, program)
		if err != nil {
			return nil, err
		}
		p.stored, err = definition.Encode()
		if err != nil {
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

func (p *Package) write(generator lang.Generator) error {
	name, text := generator.ProviderFile(p.Source, p.Schema)
	if name == "" {
		old, _ := os.ReadFile(filepath.Join(p.Dir, schemaName)) // One that is missing differs.
		p.Replaced = !bytes.Equal(old, p.stored)
		return atomicfile.Update(filepath.Join(p.Dir, schemaName), p.stored)
	}
	path := filepath.Join(p.Dir, name)
	old, err := os.ReadFile(path)
	p.New = err != nil
	p.Replaced = !p.New && !bytes.Equal(old, text)
	return errors.Join(atomicfile.Update(path, text), atomicfile.Update(filepath.Join(p.Dir, schemaName), p.stored))
}

func moduleError(err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.InvalidSpec, "Make the module's directory writable.", "writing the module: %w", err)
}
