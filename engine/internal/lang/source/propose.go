package source

import (
	"bytes"
	"fmt"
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

// propose checks the files against those they replace, and puts them in the tree in their place.
func (t *Tree) propose(files map[string]*string) ([]snapshot.Edit, error) {
	var edits []snapshot.Edit
	overlay := map[string]*Entry{}
	seen := map[string]bool{}
	for _, given := range slices.Sorted(maps.Keys(files)) {
		rel := strings.TrimPrefix(given, "./")
		if problem := pathProblem(t.layout, rel); problem != "" {
			return nil, badPath(t.layout, given, problem)
		}
		if seen[strings.ToLower(rel)] {
			return nil, badPath(t.layout, given, "it is named twice")
		}
		seen[strings.ToLower(rel)] = true
		old, err := t.base(rel)
		if err != nil {
			return nil, err
		}
		var fresh *Entry
		if text := files[given]; text != nil {
			fresh = t.NewEntry(path.Join(t.dir, rel), []byte(*text))
			if fresh.Err != nil {
				return nil, fresh.Err
			}
		}
		if !sameText(old, fresh) {
			overlay[path.Join(t.dir, rel)] = fresh
			edits = append(edits, newEdit(rel, old, fresh, files[given]))
		}
	}
	t.overlay = overlay
	return edits, nil
}

// sameText reports whether replacing old with fresh changes nothing. A file that is absent is nil.
func sameText(old, fresh *Entry) bool {
	if old == nil || fresh == nil {
		return old == fresh
	}
	return old.Err == nil && bytes.Equal(old.Data, fresh.Data)
}

func newEdit(rel string, old, fresh *Entry, text *string) snapshot.Edit {
	edit := snapshot.Edit{Path: rel, Text: text}
	if old != nil {
		edit.BaseHash = old.Hash
	}
	from, before := diffSide("a/"+rel, old)
	to, after := diffSide("b/"+rel, fresh)
	edit.Diff = udiff.Unified(from, to, before, after)
	return edit
}

func diffSide(name string, e *Entry) (label, text string) {
	if e == nil {
		return "/dev/null", ""
	}
	return name, string(e.Data)
}

// pathProblem says why a proposal may not touch a root-relative path, or returns "".
func pathProblem(layout Layout, rel string) string {
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	switch {
	case strings.ContainsAny(rel, `\:`) || strings.ContainsFunc(rel, unprintable):
		return "it holds a backslash, a colon or a control character"
	case path.IsAbs(rel) || slices.Contains(strings.Split(rel, "/"), ".."):
		return "it leaves the root"
	case !fs.ValidPath(rel):
		return "it is not a plain relative path"
	}
	return layout.ProposalProblem(rel)
}

func badPath(layout Layout, given, problem string) error {
	next := fmt.Sprintf(
		`Name the specification's %s files relative to the root, such as "main%[1]s"; the source tool lists them.`,
		layout.Extension())
	return fault.New(fault.InvalidArgument, next, "files: %q cannot be proposed: %s", given, problem)
}
