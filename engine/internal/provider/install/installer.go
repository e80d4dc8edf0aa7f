package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/constraint"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

// unversioned is the version of a provider that has none: the built-in one, or a $path binary whose name gives none.
const unversioned = "0.0.0"

// Installer puts providers into the store.
type Installer struct {
	Module Module
	// Generator makes the files that a specification uses the providers through.
	Generator lang.Generator
	// Home is the directory of the store.
	Home string
	// Mirror is a local directory of packages. When it is set, no registry is asked.
	Mirror string
	// Upgrade lets pins move.
	Upgrade bool
	// Progress and Warn receive lines for the user.
	Progress, Warn func(string)
	// Recorded, if set, returns the version of a provider that is answered from a recording.
	Recorded func(source string) (version string, ok bool)
	// Describe asks a provider for its schema. Unless AlwaysDescribe is set, a stored one that matches its pin is kept.
	Describe       func(ctx context.Context, source, version, program string) (*schema.Definition, error)
	AlwaysDescribe bool
	// Transport reaches registries; nil is the system's, with its proxy settings.
	Transport http.RoundTripper

	// registries holds the client for each provider that has needed one.
	registries map[address]*registry
}

// origin is where packages come from.
type origin interface {
	// versions lists the releases of a provider that can run here.
	versions(ctx context.Context, a address) ([]*version.Version, error)
	// fetch unpacks one platform's package of a release into dir, and returns the zh: hashes that are known
	// to be of that release, beginning with that of the archive it used.
	fetch(ctx context.Context, a address, release, forPlatform, dir string) ([]string, error)
}

// install makes the provider runnable, and returns its pin and its program.
// The pin keeps the schema of old only while the package is the same. A provider that has no pin yet has a zero old.
func (in *Installer) install(ctx context.Context, request Request, old Pin) (Pin, string, error) {
	a, err := parseImport(request.Source)
	switch {
	case err != nil:
		return Pin{}, "", err
	case IsBuiltin(request.Source) && request.Path != "":
		return Pin{}, "", fault.New(fault.InvalidSpec, "Remove $path.",
			"provider %s is part of plangate, and takes no $path", request.Source)
	case IsBuiltin(request.Source):
		return Pin{Version: unversioned}, "", nil
	case request.Path != "":
		return in.pinProgram(request, old)
	case in.Home == "":
		return Pin{}, "", fault.New(fault.ProviderError, "Set PLANGATE_HOME to a directory.",
			"there is no place for the provider store")
	case old.Path != "":
		old = Pin{}
	}
	if request.Pinned != nil {
		return in.follow(ctx, a, request, old)
	}
	release, err := in.choose(ctx, a, request, old)
	if err != nil {
		return Pin{}, "", err
	}
	if release != old.Version {
		old = Pin{Version: release}
	}
	return in.installPinned(ctx, a, request, old)
}

// installPinned is install for a version that has been chosen.
func (in *Installer) installPinned(ctx context.Context, a address, request Request, old Pin) (Pin, string, error) {
	if program, err := newInstalled(in.Module, in.Home, request.Source, old).Binary(); err == nil {
		return old, program, nil
	}
	pin, err := in.store(ctx, a, old, request.Pinned)
	if err != nil {
		return Pin{}, "", err
	}
	program, err := newInstalled(in.Module, in.Home, request.Source, pin).Binary()
	return pin, program, err
}

// replayed returns the pin of a provider that answers from a recording of that version, and so needs no binary.
func (in *Installer) replayed(request Request, old Pin, recorded string) (Pin, error) {
	allowed, err := parseConstraints(request)
	if err != nil {
		return Pin{}, err
	}
	const next = "Record again with the version that you want."
	release, err := version.NewVersion(recorded)
	switch {
	case old.Version == recorded:
		return old, nil
	case err != nil || !allowed.AllowsPin(release):
		return Pin{}, fault.New(fault.ProviderError, next,
			"the recording of %s is of version %q, which its constraint does not allow", request.Source, recorded)
	case old.Version != "" && !in.Upgrade:
		return Pin{}, fault.New(fault.ProviderError, next,
			"the recording of %s is of version %s, but %s pins %s", request.Source, recorded, lockName, old.Version)
	}
	return Pin{Version: recorded}, nil
}

func (in *Installer) origin(a address) origin {
	if in.Mirror != "" {
		return mirror(in.Mirror)
	}
	if in.registries == nil {
		in.registries = map[address]*registry{}
	}
	if in.registries[a] == nil {
		in.registries[a] = newRegistry(in, a.host)
	}
	return in.registries[a]
}

