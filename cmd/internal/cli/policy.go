package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/policy/plaintext"
)

func (a *app) policyCommand() *cobra.Command {
	return group("policy", "Manage the stored policy, and try policies on plans", "plangate policy set policy.cue",
		&cobra.Command{
			Use:     "set FILE",
			Short:   "Store a policy in the state, where it binds every door",
			Example: "plangate policy set ../policy/plan.cue",
			Args:    arguments(1, 1),
			RunE:    a.direct((*session).setPolicy),
		},
		&cobra.Command{
			Use:     "show",
			Short:   "Print the stored policy",
			Example: "plangate policy show",
			Args:    arguments(0, 0),
			RunE:    a.direct((*session).showPolicy),
		},
		&cobra.Command{
			Use:     "unset",
			Short:   "Remove the stored policy",
			Example: "plangate policy unset",
			Args:    arguments(0, 0),
			RunE:    a.direct((*session).unsetPolicy),
		},
		a.policyTestCommand())
}

func (s *session) setPolicy(args []string) error {
	stored, err := s.engine.SetPolicy(s.ctx, s.caller, args[0])
	if err != nil {
		return err
	}
	s.warnOfPolicies(args[0])
	return s.done(stored, "Stored the policy %s (%s).", stored.Name, stored.Digest)
}

func (s *session) warnOfPolicies(files ...string) {
	for _, warning := range s.engine.PolicyWarnings(files...) {
		fmt.Fprintln(s.stderr, "Warning:", render.Escape(warning))
	}
}

func (s *session) showPolicy([]string) error {
	stored, err := s.engine.Policy(s.ctx, s.caller)
	if err != nil {
		return err
	}
	data := map[string]*engine.StoredPolicy{"policy": stored}
	if stored == nil {
		return s.done(data, "No policy is stored.")
	}
	heading := fmt.Sprintf("Policy %s (%s), set by %s at %s:",
		stored.Name, stored.Digest, stored.SetBy, render.Time(stored.SetAt))
	fmt.Fprintln(s.stderr, render.Escape(heading))
	text := strings.ReplaceAll(plaintext.Decode(stored.Text), "\r\n", "\n")
	return s.result(data, render.EscapeLines(strings.TrimSuffix(text, "\n"))+"\n")
}

func (s *session) unsetPolicy([]string) error {
	if err := s.engine.UnsetPolicy(s.ctx, s.caller); err != nil {
		return err
	}
	return s.done(map[string]*engine.StoredPolicy{"policy": nil}, "No policy is stored now.")
}

func (a *app) policyTestCommand() *cobra.Command {
	var expect string
	cmd := &cobra.Command{
		Use:   "test POLICY [PLAN.json...]",
		Short: "Check a policy, and judge plan documents by it as if a tool were to apply them",
		Example: "plangate plan --json > plan.json\nplangate policy test policy.cue plan.json\n" +
			"plangate policy test policy.cue bad/*.json --expect deny",
		Args: arguments(1, unlimited),
		RunE: a.direct(func(s *session, args []string) error {
			return s.testPolicy(args[0], args[1:], engine.Decision(expect))
		}),
	}
	cmd.Flags().StringVar(&expect, "expect", "",
		"fail unless every plan gets this `DECISION`: allow, needs_approval or deny")
	return cmd
}

// policyTrial is what the policies said of one plan document.
type policyTrial struct {
	Plan    string         `json:"plan"`
	Verdict engine.Verdict `json:"verdict"`
	Passed  bool           `json:"passed"`
}

func (s *session) testPolicy(file string, plans []string, expect engine.Decision) error {
	decisions := []engine.Decision{engine.DecisionAllow, engine.DecisionNeedsApproval, engine.DecisionDeny}
	if expect != "" && (!slices.Contains(decisions, expect) || len(plans) == 0) {
		return usageError(s.cmd, "--expect takes allow, needs_approval or deny, and needs a plan document")
	}
	files := append([]string{file}, s.policies...)
	if err := s.engine.CheckPolicies(s.ctx, files); err != nil {
		return err
	}
	s.warnOfPolicies(files...)
	trials := []policyTrial{}
	for _, name := range plans {
		document, err := s.readFile(name)
		if err != nil {
			return err
		}
		verdict, err := s.engine.TestPolicies(s.ctx, files, document)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		passed := verdict.Decision == expect || (expect == "" && verdict.Decision != engine.DecisionDeny)
		trials = append(trials, policyTrial{Plan: name, Verdict: verdict, Passed: passed})
	}
	if err := s.result(map[string][]policyTrial{"results": trials}, describeTrials(file, trials, expect)); err != nil {
		return err
	}
	if slices.ContainsFunc(trials, func(trial policyTrial) bool { return !trial.Passed }) {
		return exitCode(engine.PolicyDenied.Code())
	}
	return nil
}

func describeTrials(file string, trials []policyTrial, expect engine.Decision) string {
	if len(trials) == 0 {
		return render.Escape("The policy "+file+" is valid.") + "\n"
	}
	var text strings.Builder
	for _, trial := range trials {
		line := trial.Plan + ": " + string(trial.Verdict.Decision)
		if expect != "" && !trial.Passed {
			line += ", but " + string(expect) + " was expected"
		}
		text.WriteString(render.Escape(line) + "\n")
		for _, reason := range trial.Verdict.Reasons {
			text.WriteString("  - " + render.Escape(reason) + "\n")
		}
	}
	return text.String()
}
