package expand

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/packed"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// assertion is the content of a node that checks conditions.
type assertion struct {
	conditions []config.Condition
	// tests and messages hold the terms of each condition.
	tests, messages []*term.Term
}

func (sc *scope) bindAssertion(conditions []config.Condition, owner addr.Addr) *assertion {
	a := &assertion{conditions: conditions}
	for _, condition := range conditions {
		a.tests = append(a.tests, sc.bind(condition.Test, owner).AsWhole())
		// The mistakes of a message count only if it is needed.
		a.messages = append(a.messages, term.Bind(condition.Message, sc).AsWhole())
	}
	return a
}

// assert checks conditions at once if they are constants, and reports false if one fails.
// Otherwise it yields a node for them, and returns what comes after that.
func (sc *scope) assert(head lang.Node, conditions []config.Condition) (term.Uses, bool) {
	if len(conditions) == 0 {
		return term.Uses{}, true
	}
	s := sc.in.session
	content := sc.bindAssertion(conditions, head.Addr.Owner())
	if sc.isSketch {
		return term.Uses{}, true
	}
	head.Kind = lang.Assertion
	at := conditions[0].Test.Range()
	n := s.newNode(head, at, content, term.Uses{Files: []string{at.Filename}})
	if head.Warns || slices.ContainsFunc(content.terms(), func(t *term.Term) bool { return !t.IsConstant() }) {
		s.yield(n)
		return afterNodes(head.Addr), true
	}
	problems := content.evaluate(n, static).Diagnostics
	s.current.problems = append(s.current.problems, problems...)
	return content.order(""), len(problems) == 0
}

// order returns what comes after all that the conditions read, other than the node at self.
func (a *assertion) order(self addr.Addr) term.Uses {
	var all []term.Uses
	for _, t := range a.terms() {
		all = append(all, t.Uses)
	}
	order := term.Join(all...).Order()
	order.After = slices.DeleteFunc(order.After, func(a addr.Addr) bool { return a == self })
	return order
}

// postconditions yields their node, and returns what the resource itself must come after because of them.
func (sc *scope) postconditions(r *config.Resource, a addr.Addr, t *providedType) term.Uses {
	if len(r.Postconditions) == 0 {
		return term.Uses{}
	}
	after := *sc
	after.self = term.Node(a, t.standIn)
	content := after.bindAssertion(r.Postconditions, a)
	if sc.isSketch {
		return term.Uses{}
	}
	s := sc.in.session
	head := lang.Node{Addr: a.Part("postcondition"), Kind: lang.Assertion, Checks: a}
	s.yield(s.newNode(head, r.Postconditions[0].Test.Range(), content, afterNodes(a), term.Uses{Files: r.Files}))
	return content.order(a)
}

func (in *instance) visitCheck(check *config.Check) {
	sc := in.scope()
	sc.check = check.Name
	sc.assert(lang.Node{Addr: in.addr.Name(check.Key), Warns: true}, check.Asserts)
}

func (a *assertion) terms() []*term.Term      { return slices.Concat(a.tests, a.messages) }
func (a *assertion) spell(text []byte) []byte { return text }

var noAttributes = packed.Append(nil, cty.EmptyObjectVal)

func (a *assertion) evaluate(n *node, valueOf valuer) Result {
	var problems []fault.Diagnostic
	owner := n.Address().Owner()
	for i, condition := range a.conditions {
		at := condition.Test.Range()
		marked, mistakes := valueOf(a.tests[i])
		v, _ := marked.Unmark()
		holds, err := convert.Convert(v, cty.Bool)
		switch {
		case mistakes.HasErrors():
			problems = append(problems, fromHCL(mistakes, owner, at)...)
		case err != nil || holds.IsNull():
			problems = append(problems, diagnose(at, owner, "a condition must be true or false"))
		case holds.IsKnown() && holds.False():
			message, mistakes := valueOf(a.messages[i])
			problems = append(problems, fromHCL(mistakes, owner, at)...)
			problems = append(problems, diagnose(at, owner, "%s failed: %s", condition.Kind, wordMessage(message)))
		}
	}
	if len(problems) > 0 {
		return Result{Diagnostics: problems}
	}
	return Result{Value: noAttributes}
}

func wordMessage(message cty.Value) string {
	text, err := convert.Convert(message, cty.String)
	switch {
	case message.ContainsMarked():
		return "its error_message is withheld, since it holds a sensitive value"
	case err != nil || text.IsNull():
		return "its error_message is not a string"
	case !text.IsKnown():
		return "its error_message is not known yet"
	}
	return strings.TrimSpace(text.AsString())
}
