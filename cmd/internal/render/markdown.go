package render

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/review"
)

// mostMarkdown is how long a review may be. With its diagram it then fits the 65,536 characters of a comment.
const mostMarkdown = 45_000

// Markdown writes the review of a plan for a pull request.
func (s Style) Markdown(doc *engine.Document, full bool) string {
	s.Color = false
	r := s.reviewPage(doc, full)
	r.glyphsFirst = true
	var out strings.Builder
	if warning := tagsWarning(doc); warning != "" {
		fmt.Fprintf(&out, "**Warning:** %s\n\n", markdownCode(warning))
	}
	fmt.Fprintf(&out, "### %s %s\n\n", markdownText(planName(doc)), markdownText(statusWords(doc.Status)))
	fmt.Fprintf(&out, "**Plan: %s.**\n\n", Counts(doc.Summary))
	for _, fact := range r.facts() {
		fmt.Fprintf(&out, "- %s: %s\n", fact.name, markdownCode(fact.value))
	}
	if doc.ReviewURL != "" {
		fmt.Fprintf(&out, "- Page: <%s>\n", doc.ReviewURL)
	}
	for _, part := range r.findings() {
		fmt.Fprintf(&out, "\n#### %s\n\n", part.title)
		for _, item := range markdownItems(part) {
			fmt.Fprintf(&out, "- %s\n", markdownCode(strings.TrimSpace(item)))
		}
	}
	var end strings.Builder
	collapsed(&end, blastTitle(doc), "text", Lines(blastTree(doc.Changes, full)))
	r.details()
	details := r.String()
	if room := mostMarkdown - out.Len() - end.Len(); !full && len(details) > room {
		details = r.abridged(max(room, mostMarkdown/2))
		fmt.Fprintf(&out, "\n**This review is incomplete: it is too long for a comment.** "+
			"Before you approve, read all of it: %s\n", markdownCode(s.Program+" show "+cmp.Or(doc.PlanID, "FILE")))
	}
	collapsed(&out, "Changes", "diff", details)
	out.WriteString(end.String())
	if r.shortened {
		out.WriteString("\nSome of the plan is folded or cut above; `--full` shows all of it.\n")
	}
	return out.String()
}

// abridged returns the details of a review that is longer than room. The changes come first, and its
// parts share the room evenly, so that one long value cannot push the others out.
func (r *reviewPage) abridged(room int) string {
	part := func(write func()) string {
		r.text.Reset()
		write()
		return r.String()
	}
	var parts []string
	for _, group := range r.model.Groups {
		parts = append(parts, part(func() { r.group(group) }))
	}
	parts = append(parts, part(func() { r.outputChanges(r.model.Outputs) }), part(r.edits))
	parts = append(parts, part(func() { r.sources(r.model.Sources) }))
	parts = slices.DeleteFunc(parts, func(text string) bool { return text == "" })

	const leastShare = 1000
	share := room
	for share > leastShare && lengthWithin(parts, share) > room {
		share = share * 9 / 10
	}
	var out strings.Builder
	for i, text := range parts {
		if out.Len() >= room {
			fmt.Fprintf(&out, "... (%s not shown)\n", Count(len(parts)-i, "more part"))
			break
		}
		if len(text) > share {
			end := strings.LastIndexByte(text[:share], '\n') + 1
			text = text[:end] + "... (" + Count(strings.Count(text[end:], "\n"), "line") + " not shown)\n"
		}
		out.WriteString(text + "\n")
	}
	return out.String()
}

func lengthWithin(parts []string, share int) (length int) {
	for _, part := range parts {
		length += min(len(part), share)
	}
	return length
}

// markdownItems returns the items of a finding. A deletion goes without its glyph, which the bullet would double.
func markdownItems(f finding) []string {
	items := slices.Clone(f.remarks)
	for _, change := range f.changes {
		if change.glyph == review.Removed {
			items = append(items, change.text)
		} else {
			items = append(items, string(change.glyph)+" "+change.text)
		}
	}
	return items
}

// collapsed writes text in a code block whose fence is longer than any that the text holds.
func collapsed(out *strings.Builder, summary, language, body string) {
	if body == "" {
		return
	}
	fence := "```"
	for _, run := range backticks.FindAllString(body, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	fmt.Fprintf(out, "\n<details><summary>%s</summary>\n\n", summary)
	fmt.Fprintf(out, "%s%s\n%s\n%s\n", fence, language, strings.TrimSuffix(body, "\n"), fence)
	out.WriteString("\n</details>\n")
}

var (
	backticks = regexp.MustCompile("`+")
	harmless  = regexp.MustCompile(`^[\w .,:;/"'=()+-]+$`)
)

// markdownCode writes text as code, where neither markup nor a mention takes effect.
func markdownCode(content string) string {
	if harmless.MatchString(content) {
		return "`" + content + "`"
	}
	return "<code>" + markdownText(content) + "</code>"
}

// markdownText writes every mark that could begin markup or a link as a character reference.
func markdownText(content string) string {
	const safeMarks = ` ,;"'=()+-/?%`
	var out strings.Builder
	for _, r := range Escape(content) {
		if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(safeMarks, r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "&#%d;", r)
		}
	}
	return out.String()
}
