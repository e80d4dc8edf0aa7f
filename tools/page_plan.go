package tools

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/plangate/plangate/engine"
)

const planListing = "plan"

// planPage is one page of a plan. Its counts cover the whole plan.
type planPage struct {
	ChangedTags *engine.ChangedTags `json:"changed_tags,omitempty"`

	PlanID            string                `json:"plan_id,omitempty"`
	Digest            string                `json:"digest,omitempty"`
	Status            engine.Status         `json:"status"`
	Actor             string                `json:"actor"`
	Reason            string                `json:"reason,omitempty"`
	ExpiresAt         time.Time             `json:"expires_at,omitzero"`
	Destroy           bool                  `json:"destroy,omitempty"`
	Tags              map[string]string     `json:"tags,omitempty"`
	Only              []string              `json:"only,omitempty"`
	AddedDependencies []string              `json:"added_dependencies,omitempty"`
	Summary           engine.Summary        `json:"summary"`
	Stats             engine.Stats          `json:"stats"`
	Verdict           engine.Verdict        `json:"verdict"`
	Changes           []changeView          `json:"changes"`
	Part              *valuePart            `json:"part,omitempty"`
	Files             []engine.FileEdit     `json:"files,omitempty"`
	Sources           []engine.SourceChange `json:"sources,omitempty"`
	Unusual           []unusualChange       `json:"unusual,omitempty"`
	Hints             []string              `json:"hints,omitempty"`
	Warnings          []string              `json:"warnings,omitempty"`
	Approvals         []engine.Approval     `json:"approvals,omitempty"`
	Rejection         *engine.Rejection     `json:"rejection,omitempty"`
	StaleReasons      []string              `json:"stale_reasons,omitempty"`
	ReviewURL         string                `json:"review_url,omitempty"`
	Next              string                `json:"next"`
	paging
}

// changeView is a change without the members that say nothing.
type changeView struct {
	Addr                string            `json:"addr"`
	Mode                engine.Mode       `json:"mode"`
	Type                string            `json:"type"`
	Action              engine.Action     `json:"action"`
	Reasons             []string          `json:"reasons"`
	RequiresReplace     []string          `json:"requires_replace,omitempty"`
	Before              engine.Attributes `json:"before"`
	After               engine.Attributes `json:"after"`
	Unknown             []string          `json:"unknown,omitempty"`
	Differences         []difference      `json:"differences,omitempty"`
	Expressions         map[string]string `json:"expressions,omitempty"`
	From                string            `json:"from,omitempty"`
	ImportID            string            `json:"import_id,omitempty"`
	Deposed             string            `json:"deposed,omitempty"`
	CreateBeforeDestroy bool              `json:"create_before_destroy,omitempty"`
	Reverts             *engine.Reverts   `json:"reverts,omitempty"`
	Uncertain           bool              `json:"uncertain,omitempty"`
	LiftsPreventDestroy bool              `json:"lifts_prevent_destroy,omitempty"`
	LeavesBehind        string            `json:"leaves_behind,omitempty"`
	SharesWith          []string          `json:"shares_with,omitempty"`
	Unreceived          bool              `json:"unreceived,omitempty"`
	Endangers           []string          `json:"endangers,omitempty"`
	Applied             bool              `json:"applied,omitempty"`

	// Only a change that is shown in full has these.
	Provider   string        `json:"provider,omitempty"`
	Changed    []string      `json:"changed,omitempty"`
	Cause      []engine.Link `json:"cause,omitempty"`
	Dependents []string      `json:"dependents,omitempty"`
}

// valuePart is a stretch of a value that a change in full had no room for.
type valuePart struct {
	Addr      string `json:"addr"`
	Side      string `json:"side"`
	Attribute string `json:"attribute"`
	Offset    int    `json:"offset"`
	Bytes     int    `json:"bytes"`
	Text      string `json:"text"`
}

