package tools

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine"
)

// A terse page is for a caller who has just sent the edit, and needs to learn only what comes of it.
const (
	// terseValueBytes is the room for the start of a value that is cut. Its differences say the rest.
	terseValueBytes = 80
	terseLineBytes  = 120
	terseDiffLines  = 12
)

// tersePage is briefPage without the caller's own words, and without what only an approver needs.
func (c call) tersePage(doc *engine.Document, at cursor) planPage {
	short := *doc
	short.Reason = ""
	short.Tags = nil
	short.Only = nil
	short.Digest = ""
	short.Verdict.Policies = nil
	short.Sources = nil
	short.Files = nil
	for _, file := range doc.Files {
		short.Files = append(short.Files, engine.FileEdit{Path: file.Path, Diff: changedLines(file.Diff)})
	}
	return c.listChanges(&short, at, terseChange)
}

// changedLines keeps of a unified diff the first few lines that differ, with the heads of their hunks.
func changedLines(diff string) string {
	var kept []string
	inHunk := false
	for line := range strings.SplitSeq(diff, "\n") {
		inHunk = inHunk || strings.HasPrefix(line, "@@")
		if inHunk && line != "" && line[0] != ' ' {
			kept = append(kept, clip(line, terseLineBytes))
		}
	}
	if len(kept) > terseDiffLines {
		kept = append(kept[:terseDiffLines], "… and more")
	}
	return strings.Join(kept, "\n")
}

var unknownValue = []byte(`{"$unknown":true}`)

// terseChange only names the attributes that the provider will compute, and cuts long values shorter.
func terseChange(change engine.Change) changeView {
	view := briefChange(change)
	view.Reasons = orEmpty(change.ReasonsForTools())
	for _, name := range slices.Sorted(maps.Keys(view.After)) {
		_, configured := view.Expressions[name]
		if bytes.Equal(view.After[name], unknownValue) && !configured && !slices.Contains(view.RequiresReplace, name) {
			view.Unknown = append(view.Unknown, name)
			delete(view.Before, name)
			delete(view.After, name)
		}
	}
	// Of a value that becomes unknown, they would only spell out the old one.
	view.Differences = slices.DeleteFunc(view.Differences, func(d difference) bool {
		return bytes.Equal(change.After[d.Path], unknownValue)
	})
	shortenCuts(view.Before)
	shortenCuts(view.After)
	return view
}

// shortenCuts keeps only a few characters of each value that is cut already.
func shortenCuts(attributes engine.Attributes) {
	for name, value := range attributes {
		if bytes.HasPrefix(value, cutStart) {
			attributes[name] = cut(value, terseValueBytes)
		}
	}
}

// statusPage says where a plan stands, and lists nothing.
func (c call) statusPage(doc *engine.Document) planPage {
	page, cuts := shrink(planPage{
		PlanID:       doc.PlanID,
		Status:       doc.Status,
		Actor:        doc.Actor,
		ExpiresAt:    doc.ExpiresAt,
		Destroy:      doc.Destroy,
		Summary:      doc.Summary,
		Stats:        doc.Stats,
		Verdict:      engine.Verdict{Decision: doc.Verdict.Decision, MinApprovals: doc.Verdict.MinApprovals},
		Changes:      []changeView{},
		Approvals:    doc.Approvals,
		Rejection:    doc.Rejection,
		StaleReasons: doc.StaleReasons,
		ReviewURL:    doc.ReviewURL,
		Next:         doc.Next,
	}, c.headBytes(), "")
	page.Verdict.Reasons = []string{}
	page.note(append(cuts, "changes, files and reasons: left out; show-plan without wait or brief lists them"))
	return page
}
