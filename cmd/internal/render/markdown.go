package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/plangate/plangate/engine"
)

// mostMarkdown keeps the details within the 65,536 characters of a pull request's comment.
const mostMarkdown = 40_000

// Markdown writes the review of a plan for a pull request.
func (s Style) Markdown(doc *engine.Document, full bool) string {
	s.Color = false
	r := &review{page: s.page(), doc: doc, full: full}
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
	for _, part := range r.findings() {
		fmt.Fprintf(&out, "\n#### %s\n\n", part.title)
		for _, item := range markdownItems(part) {
			fmt.Fprintf(&out, "- %s\n", markdownCode(strings.TrimSpace(item)))
		}
	}
	r.details()
	details := r.String()
	if !full && len(details) > mostMarkdown {
		lastBreak := strings.LastIndexByte(details[:mostMarkdown], '\n')
		details = details[:lastBreak+1] + "... (cut)\n"
		r.shortened = true
	}
	collapsed(&out, "Changes", "diff", details)
	collapsed(&out, blastTitle(doc), "text", Lines(blastTree(doc.Changes, full)))
	if r.shortened {
		out.WriteString("\nSome of the plan is folded or cut above; `--full` shows all of it.\n")
	}
	return out.String()
}

// markdownItems returns the items of a finding. A deletion goes without its glyph, which the bullet would double.
func markdownItems(f finding) []string {
	items := slices.Clone(f.remarks)
	for _, change := range f.changes {
		if change.glyph == removed {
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
