package lang

import (
	"cmp"
	"errors"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Module is a version of a library that a specification depends on.
type Module struct {
	// Path is its name in the registry, such as "example.com/lib@v1".
	Path    string `json:"path"`
	Version string `json:"version"`
}

// Compare orders modules by path.
func (m Module) Compare(other Module) int {
	return cmp.Or(cmp.Compare(m.Path, other.Path), cmp.Compare(m.Version, other.Version))
}

// DownloadRequest asks for the dependencies of the module in Dir.
type DownloadRequest struct {
	Dir string
	// Upgrade moves each to the newest version allowed, in a language where the source does not fix that.
	Upgrade bool
	// Settings gives the variables that a module's source may be made of.
	Settings []snapshot.Setting
	Progress func(string)
}

// Downloads says what a module has once its dependencies are downloaded.
type Downloads struct {
	// Modules lists them all, direct and indirect, sorted.
	Modules []Module
	// Created is the path of the file that pins them, if it is new.
	Created  string
	Warnings []string
	// Needed is set beside an error if the root is known to use what could not be downloaded.
	Needed bool
}

// ExplainImports replaces an evaluation's complaints about missing packages with the reasons why they are missing.
// An evaluation sees only the snapshot, so it cannot tell a misspelt import from a module that init has yet to fetch.
func (r *Root) ExplainImports(mistake error, drafts []snapshot.Draft) error {
	mistakes, ok := errors.AsType[*Mistakes](mistake)
	if !ok {
		return mistake
	}
	unresolved := r.Unresolved(drafts)
	if len(unresolved) == 0 {
		return mistake
	}
	isExplained := func(d fault.Diagnostic) bool {
		sameLine := func(u fault.Diagnostic) bool { return u.File == d.File && u.Line == d.Line }
		return slices.ContainsFunc(unresolved, sameLine)
	}
	others := slices.DeleteFunc(slices.Clone(mistakes.Diagnostics), isExplained)
	explained := Invalid(slices.Concat(unresolved, others))
	explained.Next = "Correct the import, or have a human run plangate init. " +
		"Only init downloads modules, and it does not see proposed files."
	return explained
}
