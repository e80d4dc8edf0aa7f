package modules

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/sys/atomicfile"
)

// Call is a module block.
type Call struct {
	// Key is the names of the calls that lead to it, such as "app.database".
	Key              string
	Source, Versions string
	// CallerDir is the directory of the module that it stands in, from the root.
	CallerDir string
	// Computed says that the source is made of variables or local values.
	Computed bool
}

// Store is a root's .terraform/modules.
type Store struct {
	Root string
	// Upgrade downloads every module anew, at the newest version allowed.
	Upgrade  bool
	Progress func(string)
	// Transport reaches registries and archives; nil is the system's, with its proxy settings.
	Transport http.RoundTripper

	manifest hclfiles.Manifest
	opened   bool
	// packages holds the directory of each download, for the other calls of the same package.
	packages map[hclfiles.Source]string
}

// Install makes the module of a call available, unless it is already. Its caller's must be installed first.
// If it fails, what was installed for the call before is still there.
func (s *Store) Install(ctx context.Context, call Call) (hclfiles.Installed, error) {
	s.open()
	if hclfiles.IsLocal(call.Source) {
		dir := hclfiles.LocalDir(call.CallerDir, call.Source)
		return s.note(hclfiles.Installed{Key: call.Key, Source: call.Source, Dir: dir, Computed: call.Computed}), nil
	}
	installed, err := s.manifest.Find(call.Key, call.Source, call.Versions)
	if err == nil && !s.Upgrade && isDir(s.onDisk(installed.Dir)) {
		return installed, nil
	}
	installed, err = s.download(ctx, call)
	if err != nil {
		return hclfiles.Installed{}, err
	}
	s.note(installed)
	return installed, s.Save() // The list must not go on describing the directory that was replaced.
}

func (s *Store) open() {
	if s.opened {
		return
	}
	data, _ := os.ReadFile(s.onDisk(hclfiles.ManifestPath)) // Without a list, everything is installed anew.
	s.manifest = hclfiles.ParseManifest(data)
	s.packages = map[hclfiles.Source]string{}
	s.opened = true
	s.note(hclfiles.Installed{Dir: "."})
}

func (s *Store) note(installed hclfiles.Installed) hclfiles.Installed {
	sameCall := func(other hclfiles.Installed) bool { return other.Key == installed.Key }
	s.manifest.Modules = append(slices.DeleteFunc(s.manifest.Modules, sameCall), installed)
	return installed
}

// Save writes the list of installed modules, unless there is none but the root.
func (s *Store) Save() error {
	if len(s.manifest.Modules) <= 1 {
		return nil
	}
	slices.SortFunc(s.manifest.Modules, func(a, b hclfiles.Installed) int { return cmp.Compare(a.Key, b.Key) })
	data, _ := json.Marshal(s.manifest) // Strings always marshal.
	return atomicfile.Update(s.onDisk(hclfiles.ManifestPath), data)
}

func (s *Store) download(ctx context.Context, call Call) (hclfiles.Installed, error) {
	source, err := hclfiles.ParseSource(call.Source)
	if err != nil {
		return hclfiles.Installed{}, err
	}
	installed := hclfiles.Installed{Key: call.Key, Source: source.String()}
	switch {
	case source.Kind == hclfiles.Registry:
		source, installed.Version, err = s.locate(ctx, source, call.Versions)
	case call.Versions != "":
		err = errors.New("only a module from a registry takes a version; put ?ref= after the URL of a repository")
	}
	if err != nil {
		return hclfiles.Installed{}, err
	}
	dir := path.Join(hclfiles.ModulesDir, call.Key)
	subdir, err := s.replace(ctx, source, s.onDisk(dir))
	installed.Dir = path.Join(dir, subdir)
	return installed, err
}

// replace puts a package at dir once it has all of it, and returns the module's place within.
func (s *Store) replace(ctx context.Context, source hclfiles.Source, dir string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(dir), ".partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)

	fresh := filepath.Join(scratch, "new")
	source, err = s.follow(ctx, source)
	if err != nil {
		return "", err
	}
	whole := hclfiles.Source{Kind: source.Kind, Address: source.Address}
	if earlier, ok := s.packages[whole]; ok {
		err = copyDir(fresh, earlier)
	} else {
		err = s.fetch(ctx, source, fresh)
	}
	if err == nil {
		err = checkLinks(fresh)
	}
	if err != nil {
		return "", err
	}
	subdir, err := findSubdir(fresh, source.Subdir)
	if err != nil {
		return "", err
	}
	if err := os.Rename(dir, filepath.Join(scratch, "old")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	s.packages[whole] = dir
	return subdir, os.Rename(fresh, dir)
}

func (s *Store) fetch(ctx context.Context, source hclfiles.Source, dir string) error {
	switch source.Kind {
	case hclfiles.Git:
		s.Progress("Cloning " + source.Shown())
		return clone(ctx, source, dir)
	case hclfiles.Web:
		return s.fetchArchive(ctx, source, dir)
	case hclfiles.Directory:
		if format := formatOf(source.Address); format != "" {
			return unpack(dir, source.Address, format)
		}
		return copyDir(dir, source.Address)
	default:
		return errors.New("plangate downloads from registries, git and HTTP only; " +
			"install this module with tofu get, and run plangate init again")
	}
}

// findSubdir resolves the part of a source after "//", which may be a pattern such as "*" that one directory matches.
func findSubdir(dir, pattern string) (string, error) {
	matches, _ := fs.Glob(os.DirFS(dir), pattern) // A malformed pattern matches nothing.
	matches = slices.DeleteFunc(matches, func(name string) bool { return !isDir(filepath.Join(dir, name)) })
	switch len(matches) {
	case 0:
		return "", fmt.Errorf("its package has no directory %q", pattern)
	case 1:
		return matches[0], nil
	default:
		return "", fmt.Errorf("%q matches several directories of its package: %s", pattern, strings.Join(matches, ", "))
	}
}

func (s *Store) onDisk(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Root, filepath.FromSlash(name))
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
