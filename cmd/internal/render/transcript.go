package render

import (
	"fmt"
	"strings"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/review"
	"github.com/plangate/plangate/transcripts"
)

const noEntries = "No entries.\n"

// TranscriptList lists entries, one a line.
func TranscriptList(entries []transcripts.Entry) string {
	if len(entries) == 0 {
		return noEntries
	}
	rows := [][]string{{"ENTRY", "TIME", "ACTOR", "ACT", "OUTCOME", "ABOUT"}}
	for _, e := range entries {
		rows = append(rows, []string{
			fmt.Sprint(e.Seq), Time(e.Time), clip(e.Actor, lineWidth), clip(e.Act, lineWidth), e.Outcome, about(e),
		})
	}
	return Table(rows)
}

func about(e transcripts.Entry) string { return strings.TrimSpace(e.PlanID + " " + e.Txn) }

// Transcript writes entries with their arguments and messages.
func (s Style) Transcript(entries []transcripts.Entry) string {
	if len(entries) == 0 {
		return noEntries
	}
	p := s.page()
	for _, e := range entries {
		subject := pick(about(e) == "", "", "  ["+about(e)+"]")
		p.linef(bold, "%d  %s  %s  %s: %s%s", e.Seq, Time(e.Time), e.Actor, e.Act, e.Outcome, subject)
		if arguments := review.Spell(e.Arguments); strings.HasPrefix(arguments, "{") && arguments != "{}" {
			p.linef(plain, "    with %s", arguments)
		}
		for line := range strings.Lines(e.Message) {
			p.linef(plain, "    %s", strings.TrimSuffix(line, "\n"))
		}
	}
	return p.String()
}

// Verified reports a chain that holds, and the calls that are known to be missing from it.
func Verified(head transcripts.Head, gaps []engine.TranscriptGap) string {
	if len(gaps) == 0 {
		return fmt.Sprintf("The transcript is intact up to entry %d. Head: %s\n", head.Seq, head)
	}
	var text strings.Builder
	for _, gap := range gaps {
		where := pick(gap.Entry == 0, "not recorded yet", fmt.Sprintf("entry %d", gap.Entry))
		fmt.Fprintf(&text, "Gap (%s): %s.\n", where, gap.Gap)
	}
	fmt.Fprintf(&text, "The transcript is unaltered up to entry %d, but has %s. Head: %s\n",
		head.Seq, Count(len(gaps), "gap"), head)
	return text.String()
}
