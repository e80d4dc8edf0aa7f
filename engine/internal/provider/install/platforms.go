package install

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

var platformPattern = regexp.MustCompile(`^[a-z0-9]+_[a-z0-9]+$`)

// Locked is a pin after Lock.
type Locked struct {
	Source, Version string
	// Platforms are those whose package was hashed, and Added the hashes that are new.
	Platforms, Added []string
}

// Lock adds to each pin the hashes of its package for those platforms, or for this one if there are none.
// It moves no version and starts no provider. If a requested provider cannot be had, nothing changes.
func (in *Installer) Lock(ctx context.Context, requests []Request, platforms []string) ([]Locked, error) {
	platforms, err := checkPlatforms(platforms)
	if err != nil {
		return nil, err
	}
	unlock, err := LockModule(ctx, in.Module)
	if err != nil {
		return nil, err
	}
	defer unlock()
	lock, err := readLock(in.Module.Dir)
	if err != nil {
		return nil, err
	}
	if err := in.pinMissing(ctx, lock, requests); err != nil {
		return nil, err
	}
	var all []Locked
	for _, source := range slices.Sorted(maps.Keys(lock.Providers)) {
		if IsBuiltin(source) {
			continue
		}
		old := lock.Providers[source]
		pin, hashed, err := in.addHashes(ctx, source, old, platforms)
		requested := slices.ContainsFunc(requests, func(r Request) bool { return r.Source == source })
		if err != nil && (requested || ctx.Err() != nil) {
			return nil, err
		}
		if err != nil {
			in.Warn(fmt.Sprintf("the pin of %s, which this root does not use, stays as it is: %v", source, err))
			continue
		}
		lock.Providers[source] = pin
		added := slices.DeleteFunc(slices.Clone(pin.Hashes), old.has)
		all = append(all, Locked{Source: source, Version: pin.Version, Platforms: hashed, Added: added})
	}
	return all, moduleError(lock.write(in.Module.Dir))
}

func checkPlatforms(platforms []string) ([]string, error) {
	if len(platforms) == 0 {
		return []string{platform}, nil
	}
	for _, name := range platforms {
		if !platformPattern.MatchString(name) {
			return nil, fault.New(fault.InvalidArgument, "Write it as OS_ARCH, such as linux_amd64 or darwin_arm64.",
				"%q is not a platform", name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(platforms))), nil
}

// pinMissing chooses a version for each published provider that has no pin yet. Init adds its schema.
func (in *Installer) pinMissing(ctx context.Context, lock *lockFile, requests []Request) error {
	for _, request := range requests {
		if _, pinned := lock.Providers[request.Source]; pinned || IsBuiltin(request.Source) || request.Path != "" {
			continue
		}
		a, err := parseImport(request.Source)
		if err != nil {
			return err
		}
		var old Pin
		if request.Pinned != nil {
			old.Version = request.Pinned.Version
		}
		release, err := in.choose(ctx, a, request, old)
		if err != nil {
			return err
		}
		lock.Providers[request.Source] = Pin{Version: release}
	}
	return nil
}

// addHashes returns the pin with the hashes of those platforms, and the platforms that it could cover.
func (in *Installer) addHashes(ctx context.Context, source string, pin Pin, platforms []string) (Pin, []string, error) {
	if pin.Path != "" {
		return in.addProgramHash(source, pin, platforms)
	}
	a, err := parseSource(source)
	if err != nil {
		return Pin{}, nil, err
	}
	old := pin
	for _, name := range platforms {
		hashes, err := in.hashRelease(ctx, a, old, name)
		if err != nil {
			return Pin{}, nil, fmt.Errorf("locking provider %s %s for %s: %w", a, pin.Version, name, err)
		}
		pin = pin.with(hashes...)
	}
	return pin, platforms, nil
}

// addProgramHash covers a $path provider, of which only this platform's program is at hand.
func (in *Installer) addProgramHash(source string, pin Pin, platforms []string) (Pin, []string, error) {
	if !slices.Equal(platforms, []string{platform}) {
		in.Warn(fmt.Sprintf("provider %s has a $path, so it can be locked only for %s here", source, platform))
	}
	if !slices.Contains(platforms, platform) {
		return pin, nil, nil
	}
	hash, err := hashProgram(resolvePath(in.Module.Dir, pin.Path))
	if err != nil {
		return Pin{}, nil, fault.New(fault.ProviderError, "Set $path to the provider's program.",
			"provider %s: %w", source, err)
	}
	if !pin.has(hash) {
		pin.Schema = "" // No version says that it is the same provider, so init must ask it again.
	}
	return pin.with(hash), []string{platform}, nil
}

// hashRelease fetches one platform's package of a pinned release, and keeps only its hashes.
func (in *Installer) hashRelease(ctx context.Context, a address, pin Pin, forPlatform string) ([]string, error) {
	scratch, err := os.MkdirTemp("", "plangate-lock-")
	if err != nil {
		return nil, fault.New(fault.ProviderError, "Set TMPDIR to a writable directory with free space.", "%w", err)
	}
	defer os.RemoveAll(scratch)
	unpacked := filepath.Join(scratch, "package")
	archives, err := in.origin(a).fetch(ctx, a, pin.Version, forPlatform, unpacked)
	if err != nil {
		return nil, err
	}
	hash, err := sealPackage(unpacked, a)
	if err != nil {
		return nil, fault.New(fault.ProviderError, "Use another release or another mirror.", "%w", err)
	}
	// A signed list has every platform's archive, so it must have those that are pinned.
	signed := len(archives) > 1
	pinsArchives := slices.ContainsFunc(pin.Hashes, func(hash string) bool { return strings.HasPrefix(hash, "zh:") })
	if signed && pinsArchives && !pin.has(hash) && !pin.hasOnlyArchivesOf(archives) {
		return nil, fault.New(fault.ProviderError,
			"Find out why it was published again. If you trust it, remove its entry from "+lockName+
				", and run plangate init with a constraint that allows only that version.",
			"its signed checksums are not those that %s pins", lockName)
	}
	return append(archives, hash), nil
}

func (p Pin) has(hash string) bool { return slices.Contains(p.Hashes, hash) }

func (p Pin) hasOnlyArchivesOf(archives []string) bool {
	return !slices.ContainsFunc(p.Hashes, func(hash string) bool {
		return strings.HasPrefix(hash, "zh:") && !slices.Contains(archives, hash)
	})
}

// with returns the pin with more hashes.
func (p Pin) with(hashes ...string) Pin {
	p.Hashes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Hashes, hashes))))
	return p
}
