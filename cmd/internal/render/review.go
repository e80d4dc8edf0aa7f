package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/review"
)

// Review writes a plan for the person who must judge it: what it destroys and why it needs
// approval, then each change with its cause, then what the changes reach.
// Unless full is set, what is the same is folded, within a value and among changes.
func (s Style) Review(doc *engine.Document, full bool) string {
	r := s.reviewPage(doc, full)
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

// reviewPage is a review that is being written.
type reviewPage struct {
	*page
	model *review.Review
	doc   *engine.Document
	full  bool
	// shortened is set once something that the plan does has been left out.
	shortened bool
}

func (s Style) reviewPage(doc *engine.Document, full bool) *reviewPage {
	return &reviewPage{page: s.page(), model: review.Of(doc, full), doc: doc, full: full}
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
	case engine.StatusApplied, engine.StatusRejected, engine.StatusWithdrawn, engine.StatusInterrupted:
		return "was " + string(status)
	default:
		return "is " + string(status)
	}
}

type fact struct{ name, value string }

// facts says who made the plan, and what it was asked to cover.
func (r *reviewPage) facts() []fact {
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

func (r *reviewPage) clip(text string, limit int) string {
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
	changes []loss
}

// loss is one line about what a plan destroys or forgets.
type loss struct {
	glyph review.Glyph
	text  string
}

// lines returns the list as a terminal shows it.
func (f finding) lines() []string {
	lines := bullets(f.remarks)
	for _, change := range f.changes {
		lines = append(lines, fmt.Sprintf("%3s %s", change.glyph, change.text))
	}
	return lines
}

func (r *reviewPage) findings() []finding {
	doc := r.doc
	var care []engine.Ground
	for _, c := range doc.Changes {
		for _, caution := range review.Cautions(c) {
			care = append(care, engine.Ground{Subject: c.Addr, Remark: caution})
		}
	}
	findings := []finding{
		{color: alarm, title: "Destroys " + Count(doc.Summary.Destroy, "object"), changes: r.listed(r.model.Destroyed)},
		{color: alarm, title: "Forgets " + Count(doc.Summary.Forget, "record"), changes: r.listed(r.model.Forgotten)},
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
func (r *reviewPage) folded(list []engine.Ground) []string {
	grounds := engine.Grounds{Listed: list}
	if !r.full {
		grounds = fold(grounds)
	}
	r.shortened = r.shortened || grounds.Omitted > 0
	return grounds.Lines()
}

// sentences shortens a list, unless the review is full.
func (r *reviewPage) sentences(lines []string) []string {
	if r.full {
		return lines
	}
	r.shortened = r.shortened || len(lines) > longestPlainList
	return cutList(lines)
}

func (r *reviewPage) verdictReasons() []string {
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
	if missing := doc.MissingApprovals(); doc.Status == engine.StatusNeedsApproval && len(lines) > 0 {
		lines = append(lines, fmt.Sprintf("%d more %s must approve", missing, pick(missing == 1, "person", "people")))
	}
	if no := doc.Rejection; no != nil {
		lines = append(lines, fmt.Sprintf("rejected by %s at %s: %s", no.Actor, Time(no.At), no.Reason))
	}
	return lines
}

// listed names objects with their fates. Many of one kind are counted; the changes name them all.
func (r *reviewPage) listed(losses []review.Loss) (lines []loss) {
	total := 0
	for _, l := range losses {
		total += len(l.Addrs)
	}
	for _, l := range losses {
		if !r.full && total > review.Unfolded && len(l.Addrs) > few {
			title := fmt.Sprintf("%d × %s, %s:", len(l.Addrs), l.Type, l.Fate)
			lines = append(lines, loss{l.Glyph, title}, loss{text: some(l.Addrs, few)})
			continue
		}
		for _, addr := range l.Addrs {
			lines = append(lines, loss{l.Glyph, fmt.Sprintf("%s (%s), %s", addr, l.Type, l.Fate)})
		}
	}
	return lines
}

// Changes writes only a plan's changes, each whole and with its cause.
func (s Style) Changes(doc *engine.Document) string {
	r := s.reviewPage(doc, true)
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
		if doc.ReviewURL != "" {
			p.linef(plain, "In a browser: %s", doc.ReviewURL)
		}
	case engine.StatusReady, engine.StatusPartial:
		p.linef(plain, "To apply: %s apply %s", s.Program, doc.PlanID)
	default:
	}
	return p.String()
}
