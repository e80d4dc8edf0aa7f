package render

import (
	"fmt"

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
	p.warnings(report.Warnings)
	return p.String()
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
		p.linef(green, "No drift. %s refreshed; %s from the specification.",
			Count(refreshed, "resource"), Count(number(report.PendingChanges), "pending change"))
		return
	}
	p.linef(yellow, "Drift. %d of %s changed outside %s:", len(report.Drifted), Count(refreshed, "resource"), p.Program)
	for _, item := range report.Drifted {
		p.linef(plain, "  %s: %s", item.Addr, item.Action)
		for _, reason := range item.Reasons {
			p.linef(plain, "    - %s", reason)
		}
	}
}

func (p *page) dueDrift(report *engine.DriftReport) {
	read := fmt.Sprintf("%d of %s read.", len(report.Read), Count(*report.Records, "record"))
	if more := number(report.Due) - len(report.Read); more > 0 {
		older := pick(more == 1, "is older than its", "are older than their")
		read += fmt.Sprintf(" %d more %s refresh age.", more, older)
	}
	if len(report.Drifted) == 0 {
		p.linef(green, "No drift. %s", read)
		return
	}
	p.linef(yellow, "Drift. %d of %s changed outside %s. %s",
		len(report.Drifted), Count(len(report.Read), "record"), p.Program, read)
	for _, item := range report.Drifted {
		finding := pick(item.Gone, "the object does not exist", "the object differs from its record")
		p.linef(plain, "  %s: %s", item.Addr, finding)
	}
}
