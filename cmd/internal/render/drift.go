package render

import (
	"fmt"
	"strings"

	"github.com/plangate/plangate/engine"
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

// Unread writes the errors of a drift run that could read only a part of the estate. The list is not empty.
func Unread(list []engine.Unread) string {
	const most = 20
	text := fmt.Sprintf("Error: %s could not be checked for drift:\n", Count(len(list), "node"))
	for _, unread := range list[:min(len(list), most)] {
		text += "  " + strings.ReplaceAll(EscapeLines(unread.Message), "\n", "\n    ") + "\n"
	}
	if len(list) > most {
		text += fmt.Sprintf("  and %d more\n", len(list)-most)
	}
	return text + EscapeLines(list[0].Next) + "\n"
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
	before := parseAttributes(d.Before)
	after := parseAttributes(d.After)
	for _, name := range d.Changed {
		p.rows(difference(1, heading(name, d.Changed), before[name], after[name]))
	}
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
	p.linef(yellow, "Drift. %d of %s changed outside %s:", len(report.Drifted), Count(refreshed, "resource"), p.Program)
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
	p.linef(yellow, "Drift. %d of %s changed outside %s. %s",
		len(report.Drifted), Count(len(report.Read), "record"), p.Program, read)
	for _, item := range report.Drifted {
		finding := pick(item.Gone, "the object does not exist", "the object differs from its record")
		p.linef(plain, "  %s: %s", item.Addr, finding)
		p.difference(item.Difference)
	}
}
