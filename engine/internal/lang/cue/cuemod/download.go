package cuemod

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"cuelang.org/go/mod/modconfig"
	"cuelang.org/go/mod/modregistry"
	"cuelang.org/go/mod/module"
	"cuelang.org/go/mod/modzip"
	"golang.org/x/mod/semver"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// downloadLimit bounds the download of one module.
const downloadLimit = 5 * time.Minute

// Download gives the module in dir all that it depends on, from the registries that CUE_REGISTRY names.
// A module that is there already, with the content that was pinned, needs no network.
func Download(ctx context.Context, dir string, progress func(string)) (lang.Downloads, error) {
	mainFile, err := os.ReadFile(filepath.Join(dir, filepath.FromSlash(File)))
	if err != nil {
		return lang.Downloads{}, invalidModuleFile(err)
	}
	pinned, err := readSums(dir)
	if err != nil {
		return lang.Downloads{}, err
	}
	d := &downloader{dir: dir, progress: progress, pinned: pinned, found: sums{}}
	var failed error
	selection, err := Select(mainFile, func(m module.Version) ([]byte, error) {
		failed = d.ensure(ctx, m)
		if failed != nil {
			return nil, failed
		}
		return os.ReadFile(filepath.Join(d.location(m), filepath.FromSlash(File)))
	})
	if failed != nil {
		return lang.Downloads{}, failed
	}
	if err != nil {
		return lang.Downloads{}, invalidModuleFile(err)
	}
	result := lang.Downloads{Warnings: selection.heldBack()}
	for _, m := range selection.Modules() {
		result.Modules = append(result.Modules, lang.Module{Path: m.Version.Path(), Version: m.Version.Version()})
	}
	if len(pinned) == 0 && len(d.found) > 0 {
		result.Created = filepath.Join(dir, filepath.FromSlash(sumsFile))
	}
	return result, pinned.add(dir, d.found)
}

func invalidModuleFile(err error) error {
	return fault.New(fault.InvalidSpec,
		`Correct it. A dependency is written as deps: "example.com/lib@v1": v: "v1.2.0".`, "reading %s: %w", File, err)
}

// heldBack words each case of a module that gets an older version of another than it asks for.
func (s *Selection) heldBack() []string {
	var warnings []string
	for _, m := range s.Modules() {
		for _, wanted := range m.file.DepVersions() {
			used := s.used[wanted.Path()]
			if used != nil && semver.Compare(used.Version.Version(), wanted.Version()) < 0 {
				warnings = append(warnings, fmt.Sprintf("%s asks for %s, but %s is used; list the newer one in %s",
					m.Version, wanted, used.Version.Version(), File))
			}
		}
	}
	return warnings
}

type downloader struct {
	dir      string
	progress func(string)
	// pinned holds the hashes in the sums file, and found those of the modules that are in place.
	pinned, found sums
}

func (d *downloader) location(m module.Version) string {
	return filepath.Join(d.dir, filepath.FromSlash(Dir(m)))
}

// ensure puts a module in its place. A reader sees all of it or none.
func (d *downloader) ensure(ctx context.Context, m module.Version) error {
	location := d.location(m)
	pinned := d.pinned[m.String()]
	if hash, err := hashDir(location); err == nil && hash == pinned {
		d.found[m.String()] = hash
		return nil
	}
	d.progress("Downloading module " + m.String())
	if err := os.MkdirAll(filepath.Dir(location), 0o755); err != nil {
		return unwritable(err)
	}
	scratch, err := os.MkdirTemp(filepath.Dir(location), ".download-")
	if err != nil {
		return unwritable(err)
	}
	defer os.RemoveAll(scratch)
	// A copy that nothing vouches for goes first, so that no plan uses it if the download fails.
	err = os.Rename(location, filepath.Join(scratch, "old"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return unwritable(err)
	}

	archive := filepath.Join(scratch, "module.zip")
	if err := fetch(ctx, m, archive); err != nil {
		return downloadError(ctx, m, err)
	}
	unpacked := filepath.Join(scratch, "module")
	if err := modzip.Unzip(unpacked, m, archive); err != nil {
		return downloadError(ctx, m, err)
	}
	hash, err := hashDir(unpacked)
	if err != nil {
		return unwritable(err)
	}
	if pinned != "" && hash != pinned {
		return fault.New(fault.InvalidSpec,
			"Check CUE_REGISTRY. If you trust the new content, remove the module's line from "+sumsFile+".",
			"the registry's %s is not the one that %s pins: its hash is %s, not %s", m, sumsFile, hash, pinned)
	}
	d.found[m.String()] = hash
	return unwritable(os.Rename(unpacked, location))
}

// fetch writes a module's archive to a new file.
func fetch(ctx context.Context, m module.Version, archive string) error {
	ctx, cancel := context.WithTimeout(ctx, downloadLimit)
	defer cancel()
	resolver, err := modconfig.NewResolver(&modconfig.Config{ClientType: "plangate"})
	if err != nil {
		return err
	}
	published, err := modregistry.NewClientWithResolver(resolver).GetModule(ctx, m)
	if err != nil {
		return err
	}
	body, err := published.GetZip(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	file, err := os.Create(archive)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.LimitReader(body, modzip.MaxZipFile+1)) // Unzip refuses one that is too large.
	return errors.Join(err, file.Close())
}

func downloadError(ctx context.Context, m module.Version, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, modregistry.ErrNotFound):
		return fault.New(fault.NotFound, "Correct its version in "+File+", or name its registry in CUE_REGISTRY.",
			"the registry has no module %s, or does not show it to you", m)
	default:
		// As for a provider's download: the specification may be right, and another try may succeed.
		return fault.New(fault.ProviderError,
			"Check CUE_REGISTRY, the network and your login to the registry, then run plangate init again.",
			"downloading the module %s: %w", m, err)
	}
}

func unwritable(err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.InvalidSpec, "Make the module's directory writable.", "writing the module: %w", err)
}
