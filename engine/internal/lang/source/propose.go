package source

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// propose checks the files against those they replace. The overlay is keyed by module-relative path.
func (w *walk) propose(files map[string]*string) ([]snapshot.Edit, map[string]*entry, error) {
	var edits []snapshot.Edit
	overlay, seen := map[string]*entry{}, map[string]bool{}
	for _, given := range slices.Sorted(maps.Keys(files)) {
		rel := strings.TrimPrefix(given, "./")
		if problem := pathProblem(rel); problem != "" {
			return nil, nil, badPath(given, problem)
		}
		if seen[strings.ToLower(rel)] {
			return nil, nil, badPath(given, "it is named twice")
		}
		seen[strings.ToLower(rel)] = true
		old, err := w.base(rel)
		if err != nil {
			return nil, nil, err
		}
		var fresh *entry
		if text := files[given]; text != nil {
			if fresh = newEntry(w.dir, path.Join(w.dir, rel), []byte(*text)); fresh.err != nil {
				return nil, nil, fresh.err
			}
		}
		if old == fresh || (old != nil && fresh != nil && old.err == nil && bytes.Equal(old.Data, fresh.Data)) {
			continue
		}
		overlay[path.Join(w.dir, rel)] = fresh
		edits = append(edits, newEdit(rel, old, fresh, files[given]))
	}
	return edits, overlay, nil
}

func newEdit(rel string, old, fresh *entry, text *string) snapshot.Edit {
	edit := snapshot.Edit{Path: rel, Text: text}
	from, to, before, after := "/dev/null", "/dev/null", "", ""
	if old != nil {
		from, before, edit.BaseHash = "a/"+rel, string(old.Data), old.Hash
	}
	if fresh != nil {
		to, after = "b/"+rel, string(fresh.Data)
	}
	edit.Diff = udiff.Unified(from, to, before, after)
	return edit
}

// pathProblem says why a proposal may not touch a root-relative path, or returns "".
func pathProblem(rel string) string {
	parts := strings.Split(rel, "/")
	switch {
	case strings.ContainsAny(rel, `\:`) || strings.ContainsFunc(rel, func(r rune) bool { return !unicode.IsPrint(r) }):
		return "it holds a backslash, a colon or a control character"
	case path.IsAbs(rel) || slices.Contains(parts, ".."):
		return "it leaves the root"
	case !fs.ValidPath(rel):
		return "it is not a plain relative path"
	case !strings.HasSuffix(rel, ".cue"):
		return "it is not a .cue file"
	case slices.ContainsFunc(parts, func(part string) bool { return strings.EqualFold(strings.TrimRight(part, ". "), "cue.mod") }):
		return "it is inside cue.mod"
	case strings.Contains("/"+rel, "/.") || !IsPackageFile(path.Base(rel)):
		return "CUE leaves hidden, _test and _tool files out of a package"
	}
	return ""
}

func badPath(given, problem string) error {
	return fault.New(fault.InvalidArgument, `Name the specification's .cue files relative to the root, such as "main.cue"; the source tool lists them.`,
		"files: %q cannot be proposed: %s", given, problem)
}
