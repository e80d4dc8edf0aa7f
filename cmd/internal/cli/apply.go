package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

func (a *app) applyCommand() *cobra.Command {
	var request engine.PlanRequest
	var autoApprove bool
	planning := a.planningFlags(&request)
	cmd := &cobra.Command{
		Use:     "apply [FILE|PLAN_ID]",
		Short:   "Apply a saved plan, or make a plan and apply it",
		Example: "plangate apply\nplangate apply change.plan --only web\nplangate apply plan-3f9a1c2e",
		Args:    arguments(0, 1),
		RunE: a.served(func(s *session, args []string) error {
			if len(args) == 0 {
				return s.planAndApply(request, autoApprove)
			}
			if name := s.firstThatReplans(planning); name != "" {
				return usageError(s.cmd, "--%s cannot change a plan that is already made; give it to plan", name)
			}
			return s.applySaved(args[0], request.Only)
		}),
	}
	addApplyFlags(cmd.Flags(), planning, &request, &autoApprove)
	return cmd
}

func addApplyFlags(flags, planning *pflag.FlagSet, request *engine.PlanRequest, autoApprove *bool) {
	flags.AddFlagSet(planning)
	addOnlyFlag(flags, &request.Only)
	addSensitiveFlag(flags, &request.ShowSensitive)
	flags.BoolVar(autoApprove, "auto-approve", false, "do not ask before applying a new plan")
}

// firstThatReplans names a flag that was given and is only for a new plan.
// An engine checks the variables itself, since it needs the ephemeral ones again.
func (s *session) firstThatReplans(flags *pflag.FlagSet) (name string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		_, isVariable := flag.Value.(*variablesValue)
		if flag.Changed && name == "" && (!isVariable || s.engine == nil) {
			name = flag.Name
		}
	})
	return name
}

// planAndApply makes a plan, shows it, and with consent applies that very plan.
func (s *session) planAndApply(request engine.PlanRequest, autoApprove bool) error {
	if len(s.policies) > 0 {
		return engine.NewError(engine.PolicyDenied,
			"Save a plan with --out and --policy, then apply that file with --policy.",
			`under --policy only a saved plan is applied; `+
				`run "plangate plan --out FILE" first, then "plangate apply FILE"`)
	}
	doc, err := s.planForApply(request)
	if err != nil {
		return err
	}
	if doc.Status == engine.StatusEmpty {
		return s.appliedNothing(request.Destroy)
	}
	// A plan that waits for someone else's approval goes straight to the gate, which says so.
	if !autoApprove && doc.Status != engine.StatusNeedsApproval {
		if err := s.askConsent(doc); err != nil {
			return err
		}
	}
	if !s.json {
		fmt.Fprintln(s.stderr)
	}
	return s.apply(engine.ApplyRequest{PlanID: doc.PlanID}, doc.PlanID)
}

func (s *session) planForApply(request engine.PlanRequest) (*engine.Document, error) {
	var receive func(engine.Event)
	if s.json {
		receive = s.printEvent
	}
	doc, err := s.plan(request, receive)
	if err != nil {
		return nil, err
	}
	if !s.json {
		if err := s.print(s.style.Plan(doc)); err != nil {
			return nil, err
		}
	}
	return doc, engine.Denial(doc)
}

func (s *session) askConsent(doc *engine.Document) error {
	if err := s.needPerson("--auto-approve"); err != nil {
		return err
	}
	agreed, err := s.confirm(fmt.Sprintf("Apply this plan (%s)?", render.Counts(doc.Summary)))
	if err == nil && !agreed {
		return engine.NewError(engine.Interrupted, "", s.cmd.Name()+" cancelled; nothing was changed")
	}
	return err
}

func (s *session) appliedNothing(destroy bool) error {
	result := &engine.ApplyResult{Status: engine.StatusEmpty, Destroy: destroy, Outputs: engine.Attributes{}}
	if s.engine != nil {
		outputs, err := s.engine.Outputs(s.ctx, s.caller, false)
		if err != nil {
			return err
		}
		result.Outputs = outputValues(outputs)
	}
	if !s.json {
		fmt.Fprintln(s.stderr)
	}
	return s.printApplied(result, "")
}

