package render

import (
	"fmt"
	"strings"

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
		if arguments := parseValue(e.Arguments); len(arguments.fields) > 0 {
			p.linef(plain, "    with %s", arguments)
		}
		for line := range strings.Lines(e.Message) {
			p.linef(plain, "    %s", strings.TrimSuffix(line, "\n"))
		}
	}
	return p.String()
}
