package render

import (
	"fmt"
	"regexp"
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
	var out strings.Builder
	fmt.Fprintf(&out, "### %s %s\n\n**Plan: %s.**\n\n", markdownText(planName(doc)), markdownText(statusWords(doc.Status)), Counts(doc.Summary))
	for _, fact := range r.facts() {
		fmt.Fprintf(&out, "- %s: %s\n", fact.name, markdownCode(fact.value))
	}
	for _, part := range r.findings() {
		fmt.Fprintf(&out, "\n#### %s\n\n", part.title)
		for _, line := range part.lines {
			fmt.Fprintf(&out, "- %s\n", markdownCode(strings.TrimPrefix(strings.TrimSpace(line), "- ")))
		}
	}
	r.details()
	details := r.String()
	if !full && len(details) > mostMarkdown {
		details, r.shortened = details[:strings.LastIndexByte(details[:mostMarkdown], '\n')+1]+"... (cut)\n", true
	}
	collapsed(&out, "Changes", "diff", indentedGlyph.ReplaceAllString(details, "$2$1"))
	collapsed(&out, "Blast radius: "+Count(doc.Summary.BlastRadius, "resource"), "text", Lines(blastTree(doc.Changes, full)))
	if r.shortened {
		out.WriteString("\nSome of the plan is folded or cut above; `--full` shows all of it.\n")
	}
	return out.String()
}

// indentedGlyph finds the glyphs that a diff block colours only in the first column.
var indentedGlyph = regexp.MustCompile(`(?m)^(  )([-+])`)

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
	fmt.Fprintf(out, "\n<details><summary>%s</summary>\n\n%s%s\n%s\n%s\n\n</details>\n", summary, fence, language, strings.TrimSuffix(body, "\n"), fence)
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
	var out strings.Builder
	for _, r := range Escape(content) {
		if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(` ,;"'=()+-/?%`, r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "&#%d;", r)
		}
	}
	return out.String()
}
