package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// A document keeps a cause's first links and its origin; why gives them all.
const maxLinks = 8

// Document shows some or all of the plan's changes, with counts for just those.
// The digest, status and verdict are the caller's to fill.
func (p *Plan) Document(changes []*Change, projection secrets.Projection) *report.Document {
	doc := &report.Document{
		PlanID: p.ID, Actor: p.Actor, Reason: p.Reason, Command: p.Command, CreatedAt: p.Created,
		Destroy: p.Destroy, Refresh: p.Refresh, Only: addr.Strings(p.Only), Unchecked: p.Unchecked,
		Tags:    MaskTags(p.Tags, p.SecretTags),
		Sources: p.Sources,
		Summary: p.Summary(changes), Stats: p.Stats, Hints: p.Hints, Warnings: slices.Clip(p.Warnings),
		Verdict: report.Verdict{Reasons: []string{}}, Changes: make([]report.Change, 0, len(changes)),
	}
	if p.ChangedTags != nil {
		doc.ChangedTags = p.ChangedTags
		doc.Warnings = slices.Clip(slices.Concat([]string{p.ChangedTags.Sentence()}, p.Warnings))
	}
	shown := p.Shown()
	for _, c := range changes {
		doc.Changes = append(doc.Changes, p.entries(c, shown(c.Dependents), projection)...)
		if p.Only != nil && c.Mode != report.Output && !c.CoveredBy(p.Only) {
			doc.AddedDependencies = append(doc.AddedDependencies, string(c.ShownAddr()))
		}
	}
	for _, edit := range p.Edits {
		doc.Files = append(doc.Files, report.FileEdit{Path: edit.Path, Diff: edit.Diff})
	}
	return doc
}

// MaskTags returns the tags without the values of the secret ones.
func MaskTags(tags map[string]string, secret []string) map[string]string {
	masked := maps.Clone(tags)
	for _, name := range secret {
		masked[name] = secrets.Placeholder
	}
	return masked
}

// CoveredBy reports whether one of the roots covers the change's address, old or new.
func (c *Change) CoveredBy(roots []addr.Addr) bool {
	return addr.AnyCovers(roots, c.Addr) || addr.AnyCovers(roots, c.RecordAddr())
}

// Summary counts the changes.
func (p *Plan) Summary(changes []*Change) report.Summary {
	var s report.Summary
	for _, c := range changes {
		s.Destroy += len(c.Deposed)
		if c.Destroys() {
			s.Destroy++
		}
		switch c.Action {
		case report.Create, report.Replace:
			s.Add++
		case report.Update:
			s.Change++
		case report.Read:
			s.Read++
		case report.Forget:
			s.Forget++
		default:
		}
		if c.Moves() {
			s.Move++
		}
		if c.ImportID != "" {
			s.Import++
		}
	}
	s.BlastRadius = p.blastRadius(changes)
	return s
}

// blastRadius counts what changes, and all that stands on it. A resource that moves counts once, at its new address.
func (p *Plan) blastRadius(changes []*Change) int {
	var queue []addr.Addr
	radius := map[addr.Addr]bool{}
	movedTo := map[addr.Addr]addr.Addr{}
	for _, c := range changes {
		if c.Moves() {
			movedTo[c.RecordAddr()] = c.Addr
		}
		if c.Material() {
			radius[c.Addr] = true
			queue = append(queue, c.RecordAddr())
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, record := range p.Affected[queue[0]] {
			dependent := cmp.Or(movedTo[record], record)
			if !radius[dependent] {
				radius[dependent] = true
				queue = append(queue, record)
			}
		}
	}
	for name := range p.Lists {
		delete(radius, name)
	}
	return len(radius)
}

// entries shows a change, and each deposed object that it deletes as an entry of its own.
func (p *Plan) entries(c *Change, dependents []string, projection secrets.Projection) []report.Change {
	entry := report.Change{
		Addr:                string(c.ShownAddr()),
		Mode:                c.Mode,
		Type:                c.Type,
		Provider:            c.Provider,
		Action:              c.Action,
		Reasons:             c.Reasons,
		Why:                 c.Why,
		RequiresReplace:     append([]string{}, c.RequiresReplace...),
		Before:              projection.Attributes(c.Before),
		After:               projection.Attributes(c.After),
		Changed:             Differing(c.Before, c.After),
		Detail:              p.detail(c),
		ImportID:            c.ImportID,
		CreateBeforeDestroy: c.Late && c.Action == report.Replace,
		Reverts:             c.Reverts,
		Uncertain:           c.Uncertain,
		LiftsPreventDestroy: c.LiftsPreventDestroy,
		Cause:               p.Chain(c.Addr),
		Dependents:          dependents,
		LeavesBehind:        string(c.LeavesBehind),
		Unreceived:          c.Unreceived,
	}
	if c.Moves() {
		entry.From = string(c.From)
	}
	if len(c.SharesWith) > 0 {
		entry.SharesWith = shownAddrs(c.SharesWith)
	}
	if len(c.Endangers) > 0 {
		entry.Endangers = shownAddrs(c.Endangers)
	}
	if n := len(entry.Cause); n > maxLinks {
		entry.Cause = slices.Concat(entry.Cause[:maxLinks-1], entry.Cause[n-1:])
	}
	entries := []report.Change{entry}
	for _, old := range c.Deposed {
		why := []report.Reason{{Kind: report.IsOldObject}}
		entries = append(entries, report.Change{
			Addr:            entry.Addr,
			Mode:            c.Mode,
			Type:            c.Type,
			Provider:        c.Provider,
			Action:          report.Delete,
			Deposed:         old.Key,
			Detail:          report.Detail{Language: p.Language},
			Reasons:         report.Sentences(why),
			Why:             why,
			RequiresReplace: []string{},
			Before:          projection.Attributes(old.Before),
			Changed:         Differing(old.Before, cty.NilVal),
		})
	}
	return entries
}

// Differing names the attributes that are not the same in two objects, either of which may be absent.
func Differing(before, after cty.Value) []string {
	old := attributesOf(before)
	now := attributesOf(after)
	names := []string{}
	for name, v := range old {
		if other, ok := now[name]; !ok || !v.RawEquals(other) {
			names = append(names, name)
		}
	}
	for name := range now {
		if _, ok := old[name]; !ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// attributesOf returns an object's attributes that are not null, unmarked.
func attributesOf(object cty.Value) map[string]cty.Value {
	if object == cty.NilVal || object.IsNull() {
		return nil
	}
	object = values.Plain(object)
	out := map[string]cty.Value{}
	for name := range object.Type().AttributeTypes() {
		if v := object.GetAttr(name); !v.IsNull() {
			out[name] = v
		}
	}
	return out
}
