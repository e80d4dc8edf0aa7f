package limits

import (
	"bytes"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/sys/realpath"
)

const privateNext = "Leave it out; no permit lifts this. Use a variable, an output or the resource itself."

// Files says which files the functions of one snapshot may read.
type Files struct {
	limits *Limits
	src    *snapshot.Snapshot
	root   string
	// dirs holds where the root and the modules outside it really are.
	dirs []string
}

// Files returns the limits on what a snapshot's functions read. isSource tells its source files from others.
func (l *Limits) Files(src *snapshot.Snapshot, isSource func(path string) bool) Files {
	f := Files{limits: l, src: src, root: realpath.Of(l.Root)}
	dirs := []string{"."}
	for _, file := range src.Files {
		if isSource(file.Path) {
			dirs = append(dirs, path.Dir(file.Path))
		}
	}
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
		if location := f.locate(dir); !f.covers(location) {
			f.dirs = append(f.dirs, location)
		}
	}
	return f
}

func (f Files) locate(name string) string {
	return realpath.Of(lang.Absolute(f.root, filepath.FromSlash(name)))
}

func (f Files) covers(location string) bool {
	return slices.ContainsFunc(f.dirs, func(dir string) bool { return realpath.Within(dir, location) })
}

// Check refuses a lookup of a private file, or of any file outside the root and its modules.
func (f Files) Check(lookup snapshot.Lookup) error {
	location := f.locate(lookup.Path)
	switch {
	case f.limits.isPrivateFile(location) || f.limits.Auditor.IsPrivate(lookup.Path):
		return fault.New(fault.Forbidden, privateNext,
			"a function would read %s, a state, variable or lock file", f.describe(lookup))
	case !f.covers(location) && !f.limits.Permit.OutsideRoot:
		return fault.New(fault.Forbidden, permitNext("outside_root: true"),
			"planning would read %s, outside the root and its modules", f.describe(lookup))
	}
	return nil
}

// CheckLookups refuses a snapshot that was extended beyond what the policies permit now.
func (l *Limits) CheckLookups(src *snapshot.Snapshot, isSource func(path string) bool) error {
	lookups := src.Lookups()
	if len(lookups) == 0 {
		return nil
	}
	files := l.Files(src, isSource)
	for _, lookup := range lookups {
		if err := files.Check(lookup); err != nil {
			return err
		}
	}
	return nil
}

// HoldsState reports whether a file's content is a state, a backup or a saved plan.
func HoldsState(data []byte) bool {
	has := func(text string) bool { return bytes.Contains(data, []byte(text)) }
	isState := has(`"terraform_version"`) && (has(`"lineage"`) || has(`"planned_values"`))
	isTofuPlan := bytes.HasPrefix(data, []byte("PK")) && has("tfplan") && has("tfstate")
	isBackup := has(`"plangate_backup":`) || has(`"plangate_recovery":`)
	return isState || isTofuPlan || isBackup || plan.IsFile(data)
}

// CheckContent refuses a state or a saved plan whose name does not give it away.
func (f Files) CheckContent(lookup snapshot.Lookup, data []byte) error {
	if HoldsState(data) {
		return fault.New(fault.Forbidden, privateNext,
			"a function would read %s, which holds a state or a plan", f.describe(lookup))
	}
	return nil
}

// describe names a file only as far as the source spells it out, since a path may be computed from a secret.
func (f Files) describe(lookup snapshot.Lookup) string {
	name := path.Base(lookup.Path)
	for _, file := range f.src.Files {
		if !strings.HasSuffix(file.Path, ".tf") && !strings.HasSuffix(file.Path, ".tofu") {
			continue
		}
		for _, written := range []string{`"` + name + `"`, "/" + name + `"`} {
			if before, _, found := bytes.Cut(file.Data, []byte(written)); found {
				return fmt.Sprintf("%q (%s:%d)", name, file.Path, bytes.Count(before, []byte("\n"))+1)
			}
		}
	}
	return "a computed path"
}

// CheckModules refuses proposed source that calls a module outside the root and its present modules.
func (f Files) CheckModules(proposed Files) error {
	for _, dir := range proposed.dirs {
		if !f.covers(dir) && !f.limits.Permit.OutsideRoot {
			shown, _ := filepath.Rel(f.root, dir)
			return fault.New(fault.Forbidden, permitNext("outside_root: true"),
				"the proposed files call the module %s, which is outside the root and its modules",
				filepath.ToSlash(shown))
		}
	}
	return nil
}