func presentPlan(c call, in planInput, doc *engine.Document) planPage {
	if in.terse() {
		return c.tersePage(doc, in.Cursor)
	}
	return c.briefPage(doc, in.Cursor)
}

// planningPage stands for a plan that is still being made. It has no plan_id, and its counts mean nothing.
func planningPage(c call) any {
	return planPage{
		Status: engine.StatusRunning, Actor: c.caller.Actor, Next: c.running().Next,
		Verdict: engine.Verdict{Reasons: []string{}}, Changes: []changeView{},
	}
}

// planAsItStands reads a plan again that was stored a while ago, and may have been approved or overtaken since.
func planAsItStands(ctx context.Context, c call, made *engine.Document) (*engine.Document, error) {
	if made.PlanID == "" {
		c.answered(ctx)
		return made, nil
	}
	return c.engine.ShowPlan(ctx, c.caller, engine.ShowPlanRequest{PlanID: made.PlanID})
}

// planHead returns a page with no changes yet. It leaves most of the room to them.
func (c call) planHead(doc *engine.Document) planPage {
	page, cuts := shrink(planPage{
		ChangedTags:       doc.ChangedTags,
		PlanID:            doc.PlanID,
		Digest:            doc.Digest,
		Status:            doc.Status,
		Actor:             doc.Actor,
		Reason:            doc.Reason,
		ExpiresAt:         doc.ExpiresAt,
		Destroy:           doc.Destroy,
		Tags:              doc.Tags,
		Only:              doc.Only,
		AddedDependencies: doc.AddedDependencies,
		Summary:           doc.Summary,
		Stats:             doc.Stats,
		Verdict:           doc.Verdict,
		Changes:           []changeView{},
		Files:             doc.Files,
		Hints:             doc.Hints,
		Warnings:          doc.Warnings,
		Approvals:         doc.Approvals,
		Rejection:         doc.Rejection,
		StaleReasons:      doc.StaleReasons,
		ReviewURL:         doc.ReviewURL,
		Next:              doc.Next,
	}, c.headBytes(), "")
	page.note(cuts)
	return page
}

// introduce adds to a plan's first page what is said only once.
func (c call) introduce(page *planPage, doc *engine.Document) {
	var cuts []string
	page.Sources, cuts = shrink(sourcesOf(doc), c.headBytes()/2, "sources")
	page.note(cuts)
	page.Unusual, cuts = shrink(unusualChanges(doc), c.headBytes()/2, "unusual")
	page.note(cuts)
}

// briefPage lists changes with only the attributes that differ.
func (c call) briefPage(doc *engine.Document, at cursor) planPage {
	return c.listChanges(doc, at, briefChange)
}

func (c call) listChanges(doc *engine.Document, at cursor, view func(engine.Change) changeView) planPage {
	page := c.planHead(doc)
	if at.offset == 0 {
		c.introduce(&page, doc)
	}
	changes := riskiestFirst(doc.Changes)
	page.Changes = fillWith(from(changes, at), c.room(page), "changes", &page.paging, view)
	at.key = doc.PlanID
	page.advance(at, planListing, len(page.Changes), len(changes))
	return page
}

// fullPage lists changes with all their attributes. The values that even a page of their own
// has no room for are cut, and follow the last change, one part to a page.
func (c call) fullPage(doc *engine.Document, at cursor) planPage {
	page := c.planHead(doc)
	if spare := c.headBytes() - size(page); at.offset == 0 && spare > 0 {
		var cuts []string
		page.Sources, cuts = shrink(sourcesOf(doc), spare, "sources")
		page.note(cuts)
	}
	changes := riskiestFirst(doc.Changes)
	// The room for values does not depend on the head, which changes with the plan's status.
	room := c.limits.ResultBytes - c.headBytes() - 2*pagingBytes
	page.Changes = fillWith(from(changes, at), c.room(page), "changes", &page.paging,
		func(change engine.Change) changeView { return fullChange(change, room) })
	parts := valueParts(changes, room)
	shown := len(page.Changes)
	if part := at.offset - len(changes); part >= 0 && part < len(parts) {
		page.Part = &parts[part]
		shown = 1
	}
	at.key = doc.PlanID
	page.advance(at, planListing, shown, len(changes)+len(parts))
	return page
}

