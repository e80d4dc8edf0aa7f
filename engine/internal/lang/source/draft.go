package source

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang/source/merge"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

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
