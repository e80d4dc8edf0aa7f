package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/review"
)

// Plan writes every change of a plan in dependency order, and then its summary.
func (s Style) Plan(doc *engine.Document) string {
	p := s.page()
	p.changedTags(doc)
	resources, outputs := splitOutputs(doc.Changes)
	if len(resources) > 0 {
		p.linef(plain, "%s will perform the following actions:", s.Program)
	}
	for _, c := range resources {
		change := review.Describe(c, review.Listing)
		p.gap()
		p.linef(bold, "  # %s", change.Header)
		p.cautions(change)
		if c.Action == engine.ActionRecord {
			p.explain(c)
		}
		p.block(change)
	}
	var described []*review.Change
	for _, c := range outputs {
		described = append(described, review.Describe(c, review.Listing))
	}
	p.outputChanges(described)
	p.sources(review.Sources(unseenEdits(doc)))
	p.gap()
	p.summary(doc)
	return p.String()
}

// unseenEdits returns how the source differs for the changes in which an unknown or secret value hides an edit.
func unseenEdits(doc *engine.Document) []engine.SourceChange {
	hiding := map[string]bool{}
	for _, c := range doc.Changes {
		hiding[c.Addr] = hiding[c.Addr] || c.Detail.Edited()
	}
	return slices.DeleteFunc(slices.Clone(doc.Sources), func(source engine.SourceChange) bool {
		return !slices.ContainsFunc(source.Nodes, func(addr string) bool { return hiding[addr] })
	})
}

func (p *page) outputChanges(outputs []*review.Change) {
	if len(outputs) == 0 {
		return
	}
	p.gap()
	p.linef(bold, "Changes to outputs:")
	for _, c := range outputs {
		p.rows(c.Rows)
	}
}

func (p *page) summary(doc *engine.Document) {
	p.warnings(otherWarnings(doc))
	if len(doc.AddedDependencies) > 0 {
		p.linef(plain, "Also planned, because the part asked for needs them: %s.", some(doc.AddedDependencies, 10))
	}
	if len(doc.Changes) == 0 && len(doc.Files) == 0 {
		p.linef(green, "%s", p.noChanges(doc))
	} else {
		p.linef(bold, "Plan: %s.", Counts(doc.Summary))
	}
	for _, hint := range doc.Hints {
		p.linef(cyan, "Hint: %s", hint)
	}
	p.linef(plain, "Graph: %s.", graphLine(stats(doc)))
}

func (p *page) warnings(warnings []string) {
	for _, warning := range warnings {
		p.linef(yellow, "Warning: %s", warning)
	}
}

func (s Style) noChanges(doc *engine.Document) string {
	if doc.Destroy {
		return "No changes. There is nothing to destroy."
	}
	line := "No changes. The specification matches the state."
	if n := stats(doc).NotRead; n > 0 {
		line += fmt.Sprintf(" %s %s not read; run %s drift to compare %s with the infrastructure.",
			Count(n, "record"), pick(n == 1, "was", "were"), s.Program, pick(n == 1, "it", "them"))
	}
	return line
}

// Counts writes how many objects a plan adds, changes and destroys, and what else it does to records.
func Counts(s engine.Summary) string {
	counts := fmt.Sprintf("%d to add, %d to change, %d to destroy", s.Add, s.Change, s.Destroy)
	return counts + recordCounts(s)
}

// recordCounts continues a list of counts with a plan's imports, moves and forgotten records.
func recordCounts(s engine.Summary) string {
	return andCount(s.Import, "to import") + andCount(s.Move, "to move") + andCount(s.Forget, "to forget")
}

// andCount continues a list of counts, unless the count is zero.
func andCount(n int, what string) string { return pick(n == 0, "", fmt.Sprintf(", %d %s", n, what)) }

// stats leaves out what was not read when the plan was asked to read nothing.
func stats(doc *engine.Document) engine.Stats {
	counted := doc.Stats
	if doc.Refresh == "false" {
		counted.WithinAge = 0
		counted.NotRead = 0
	}
	return counted
}

func graphLine(s engine.Stats) string {
	parts := []string{fmt.Sprintf("planned %d of %d", s.Reached, s.Total)}
	for _, part := range []struct {
		n    int
		what string
	}{
		{s.Skipped, "unchanged and skipped"},
		{s.Removed, "removed from the specification"},
		{s.Refreshed, "refreshed"},
		{s.Drifted, "drifted"},
		{s.WithinAge, "within refresh age"},
		{s.NotRead, "not read"},
		{s.EphemeralOpened, "ephemeral opened"},
		{s.FunctionsCalled, "functions called"},
		{s.Imported, "imported"},
		{s.Moved, "moved"},
	} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprint(part.n, " ", part.what))
		}
	}
	return strings.Join(parts, ", ")
}

// Satisfied names the policies that a plan passed.
func (s Style) Satisfied(policies []engine.PolicyDigest) string {
	p := s.page()
	for _, policy := range policies {
		p.linef(plain, "Policy %s (%s) is satisfied.", policy.Name, policy.Digest)
	}
	return p.String()
}

// Verdict says what the gate asks of a plan that it did not deny.
func (s Style) Verdict(doc *engine.Document) string {
	if doc.Verdict.Decision != engine.DecisionNeedsApproval {
		return s.Satisfied(doc.Verdict.Policies)
	}
	p := s.page()
	reasons, _ := verdictReasons(doc.Verdict)
	p.section(yellow, verdictTitle(doc)+":", bullets(reasons))
	who := "another person runs"
	if people := doc.Verdict.MinApprovals; people > 1 {
		who = fmt.Sprintf("%d other people each run", people)
	}
	p.linef(plain, "To approve it, %s: %s approve %s", who, s.Program, doc.PlanID)
	if doc.ReviewURL != "" {
		p.linef(plain, "In a browser: %s", doc.ReviewURL)
	}
	return "\n" + p.String()
}

// Saved tells how to apply a plan that was written to a file.
func (s Style) Saved(file string) string {
	p := s.page()
	p.linef(plain, "Saved the plan to %s. To apply exactly these actions, run:", file)
	p.linef(plain, "  %s", engine.ApplyCommand(s.Program, file, s.Policies))
	return "\n" + p.String()
}

// PlanFile writes a saved plan under its label.
func (s Style) PlanFile(doc *engine.Document) string {
	p := s.page()
	p.linef(plain, `Saved plan created %s by "%s" (actor %s)`, Time(doc.CreatedAt), doc.Command, doc.Actor)
	p.gap()
	return p.String() + s.Plan(doc)
}