// parseImport is parseSource for what a specification imports.
func parseImport(source string) (address, error) {
	a, err := parseSource(source)
	if err != nil {
		return address{}, fault.New(fault.InvalidSpec, "Name the provider as NAMESPACE/TYPE.", "%w", err)
	}
	return a, nil
}

func parseConstraints(request Request) (all constraint.Set, err error) {
	for _, text := range request.Constraints {
		all, err = all.With(text)
		if err != nil {
			return all, fault.New(fault.InvalidSpec, `Write a constraint such as "3.6.0", "~> 3.6" or ">= 3.6, < 4".`,
				"provider %s: %q is not a version constraint", request.Source, text)
		}
	}
	return all, nil
}

// choose returns the pinned version, or else the newest one allowed. A pre-release has to be named exactly.
func (in *Installer) choose(ctx context.Context, a address, request Request, old Pin) (string, error) {
	allowed, err := parseConstraints(request)
	if err != nil {
		return "", err
	}
	if pinned, err := version.NewVersion(old.Version); err == nil && (!in.Upgrade || request.Retired) {
		if !allowed.AllowsPin(pinned) {
			return "", fault.New(fault.InvalidSpec, "Run plangate init -upgrade to move the pin.",
				"%s pins provider %s at %s, which the constraint %q does not allow", lockName, a, old.Version, allowed)
		}
		return old.Version, nil
	}
	available, err := in.origin(a).versions(ctx, a)
	if err != nil {
		return "", err
	}
	slices.SortFunc(available, func(a, b *version.Version) int { return b.Compare(a) })
	var newest []string
	for _, release := range available {
		if allowed.Allows(release) {
			return release.Original(), nil
		}
		newest = append(newest, release.Original())
	}
	return "", fault.New(fault.ProviderError, "Change the constraint to allow one of them.",
		"no release of provider %s for %s meets the constraint %q; the newest are %s",
		a, platform, allowed, strings.Join(newest[:min(len(newest), 5)], ", "))
}

// store fetches the pinned release. Its directory appears only when it is whole and verified.
func (in *Installer) store(ctx context.Context, a address, pin Pin, foreign *lang.ForeignPin) (Pin, error) {
	dir := a.storeDir(in.Home, pin.Version)
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return Pin{}, storeError(err)
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), ".partial-")
	if err != nil {
		return Pin{}, storeError(err)
	}
	defer os.RemoveAll(scratch)

	unpacked := filepath.Join(scratch, "new")
	hashes, err := in.origin(a).fetch(ctx, a, pin.Version, platform, unpacked)
	if err != nil {
		return Pin{}, fmt.Errorf("installing provider %s %s: %w", a, pin.Version, err)
	}
	hash, err := sealPackage(unpacked, a)
	if err != nil {
		return Pin{}, fault.New(fault.ProviderError, "Use another release or another mirror.",
			"installing provider %s %s: %w", a, pin.Version, err)
	}
	pinned := pin.has(hash) || len(hashes) > 0 && pin.has(hashes[0])
	if len(pin.Hashes) > 0 && !pinned && foreign != nil && in.hashesApply(a, foreign) {
		return Pin{}, foreignMismatch(a, foreign)
	}
	if len(pin.Hashes) > 0 && !pinned && !in.Upgrade {
		return Pin{}, fault.New(fault.ProviderError,
			"Find out why it differs. If you trust it, as on a platform that the lock file has not seen, "+
				"run plangate providers lock to add its hash, and then plangate init.",
			"the package of provider %s %s matches none of the hashes that %s pins", a, pin.Version, lockName)
	}
	if !pinned {
		pin.Schema = ""
	}
	return pin.with(hashes...).with(hash), publish(dir, unpacked, hash, a)
}

// sealPackage makes a package's program executable, and returns the package's hash.
func sealPackage(dir string, a address) (string, error) {
	found, err := readPackage(dir, a)
	if err != nil {
		return "", err
	}
	if err := os.Chmod(found.program, 0o755); err != nil {
		return "", err
	}
	return found.hash()
}

// publish renames a package into place. An equal one that is there already, perhaps running, stays.
func publish(dir, unpacked, hash string, a address) error {
	if os.Rename(unpacked, dir) == nil {
		return nil
	}
	if existing, err := sealPackage(dir, a); err == nil && existing == hash {
		return nil
	}
	aside := filepath.Join(filepath.Dir(unpacked), "old")
	if err := os.Rename(dir, aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return storeError(err)
	}
	if err := os.Rename(unpacked, dir); err != nil {
		return storeError(err)
	}
	return nil
}

func storeError(err error) error {
	return fault.New(fault.ProviderError, "Set PLANGATE_HOME to a writable directory with free space.",
		"writing the provider store: %w", err)
}
