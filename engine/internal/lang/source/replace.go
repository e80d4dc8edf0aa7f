package source

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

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
	for at := first; len(lines) < mostListed; {
		lines = append(lines, strconv.Itoa(lineAt(text, at)))
		further := strings.Index(text[at+1:], old) // The next one may overlap this one.
		if further < 0 {
			break
		}
		at += 1 + further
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
