package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine"
)

// Review writes a plan for the person who must judge it: what it destroys and why it needs
// approval, then each change with its cause, then what the changes reach.
// Unless full is set, changes that are alike are folded and long values are cut; each cut is marked.
func (s Style) Review(doc *engine.Document, full bool) string {
	r := &review{page: s.page(), doc: doc, full: full}
	r.changedTags(doc)
	r.linef(bold, "%s %s: %s", planName(doc), statusWords(doc.Status), Counts(doc.Summary))
	for _, fact := range r.facts() {
		r.linef(plain, "%-8s%s", fact.name+":", fact.value)
	}
	for _, part := range r.findings() {
		r.section(part.color, part.title+":", part.lines())
	}
	r.details()
	r.section(bold, blastTitle(doc), blastTree(doc.Changes, full))
	r.gap()
	r.linef(bold, "Plan: %s.", Counts(doc.Summary))
	if r.shortened {
		r.linef(plain, "For what is folded or cut: %s show %s [ADDR | --full]", s.Program, doc.PlanID)
	}
	return r.String()
}

type review struct {
	*page
	doc  *engine.Document
	full bool
	// shortened is set once something that the plan does has been left out.
	shortened bool
	// listing is set once a change has been written; the first follows its title directly.
	listing bool
}

func blastTitle(doc *engine.Document) string {
	return "Blast radius: " + Count(doc.Summary.BlastRadius, "resource")
}

func planName(doc *engine.Document) string {
	return pick(doc.PlanID == "", "The plan", doc.PlanID)
}

func statusWords(status engine.Status) string {
	switch status {
	case engine.StatusNeedsApproval:
		return "needs approval"
	case engine.StatusPartial:
		return "is partly applied"
	case engine.StatusFailed:
		return "failed"
	case engine.StatusApplied, engine.StatusRejected, engine.StatusInterrupted:
		return "was " + string(status)
	default:
		return "is " + string(status)
	}
}

type fact struct{ name, value string }

// facts says who made the plan, and what it was asked to cover.
func (r *review) facts() []fact {
	doc := r.doc
	var tags []string
	for _, name := range sortedKeys(doc.Tags) {
		tags = append(tags, name+"="+doc.Tags[name])
	}
	facts := []fact{
		{"By", fmt.Sprintf("%s, %s ago", doc.Actor, r.age(doc.CreatedAt))},
		{"Reason", r.clip(doc.Reason, 4*lineWidth)},
		{"Only", some(doc.Only, 2*few)},
		{"Tags", r.clip(strings.Join(tags, ", "), 4*lineWidth)},
		{"Digest", doc.Digest},
	}
	return slices.DeleteFunc(facts, func(f fact) bool { return f.value == "" })
}

func (r *review) clip(text string, limit int) string {
	if r.full {
		return text
	}
	clipped := clip(text, limit)
	r.shortened = r.shortened || clipped != text
	return clipped
}

// finding is a titled list at the head of a review.
type finding struct {
	color color
	title string
	// A finding lists either remarks or changes, which have glyphs in place of bullets.
	remarks []string
	changes []row
}

// lines returns the list as a terminal shows it.
func (f finding) lines() []string {
	lines := bullets(f.remarks)
	for _, change := range f.changes {
		lines = append(lines, fmt.Sprintf("%3s %s", change.glyph, change.text))
	}
	return lines
}

func (r *review) findings() []finding {
	doc := r.doc
	var care []engine.Ground
	for _, c := range doc.Changes {
		for _, caution := range cautions(c) {
			care = append(care, engine.Ground{Subject: c.Addr, Remark: caution})
		}
	}
	findings := []finding{
		{color: alarm, title: "Destroys " + Count(doc.Summary.Destroy, "object"), changes: r.listed(destroys)},
		{color: alarm, title: "Forgets " + Count(doc.Summary.Forget, "record"), changes: r.listed(forgets)},
		{color: yellow, title: verdictTitle(doc), remarks: r.verdictReasons()},
		{color: alarm, title: "Take care", remarks: r.folded(care)},
		{color: alarm, title: "Stale because", remarks: r.sentences(doc.StaleReasons)},
		{color: bold, title: "Rulings", remarks: rulings(doc)},
		{color: yellow, title: "Warnings", remarks: r.sentences(otherWarnings(doc))},
		{color: cyan, title: "Hints", remarks: r.sentences(doc.Hints)},
	}
	return slices.DeleteFunc(findings, func(f finding) bool { return len(f.remarks)+len(f.changes) == 0 })
}

