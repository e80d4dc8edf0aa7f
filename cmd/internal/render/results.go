package render

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/plangate/plangate/engine"
)

// Why writes each address with its action, its reasons and what it reaches.
func (s Style) Why(answers []engine.Answer) string {
	p := s.page()
	for _, answer := range answers {
		if !answer.Found {
			p.linef(plain, "%s: not declared in the specification and not in the state", answer.Addr)
			continue
		}
		p.linef(bold, "%s: %s", answer.Addr, answer.Action)
		for _, reason := range answer.Reasons {
			p.linef(plain, "  - %s", reason)
		}
		if len(answer.Dependents) > 0 && answer.Action != engine.ActionNoOp {
			p.linef(plain, "  reaches: %s", strings.Join(answer.Dependents, ", "))
		}
	}
	return p.String()
}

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
		p.linef(green, "No drift. %s refreshed; %s from the specification.", Count(refreshed, "resource"), Count(number(report.PendingChanges), "pending change"))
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
		read += fmt.Sprintf(" %d more %s refresh age.", more, pick(more == 1, "is older than its", "are older than their"))
	}
	if len(report.Drifted) == 0 {
		p.linef(green, "No drift. %s", read)
		return
	}
	p.linef(yellow, "Drift. %d of %s changed outside %s. %s", len(report.Drifted), Count(len(report.Read), "record"), p.Program, read)
	for _, item := range report.Drifted {
		p.linef(plain, "  %s: %s", item.Addr, pick(item.Gone, "the object does not exist", "the object differs from its record"))
	}
}

// Applied writes the end of an apply. source is the plan file or id that it ran.
func (s Style) Applied(result *engine.ApplyResult, destroy bool, source string) string {
	p := s.page()
	p.warnings(result.Warnings)
	p.linef(green, "%s complete! Resources: %d added, %d changed, %d destroyed.%s", pick(destroy, "Destroy", "Apply"),
		result.Added, result.Changed, result.Destroyed, pick(result.Txn == "", "", " [txn "+result.Txn+"]"))
	if n := result.Remaining; n > 0 {
		p.linef(plain, `%s %s in %s; apply with "%s apply %s".`, Count(n, "change"), pick(n == 1, "remains", "remain"), source, s.Program, shellWord(source))
	}
	if len(result.Outputs) > 0 {
		p.gap()
		p.linef(bold, "Outputs:")
		p.text.WriteString(s.Outputs(result.Outputs))
	}
	return p.String()
}

// Outputs writes each output on a line, as CUE.
func (s Style) Outputs(outputs engine.Attributes) string {
	p := s.page()
	for _, name := range sortedKeys(outputs) {
		p.linef(plain, "%s: %s", cuePath(name), parseValue(outputs[name]))
	}
	return p.String()
}

// Validation counts what a valid specification declares.
func (s Style) Validation(v *engine.Validation) string {
	p := s.page()
	p.linef(green, "Success! %d resources, %d data sources, %d ephemeral, %d function calls, %d outputs across %d providers.",
		v.Resources, v.DataSources, v.Ephemerals, v.Calls, v.Outputs, v.Providers)
	return p.String()
}

// Plans lists stored plans.
func (s Style) Plans(plans []engine.PlanListing) string {
	rows := [][]string{{"PLAN", "STATUS", "ACTOR", "AGE", "ADD", "CHANGE", "DESTROY", "REASON"}}
	for _, plan := range plans {
		rows = append(rows, []string{
			plan.PlanID, string(plan.Status), clip(plan.Actor, lineWidth), s.age(plan.CreatedAt),
			fmt.Sprint(plan.Summary.Add), fmt.Sprint(plan.Summary.Change), fmt.Sprint(plan.Summary.Destroy), clip(plan.Reason, lineWidth),
		})
	}
	return Table(rows)
}

// Stopped says what an apply had done before it failed. The details must hold an outcome.
func Stopped(details *engine.ErrorDetails) string {
	p := Style{}.page()
	p.linef(plain, "Apply stopped. Resources: %d added, %d changed, %d destroyed; %s not applied. [txn %s]",
		details.Added, details.Changed, details.Destroyed, Count(details.Remaining, "change"), details.Txn)
	if len(details.Uncertain) > 0 {
		p.linef(plain, "Uncertain, because the provider did not answer: %s", some(details.Uncertain, 20))
	}
	return p.String()
}

// Value writes one value on a line, as CUE.
func Value(raw json.RawMessage) string { return Lines([]string{parseValue(raw).String()}) }

// Applying introduces the part of a plan that is about to run. source is the plan's file or id.
func Applying(part engine.Admission, source string) string {
	return Lines([]string{fmt.Sprintf("Applying %d of %d remaining changes from %s.", part.Applying, part.Remaining, source)})
}
