package source

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang/source/merge"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// style is how an editor saved a file. Texts are compared without it, and an edited file keeps it.
type style struct{ hasMark, hasCRLF bool }

const byteOrderMark = "\ufeff"

func styleOf(data []byte) style {
	lineEnds := bytes.Count(data, []byte("\n"))
	return style{
		hasMark: bytes.HasPrefix(data, []byte(byteOrderMark)),
		hasCRLF: lineEnds > 0 && bytes.Count(data, []byte("\r\n")) == lineEnds,
	}
}

func (s style) remove(text string) string {
	text = strings.TrimPrefix(text, byteOrderMark)
	if s.hasCRLF {
		return strings.ReplaceAll(text, "\r\n", "\n")
	}
	return text
}

func (s style) restore(text string) string {
	if s.hasCRLF {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if s.hasMark {
		return byteOrderMark + text
	}
	return text
}

// plain returns a text without its own style.
func plain(text string) string { return styleOf([]byte(text)).remove(text) }

// text returns the entry's content without its style.
func (e *Entry) text() string { return e.style.remove(string(e.Data)) }

// drafted returns the text that a draft gives a file, which is old now. Either is nil for no file.
func (t *Tree) drafted(rel string, draft snapshot.Draft, old *Entry) (text *string, merged bool, err error) {
	switch {
	case draft.OnlyNew && old != nil:
		return nil, false, fault.New(fault.Forbidden, "Put the text into a new file, or ask a human to edit this one.",
			"%s cannot be changed: the specification neither embeds nor reads it, or it may hold a secret", rel)
	case len(draft.Replacements) > 0:
		text, err = replaced(rel, old, draft.Replacements)
		return text, false, err
	case draft.Base == nil || draft.Base.Hash == hashOf(old) || isAlready(old, draft.Text):
		return draft.Text, false, nil
	}
	text, err = t.merged(rel, draft, old)
	return text, true, err
}

func hashOf(e *Entry) string {
	if e == nil {
		return ""
	}
	return e.Hash
}

func isAlready(old *Entry, text *string) bool {
	if old == nil || text == nil {
		return old == nil && text == nil
	}
	return old.Err == nil && old.text() == plain(*text)
}

// merged joins a draft with what others have made of its base.
func (t *Tree) merged(rel string, draft snapshot.Draft, old *Entry) (*string, error) {
	switch {
	case old == nil:
		return nil, conflictError(rel, rel+" has been removed")
	case draft.Base.Hash == "":
		return nil, conflictError(rel, "someone else has created "+rel)
	case draft.Text == nil:
		return nil, conflictError(rel, "removing "+rel+" would erase that change")
	case draft.Base.Text == nil || old.Err != nil:
		return nil, conflictError(rel)
	}
	// A draft for a file with CRLF may have it on only some lines, and those must not get a second CR.
	mine := old.style.remove(plain(*draft.Text))
	text, conflicts := merge.Texts(old.style.remove(plain(*draft.Base.Text)), old.text(), mine)
	if conflicts == nil {
		return new(old.style.restore(text)), nil
	}
	const mostShown = 5
	var places []string
	for _, c := range conflicts[:min(len(conflicts), mostShown)] {
		place := fmt.Sprintf("conflict at %s:%d", rel, c.Line)
		if t.layout.IsSource(rel) { // A file of data may have come to hold a secret.
			place += fmt.Sprintf(": it was %s, is now %s, and the proposal has %s",
				excerpt(c.Base), excerpt(c.Theirs), excerpt(c.Mine))
		}
		places = append(places, place)
	}
	return nil, conflictError(rel, places...)
}

// conflictError is stale_plan, whose reasons say where a draft and the file have parted.
func conflictError(rel string, places ...string) error {
	reasons := append([]string{rel + " changed after the plan proposed new text for it"}, places...)
	lead := rel + " has changed since the version that the proposed text was made from"
	return fault.New(fault.StalePlan, "Call source to see it as it is now, and send your change as edits.",
		"%s", strings.Join(append([]string{lead}, places...), "\n  - ")).With(fault.Details{Reasons: reasons})
}

// excerpt quotes the beginning of a text.
func excerpt(text string) string {
	const longest = 300
	text = strings.TrimSpace(text)
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return strconv.Quote(text)
}

// located is a replacement at its offset.
type located struct {
	snapshot.Replacement
	at int
}

// replaced finds each old text in the file as it is, and only then replaces them all.
func replaced(rel string, old *Entry, replacements []snapshot.Replacement) (*string, error) {
	if old == nil {
		return nil, fault.New(fault.NotFound, "Call source for the list of files. A new file goes into files.",
			"edits: there is no file %s", rel)
	}
	if old.Err != nil {
		return nil, old.Err
	}
	text := old.text()
	var all []located
	for _, r := range replacements {
		if old.style.hasCRLF || !strings.Contains(text, "\r") {
			r.Old = strings.ReplaceAll(r.Old, "\r\n", "\n")
			r.New = strings.ReplaceAll(r.New, "\r\n", "\n")
		}
		at, err := onlyPlace(rel, text, r.Old)
		if err != nil {
			return nil, err
		}
		all = append(all, located{r, at})
	}
	slices.SortFunc(all, func(a, b located) int { return a.at - b.at })
	var out strings.Builder
	done := 0
	for _, r := range all {
		if r.at < done {
			return nil, fault.New(fault.InvalidArgument, "Join them into one edit.",
				"edits: two edits overlap at %s:%d", rel, lineAt(text, r.at))
		}
		out.WriteString(text[done:r.at] + r.New)
		done = r.at + len(r.Old)
	}
	return new(old.style.restore(out.String() + text[done:])), nil
}

func lineAt(text string, offset int) int { return strings.Count(text[:offset], "\n") + 1 }

// onlyPlace returns the offset of a text that occurs once.
func onlyPlace(rel, text, old string) (int, error) {
	const mostListed = 5
	if old == "" {
		return 0, fault.New(fault.InvalidArgument,
			"To add text, give the line before it as old, and that line and the text as new.",
			"edits: old is empty for %s", rel)
	}
	first := strings.Index(text, old)
	if first < 0 {
		return 0, notFound(rel, text, old)
	}
	var lines []string
	for at, next := -1, first; next >= 0 && len(lines) < mostListed; next = strings.Index(text[at+1:], old) {
		at += 1 + next
		lines = append(lines, strconv.Itoa(lineAt(text, at)))
	}
	if len(lines) == 1 {
		return first, nil
	}
	return 0, fault.New(fault.InvalidArgument,
		"Make old longer, for example from the declaration's name on. source with addr gives that text.",
		"edits: %s occurs %d times in %s, first on lines %s",
		excerpt(old), max(len(lines), strings.Count(text, old)), rel, strings.Join(lines, ", "))
}

// notFound gives the file's own spelling, if the old text differs from that only in its white space.
func notFound(rel, text, old string) error {
	if span := looseMatch(text, old); span != nil {
		return fault.New(fault.InvalidArgument, "Send old with the file's own tabs and spaces.",
			"edits: old does not occur in %s, but line %d has %q", rel, lineAt(text, span[0]), text[span[0]:span[1]])
	}
	return fault.New(fault.InvalidArgument,
		"Call source with addr or search for the text as it is now: someone may have changed it. "+
			"Each old is looked for in the file as it is, before any of the edits.",
		"edits: %s does not occur in %s", excerpt(old), rel)
}

// looseMatch returns where a text has the words of old with any white space between them, or nil.
func looseMatch(text, old string) []int {
	const longest = 2000
	words := strings.Fields(old)
	if len(words) == 0 || len(old) > longest {
		return nil
	}
	for i, word := range words {
		words[i] = regexp.QuoteMeta(word)
	}
	loosely, err := regexp.Compile(strings.Join(words, `\s+`))
	if err != nil {
		return nil
	}
	return loosely.FindStringIndex(text)
}
