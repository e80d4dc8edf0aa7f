package cuemod

import (
	"bytes"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"cuelang.org/go/mod/modfile"
	"cuelang.org/go/mod/module"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/mod/semver"
)

// File is the file that names a CUE module and its dependencies.
const File = "cue.mod/module.cue"

// Dir returns where a downloaded module is kept, relative to the main module.
// It is not in cue.mod/pkg, where the cue command would find each package a second time.
func Dir(m module.Version) string {
	version, _ := module.EscapeVersion(m.Version()) // A module.Version is valid.
	return path.Join("cue.mod/gen/pravo.dev/modules", m.BasePath()+"@"+version)
}

// parsed holds module files by their text. Every plan reads them, and parsing one evaluates CUE's schema for it.
var parsed, _ = lru.New[string, *modfile.File](256)

// parse reads a module file. The caller must not change the result.
func parse(text []byte, name string) (*modfile.File, error) {
	if file, ok := parsed.Get(string(text)); ok {
		return file, nil
	}
	file, err := modfile.ParseNonStrict(text, name)
	if err == nil {
		parsed.Add(string(text), file)
	}
	return file, err
}

// Describe returns the module's path and the language version that a module file names. Either may be "".
func Describe(text []byte, name string) (modulePath, language string, err error) {
	file, err := parse(text, name)
	if errors.Is(err, modfile.ErrNoLanguageVersion) {
		file, err = modfile.ParseLegacy(text, name)
	}
	if err != nil {
		return "", "", err
	}
	if file.Language != nil {
		language = file.Language.Version
	}
	return file.Module, language, nil
}

// Module is the main module, or one that it depends on.
type Module struct {
	// Version is zero for the main module.
	Version module.Version
	file    *modfile.File
}

// Selection holds the one version that is used of each major version of each module.
type Selection struct {
	Main *Module
	// used is keyed by paths such as "example.com/lib@v1".
	used map[string]*Module
}

// Select chooses versions, given the text of the main module's file and a way to read another's.
//
// A version that the main module lists is used as it is. Any other is the highest that the modules nearest to the
// main one ask for: if it lists a and b, which ask for c v1.1.0 and c v1.2.0, then c v1.2.0 is used.
func Select(mainFile []byte, read func(module.Version) ([]byte, error)) (*Selection, error) {
	s := &Selection{Main: &Module{file: &modfile.File{}}, used: map[string]*Module{}}
	if !bytes.Contains(mainFile, []byte("deps")) {
		return s, nil // The file may be of the form from before CUE had registries, which parse refuses.
	}
	var err error
	s.Main.file, err = parse(mainFile, File)
	if err != nil {
		return nil, err
	}
	for level := []*Module{s.Main}; len(level) > 0; {
		wanted := s.stillWanted(level)
		level = nil
		for _, version := range wanted {
			text, err := read(version)
			if err != nil {
				return nil, err
			}
			file, err := parse(text, path.Join(Dir(version), File))
			if err != nil {
				return nil, err
			}
			s.used[version.Path()] = &Module{Version: version, file: file}
			level = append(level, s.used[version.Path()])
		}
	}
	return s, nil
}

// stillWanted returns the highest version that the modules ask for of each one that is not chosen yet.
func (s *Selection) stillWanted(modules []*Module) []module.Version {
	highest := map[string]module.Version{}
	for _, m := range modules {
		for _, dep := range m.file.DepVersions() {
			chosen := s.used[dep.Path()] != nil || dep.Path() == s.Main.file.QualifiedModule()
			if !chosen && semver.Compare(dep.Version(), highest[dep.Path()].Version()) > 0 {
				highest[dep.Path()] = dep
			}
		}
	}
	return slices.SortedFunc(maps.Values(highest), module.Version.Compare)
}

// Modules returns the dependencies, direct and indirect, sorted.
func (s *Selection) Modules() []*Module {
	return slices.SortedFunc(maps.Values(s.used), func(a, b *Module) int { return a.Version.Compare(b.Version) })
}

// Package is a directory of a dependency.
type Package struct {
	Module *Module
	// Dir is relative to the module, and "." for its top.
	Dir string
}

// Candidates returns the places that an import in the module from may mean. major is "" if the import has none.
//
// Any start of the path may be a module's: "example.com/a/b" is the top of example.com/a/b, or b in example.com/a.
func (s *Selection) Candidates(from *Module, importPath, major string) []Package {
	var found []Package
	for base := importPath; base != "."; base = path.Dir(base) {
		version := major
		if version == "" {
			version = from.defaultMajor(base)
		}
		if version == "" {
			version = s.Main.defaultMajor(base)
		}
		if m := s.used[base+"@"+version]; m != nil {
			found = append(found, Package{Module: m, Dir: path.Clean("./" + strings.TrimPrefix(importPath, base))})
		}
	}
	return found
}

// defaultMajor returns the major version that m means by a module's bare path: its default, or else its only one.
func (m *Module) defaultMajor(base string) string {
	if major := m.file.DefaultMajorVersions()[base]; major != "" {
		return major
	}
	var majors []string
	for _, dep := range m.file.DepVersions() {
		if dep.BasePath() == base {
			majors = append(majors, semver.Major(dep.Version()))
		}
	}
	if len(majors) != 1 {
		return ""
	}
	return majors[0]
}
