package render

import (
	"fmt"

	"github.com/plangate/plangate/engine"
)

// Applied writes the end of an apply. source is the plan file or id that it ran.
func (s Style) Applied(result *engine.ApplyResult, source string) string {
	p := s.page()
	p.warnings(result.Warnings)
	verb := pick(result.Destroy, "Destroy", "Apply")
	txn := pick(result.Txn == "", "", " [txn "+result.Txn+"]")
	others := andCount(result.Imported, "imported") + andCount(result.Moved, "moved") +
		andCount(result.Forgotten, "forgotten")
	p.linef(green, "%s complete! Resources: %d added, %d changed, %d destroyed%s.%s",
		verb, result.Added, result.Changed, result.Destroyed, others, txn)
	if n := result.Remaining; n > 0 {
		command := engine.ApplyCommand(s.Program, source, s.Policies)
		p.linef(plain, `%s %s in %s; apply with "%s".`,
			Count(n, "change"), pick(n == 1, "remains", "remain"), source, command)
	}
	if len(result.Outputs) > 0 {
		p.gap()
		p.linef(bold, "Outputs:")
		p.text.WriteString(s.Outputs(result.Outputs))
	}
	return p.String()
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

// Applying introduces the part of a plan that is about to run. source is the plan's file or id.
func Applying(part engine.Admission, source string) string {
	line := fmt.Sprintf("Applying %d of %d remaining changes from %s.", part.Applying, part.Remaining, source)
	return Lines([]string{line})
}
