package render

import (
	"fmt"
	"strings"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/review"
)

// Drift writes what a drift run found.
func (s Style) Drift(report *engine.DriftReport) string {
	p := s.page()
	if report.Records != nil {
		p.dueDrift(report)
	} else {
		p.fullDrift(report)
	}
	p.noted(report.Noted)
	p.warnings(report.Warnings)
	return p.String()
}

// Gone names the objects that a drift run did not find, where its report does not.
// It is apart from that report because scripts compare the report whole.
func Gone(report *engine.DriftReport) string {
	if report.Records != nil {
		return ""
	}
	var text strings.Builder
	for _, item := range report.Drifted {
		if item.Gone {
			text.WriteString(Escape(item.Addr) + ": the object no longer exists\n")
		}
	}
	return text.String()
}

// Unread words the error of a drift run that could read only a part of the estate. Its printer escapes it.
func Unread(list []engine.Unread) string {
	const most = 20
	text := fmt.Sprintf("%s could not be checked for drift:", Count(len(list), "node"))
	for _, unread := range list[:min(len(list), most)] {
		text += "\n  " + strings.ReplaceAll(unread.Message, "\n", "\n    ")
	}
	if len(list) > most {
		text += fmt.Sprintf("\n  and %d more", len(list)-most)
	}
	return text
}

// unchecked ends a heading whose counts leave out what could not be read.
func unchecked(report *engine.DriftReport) string {
	if len(report.Unread) == 0 {
		return ""
	}
	return fmt.Sprintf("; %s could not be checked", Count(len(report.Unread), "node"))
}

// noDrift begins the report of a run that found none.
func noDrift(report *engine.DriftReport) string {
	return pick(len(report.Unread) == 0, "No drift.", "No drift in what could be read.")
}

func (p *page) noted(list []engine.Noted) {
	if len(list) == 0 {
		return
	}
	p.linef(faint, "Noted, and asking for nothing:")
	for _, item := range list {
		p.linef(plain, "  %s", item.Addr)
		p.difference(item.Difference)
	}
}

// difference writes each attribute that differs, as a plan would.
func (p *page) difference(d engine.Difference) {
	p.rows(review.Differences(d.Changed, d.Before, d.After))
}

func number(n *int) int {
	if n == nil {
		return 0
	}
	return *n
}

func (p *page) fullDrift(report *engine.DriftReport) {
	refreshed := number(report.Refreshed)
	if len(report.Drifted) == 0 {
		p.linef(green, "%s %s refreshed; %s from the specification.",
			noDrift(report), Count(refreshed, "resource"), Count(number(report.PendingChanges), "pending change"))
		return
	}
	p.linef(yellow, "Drift. %d of %s changed outside %s%s:",
		len(report.Drifted), Count(refreshed, "resource"), p.Program, unchecked(report))
	for _, item := range report.Drifted {
		p.linef(plain, "  %s: %s", item.Addr, item.Action)
		for _, reason := range item.Reasons {
			p.linef(plain, "    - %s", reason)
		}
		p.difference(item.Difference)
	}
}

func (p *page) dueDrift(report *engine.DriftReport) {
	read := fmt.Sprintf("%d of %s read.", len(report.Read), Count(*report.Records, "record"))
	if more := number(report.Due) - len(report.Read); more > 0 {
		older := pick(more == 1, "is older than its", "are older than their")
		read += fmt.Sprintf(" %d more %s refresh age.", more, older)
	}
	if len(report.Drifted) == 0 {
		p.linef(green, "%s %s", noDrift(report), read)
		return
	}
	p.linef(yellow, "Drift. %d of %s changed outside %s%s. %s",
		len(report.Drifted), Count(len(report.Read), "record"), p.Program, unchecked(report), read)
	for _, item := range report.Drifted {
		finding := pick(item.Gone, "the object does not exist", "the object differs from its record")
		p.linef(plain, "  %s: %s", item.Addr, finding)
		p.difference(item.Difference)
	}
}
