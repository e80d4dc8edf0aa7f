package tools

import (
	"bytes"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/review"
)

// difference is one edit within a value. Before and After are spelt as a review shows them.
type difference struct {
	Path   string `json:"path"`
	Line   int    `json:"line,omitempty"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	Note   string `json:"note,omitempty"`
}

// unusualChange is a change that breaks the pattern of many like it.
type unusualChange struct {
	Addr string `json:"addr"`
	// Unlike counts those, and Alike the further changes that break it in the same way.
	Unlike      int          `json:"unlike"`
	Alike       int          `json:"alike,omitempty"`
	Differences []difference `json:"differences"`
}

// unseenDifferences lists the edits that the values of a view do not show: those in a value that it cuts,
// those from one secret to another within a value, and those to the arguments of a data source.
func unseenDifferences(change engine.Change, view changeView) []difference {
	compared := change.Before != nil && change.After != nil
	unseen := func(attribute string) bool {
		isCut := bytes.HasPrefix(view.Before[attribute], cutStart) || bytes.HasPrefix(view.After[attribute], cutStart)
		return change.Detail.LastRead != nil || (compared && isCut) || holdsChangedSecret(change, attribute)
	}
	if change.Detail.LastRead == nil && !slices.ContainsFunc(change.Changed, unseen) {
		return nil
	}
	rows := review.Describe(change, review.Essentials).Rows
	return differencesOf(slices.DeleteFunc(rows, func(row review.Row) bool {
		return !row.IsEdit() || row.Role == review.Expression || row.Attribute == "" || !unseen(row.Attribute)
	}))
}

// shortDifference cuts long values, and lists the edits in them in their place.
func (c call) shortDifference(d engine.Difference) (engine.Difference, []difference) {
	if d.Before == nil || d.After == nil {
		most := valueLimit(c.headBytes(), d.Before, d.After)
		d.Before = cutValues(d.Before, most)
		d.After = cutValues(d.After, most)
		return d, nil
	}
	view := changeView{Before: cutValues(d.Before, briefValueBytes), After: cutValues(d.After, briefValueBytes)}
	change := engine.Change{Action: engine.ActionUpdate, Changed: d.Changed, Before: d.Before, After: d.After}
	edits, cuts := shrink(unseenDifferences(change, view), c.headBytes(), "differences")
	for _, cut := range cuts {
		edits = append(edits, difference{Note: "cut to fit: " + cut})
	}
	shortenCuts(view.Before)
	shortenCuts(view.After)
	return engine.Difference{Changed: d.Changed, Before: view.Before, After: view.After}, edits
}

func holdsChangedSecret(change engine.Change, attribute string) bool {
	return slices.ContainsFunc(change.Detail.ChangedSecrets, func(path string) bool {
		return strings.HasPrefix(path, attribute+".") || strings.HasPrefix(path, attribute+"[")
	})
}

func differencesOf(rows []review.Row) (all []difference) {
	for _, row := range rows {
		d := difference{Path: row.Path, Line: row.Line, Before: row.Old.String(), After: row.New.String()}
		switch {
		case row.Role == review.Open:
			continue // The paths of the rows beneath it say as much.
		case row.Role == review.Note || row.Role == review.Fold:
			d = difference{Path: row.Path, Note: row.String()}
		case row.Role == review.Expression:
			d.Note = "a line of its expression"
		case d.Before+d.After == "" && row.Glyph == review.Removed:
			d.Note = "an empty line is removed"
		case d.Before+d.After == "":
			d.Note = "an empty line is added"
		}
		all = append(all, d)
	}
	return all
}

// unusualChanges finds the odd ones out, so that nobody has to page through a plan for them.
func unusualChanges(doc *engine.Document) (all []unusualChange) {
	if len(doc.Changes) <= review.Unfolded {
		return nil
	}
	for _, group := range review.Of(doc, false).Groups {
		if group.Unlike > 0 {
			all = append(all, unusualChange{
				Addr: group.Example.Addr, Unlike: group.Unlike, Alike: group.Size() - 1,
				Differences: orEmpty(differencesOf(group.Departures)),
			})
		}
	}
	return all
}

// expressionsOf returns the source of the unknown and secret values in a view, each within most bytes.
func expressionsOf(change engine.Change, view changeView, most int) map[string]string {
	texts := map[string]string{}
	for name, expression := range change.Detail.Expressions {
		if view.After[name] != nil {
			texts[name] = clip(expression.Text, most)
		}
	}
	return texts
}

// sourcesOf returns how the source differs, with only the first few nodes of each declaration.
func sourcesOf(doc *engine.Document) []engine.SourceChange {
	const most = 5
	sources := slices.Clone(doc.Sources)
	for i, source := range sources {
		sources[i].Nodes = source.Nodes[:min(len(source.Nodes), most)]
	}
	return sources
}