// riskiestFirst puts deletions, then replacements, then what is forgotten, before the rest.
func riskiestFirst(changes []engine.Change) []engine.Change {
	rank := map[engine.Action]int{
		engine.ActionDelete: -3, engine.ActionReplace: -2, engine.ActionForget: -1, engine.ActionRecord: 1,
	}
	return slices.SortedStableFunc(slices.Values(changes), func(a, b engine.Change) int {
		return cmp.Compare(rank[a.Action], rank[b.Action])
	})
}

func viewOf(change engine.Change) changeView {
	return changeView{
		Addr:                change.Addr,
		Mode:                change.Mode,
		Type:                change.Type,
		Action:              change.Action,
		Reasons:             orEmpty(change.Reasons),
		RequiresReplace:     change.RequiresReplace,
		From:                change.From,
		ImportID:            change.ImportID,
		Deposed:             change.Deposed,
		CreateBeforeDestroy: change.CreateBeforeDestroy,
		Reverts:             change.Reverts,
		Uncertain:           change.Uncertain,
		LiftsPreventDestroy: change.LiftsPreventDestroy,
		LeavesBehind:        change.LeavesBehind,
		SharesWith:          change.SharesWith,
		Unreceived:          change.Unreceived,
		Endangers:           change.Endangers,
		Applied:             change.Applied,
	}
}

func briefChange(change engine.Change) changeView {
	view := viewOf(change)
	view.Before = cutValues(differing(change.Before, change.After, change.Changed), briefValueBytes)
	view.After = cutValues(differing(change.After, change.Before, change.Changed), briefValueBytes)
	view.Differences = unseenDifferences(change, view)
	view.Expressions = expressionsOf(change, view, briefValueBytes)
	return view
}

// differing returns the attributes of one side of a change that the other side does not share.
// Two secrets look alike, so changed has to name those that differ.
func differing(side, other engine.Attributes, changed []string) engine.Attributes {
	kept := maps.Clone(side)
	for name, value := range side {
		// A creation or deletion has no other side, and shows whatever is set.
		unset := other == nil && isNull(value)
		same := other != nil && bytes.Equal(value, other[name]) && !slices.Contains(changed, name)
		if unset || same {
			delete(kept, name)
		}
	}
	return kept
}

func fullChange(change engine.Change, room int) changeView {
	view := viewOf(change)
	view.Provider = change.Provider
	view.Changed = change.Changed
	view.Cause = change.Cause
	view.Dependents = change.Dependents
	most := valueLimit(room, change.Before, change.After)
	view.Before = cutValues(change.Before, most)
	view.After = cutValues(change.After, most)
	view.Expressions = expressionsOf(change, view, room/4)
	return view
}

// valueParts splits the values that fullChange cuts.
func valueParts(changes []engine.Change, room int) []valuePart {
	var parts []valuePart
	for _, change := range changes {
		most := valueLimit(room, change.Before, change.After)
		parts = appendParts(parts, valuePart{Addr: change.Addr, Side: "before"}, change.Before, most, room)
		parts = appendParts(parts, valuePart{Addr: change.Addr, Side: "after"}, change.After, most, room)
	}
	return parts
}

func appendParts(parts []valuePart, part valuePart, attributes engine.Attributes, most, room int) []valuePart {
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		if len(attributes[name]) <= most {
			continue
		}
		whole := valueText(attributes[name])
		part.Attribute = name
		part.Bytes = len(whole)
		for part.Offset = 0; part.Offset < len(whole); part.Offset += len(part.Text) {
			part.Text = leading(whole[part.Offset:], room)
			parts = append(parts, part)
		}
	}
	return parts
}
