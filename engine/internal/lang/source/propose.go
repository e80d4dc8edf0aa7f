package source

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// propose checks the drafts against the files that they replace, and puts them in the tree in their place.
func (t *Tree) propose(drafts []snapshot.Draft) (proposed snapshot.Proposed, err error) {
	overlay := map[string]*Entry{}
	seen := map[string]bool{}
	for _, draft := range drafts {
		rel := strings.TrimPrefix(draft.Path, "./")
		if problem := pathProblem(t.layout, rel); problem != "" {
			return proposed, badPath(t.layout, draft.Path, problem)
		}
		if seen[strings.ToLower(rel)] {
			return proposed, badPath(t.layout, draft.Path, "it is named twice")
		}
		seen[strings.ToLower(rel)] = true
		old, err := t.base(rel)
		if err != nil {
			return proposed, err
		}
		text, merged, err := t.drafted(rel, draft, old)
		if err != nil {
			return proposed, err
		}
		var fresh *Entry
		if text != nil {
			fresh = t.NewEntry(path.Join(t.dir, rel), []byte(*text))
			if fresh.Err != nil {
				return proposed, fresh.Err
			}
		}
		if !sameText(old, fresh) {
			overlay[path.Join(t.dir, rel)] = fresh
			proposed.Edits = append(proposed.Edits, newEdit(rel, old, fresh, text))
			proposed.Merged = proposed.Merged || merged
		}
	}
	slices.SortFunc(proposed.Edits, func(a, b snapshot.Edit) int { return strings.Compare(a.Path, b.Path) })
	t.overlay = overlay
	return proposed, nil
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
	if old != nil && old.Err == nil {
		edit.BaseText = new(old.style.restore(old.text()))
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

// MayPropose reports whether a root-relative path is one that a proposal may write.
func (r *Reader) MayPropose(rel string) bool { return pathProblem(r.layout, rel) == "" }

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