func verdictTitle(doc *engine.Document) string {
	switch verdict := doc.Verdict; {
	case verdict.Decision == engine.DecisionDeny:
		return "Denied because"
	case verdict.Decision == engine.DecisionAllow:
		return "Allowed because"
	case verdict.MinApprovals > 1:
		return fmt.Sprintf("Needs approval by %d people because", verdict.MinApprovals)
	default:
		return "Needs approval because"
	}
}

// folded words a list, and shortens it unless the review is full.
func (r *review) folded(list []engine.Ground) []string {
	grounds := engine.Grounds{Listed: list}
	if !r.full {
		grounds = fold(grounds)
	}
	r.shortened = r.shortened || grounds.Omitted > 0
	return grounds.Lines()
}

// sentences shortens a list, unless the review is full.
func (r *review) sentences(lines []string) []string {
	if r.full {
		return lines
	}
	r.shortened = r.shortened || len(lines) > longestPlainList
	return cutList(lines)
}

func (r *review) verdictReasons() []string {
	if r.full {
		return r.doc.Verdict.Reasons
	}
	lines, shortened := verdictReasons(r.doc.Verdict)
	r.shortened = r.shortened || shortened
	return lines
}

func rulings(doc *engine.Document) (lines []string) {
	for _, a := range doc.Approvals {
		line := fmt.Sprintf("approved by %s at %s (%s)", a.Actor, Time(a.At), pick(a.Signed, "signed", "unsigned"))
		lines = append(lines, line+pick(a.Invalid == "", "", "; does not count: "+a.Invalid))
	}
	if no := doc.Rejection; no != nil {
		lines = append(lines, fmt.Sprintf("rejected by %s at %s: %s", no.Actor, Time(no.At), no.Reason))
	}
	return lines
}

func forgets(c engine.Change) bool { return c.Action == engine.ActionForget }

// listed names the chosen changes with their fates. The rarest kinds come first, so that they stand out.
func (r *review) listed(chosen func(engine.Change) bool) (rows []row) {
	doomed := slices.DeleteFunc(slices.Clone(r.doc.Changes), func(c engine.Change) bool { return !chosen(c) })
	groups := groupBy(doomed, func(c engine.Change) string { return c.Type + fate(c) })
	slices.SortStableFunc(groups, func(a, b []engine.Change) int { return len(a) - len(b) })
	for _, group := range groups {
		first := group[0]
		if !r.full && len(doomed) > unfolded && len(group) > few {
			title := fmt.Sprintf("%d × %s, %s:", len(group), first.Type, fate(first))
			rows = append(rows, row{glyph: glyphOf(first), text: title}, row{text: some(addresses(group), few)})
			continue
		}
		for _, c := range group {
			rows = append(rows, row{glyph: glyphOf(c), text: fmt.Sprintf("%s (%s), %s", c.Addr, c.Type, fate(c))})
		}
	}
	return rows
}

func fate(c engine.Change) string {
	switch {
	case c.Action == engine.ActionDelete:
		return "deleted"
	case c.Action == engine.ActionForget:
		return "left unmanaged"
	case len(c.RequiresReplace) == 0:
		return "replaced"
	default:
		return "replaced for " + some(c.RequiresReplace, few)
	}
}

func addresses(changes []engine.Change) []string {
	addrs := make([]string, len(changes))
	for i, c := range changes {
		addrs[i] = c.Addr
	}
	return addrs
}

// Changes writes only a plan's changes, each whole and with its cause.
func (s Style) Changes(doc *engine.Document) string {
	r := &review{page: s.page(), doc: doc, full: true}
	r.details()
	return r.String()
}

// Next tells the reader of a review what they can do with the plan.
func (s Style) Next(doc *engine.Document) string {
	p := s.page()
	switch doc.Status {
	case engine.StatusNeedsApproval:
		p.linef(plain, "To approve: %s approve %s", s.Program, doc.PlanID)
		p.linef(plain, "To reject:  %s reject %s --reason TEXT", s.Program, doc.PlanID)
	case engine.StatusReady, engine.StatusPartial:
		p.linef(plain, "To apply: %s apply %s", s.Program, doc.PlanID)
	default:
	}
	return p.String()
}