func (s *session) applySaved(name string, only []string) error {
	isFile, err := s.isPlanFile(name)
	if err != nil {
		return err
	}
	if isFile {
		return s.apply(engine.ApplyRequest{File: name, Only: only, CheckVariables: true}, name)
	}
	return s.apply(engine.ApplyRequest{PlanID: name, Only: only, CheckVariables: true}, name)
}

// apply runs a plan that the user knows by that name.
func (s *session) apply(request engine.ApplyRequest, name string) error {
	progress := s.progress()
	say := func(text string) {
		if !s.json {
			progress.Aside(func() { _ = s.print(text) }) // The last line reports an output that fails.
		}
	}
	var admission *engine.Admission
	request.Reason = s.reason
	request.Admitted = func(part engine.Admission) {
		admission = &part
		if request.Only != nil {
			say(render.Applying(part, name))
		}
	}
	s.stopGently(progress)
	caller := s.reporting(func(event engine.Event) {
		switch {
		case s.json:
			progress.Track(event)
			progress.Aside(func() { s.printEvent(event) })
		case event.Kind == engine.EventApply && event.Phase == engine.PhaseStart && admission != nil:
			say(s.style.Satisfied(admission.Policies))
		case event.Kind != engine.EventRefresh:
			progress.Show(event)
		}
	})
	result, err := s.service.Apply(s.ctx, caller, request)
	s.interrupts.before()
	if err == nil && admission == nil && s.engine != nil {
		progress.Say(fmt.Sprintf("%s was applied by an earlier command; nothing ran again.", name))
	}
	progress.Close()
	if err != nil {
		return s.explainStop(err, admission != nil && request.Only != nil)
	}
	return s.printApplied(result, name)
}

// stopGently lets the first Ctrl-C finish the running operations, and the second abandon them.
func (s *session) stopGently(progress *render.Progress) {
	if s.engine == nil {
		return
	}
	s.interrupts.before(func() {
		s.engine.Drain()
		progress.Say("Interrupted: finishing the running operations and starting no more. " +
			"Interrupt again to stop the providers.")
	}, func() {
		progress.Say("Stopping the providers. What they were doing may be left uncertain.")
		go s.engine.StopProviders()
	})
}

// explainStop says what an apply had done when it failed, and passes its error on.
// announced is set when a line has introduced the apply, which the error is then set apart from.
func (s *session) explainStop(err error, announced bool) error {
	failure := engine.AsError(err, engine.StateError)
	var outcome engine.Status
	if failure.Details != nil && failure.Details.Outcome != nil {
		outcome = engine.Status(failure.Details.Status)
	}
	switch {
	case s.ctx.Err() != nil && s.engine == nil:
		return engine.NewError(engine.Interrupted, "Apply the same plan again to get its result.",
			"stopped waiting; an apply that the daemon admitted goes on")
	case outcome == engine.StatusRunning:
		return engine.NewError(engine.Interrupted, `Run "plangate state log" to see what was done.`,
			"stopped waiting for "+failure.Details.Txn)
	case s.json:
	case outcome != "" && outcome != engine.StatusRejected:
		fmt.Fprint(s.stderr, render.Stopped(failure.Details))
	case announced:
		fmt.Fprintln(s.stderr)
	}
	return failure
}

// printEvent prints one line of apply --json. Only the last line has the kind apply.
func (s *session) printEvent(event engine.Event) {
	if event.Kind != engine.EventApply {
		_ = s.printJSONLine(event) // The last line reports an output that fails.
	}
}

func (s *session) printApplied(result *engine.ApplyResult, name string) error {
	for i, warning := range result.Warnings {
		result.Warnings[i] = s.rename(warning)
	}
	if !s.json {
		return s.print(s.style.Applied(result, name))
	}
	return s.printJSONLine(struct {
		engine.Event
		*engine.ApplyResult
	}{engine.Event{Time: time.Now().UTC(), Kind: engine.EventApply, Phase: engine.PhaseDone}, result})
}
