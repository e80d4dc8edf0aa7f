package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

func (a *app) approveCommand() *cobra.Command {
	options := rulingOptions{ttl: 24 * time.Hour}
	cmd := &cobra.Command{
		Use:     "approve [PLAN_ID]",
		Short:   "Review a plan and approve it; with no id, go through those that wait",
		Example: "plangate approve\nplangate approve plan-3f9a1c2e --key ~/.ssh/id_ed25519",
		Args:    arguments(0, 1),
		RunE: a.served(func(s *session, args []string) error {
			if len(args) == 0 {
				return s.walkPlans(options)
			}
			return s.approveOne(args[0], options)
		}),
	}
	addKeyFlag(cmd, &options.key)
	addFullFlag(cmd, &options.full)
	cmd.Flags().BoolVarP(&options.yes, "yes", "y", false, "approve without being asked")
	cmd.Flags().Var((*durationValue)(&options.ttl), "ttl", "let the approval expire after `DURATION`")
	return cmd
}

// Answers at the prompt that leave a plan unapproved.
var (
	errSkipped  = errors.New("skipped")
	errRejected = errors.New("rejected")
	errQuit     = errors.New("quit")
)

func (s *session) approveOne(id string, options rulingOptions) error {
	err := s.review(id, options)
	rejected := errors.Is(err, errRejected)
	if !rejected && !errors.Is(err, errSkipped) && !errors.Is(err, errQuit) {
		return err
	}
	unapproved := engine.NewError(engine.Interrupted, "", id+" was not approved")
	if s.json {
		return unapproved
	}
	if !rejected {
		fmt.Fprintf(s.stderr, "%s was not approved, and stays as it is.\n", render.Escape(id))
	}
	// Nothing went wrong, but "approve && apply" must not go on.
	return exitCode(unapproved.Code)
}

// walkPlans puts each waiting plan before the user, oldest first. One that fails does not end the walk.
func (s *session) walkPlans(options rulingOptions) error {
	if options.yes {
		return usageError(s.cmd, "--yes needs the id of a plan: it never approves whatever happens to wait")
	}
	plans, err := s.service.ListPlans(s.ctx, s.caller, engine.ListPlansRequest{Status: engine.StatusNeedsApproval})
	if err != nil {
		return err
	}
	// Nobody can approve their own plan, and each "plangate plan" leaves one that an agent could be handed.
	if options.key == "" {
		plans = slices.DeleteFunc(plans, func(plan engine.PlanListing) bool { return plan.Actor == s.caller.Actor })
	}
	if len(plans) == 0 {
		return s.done(map[string][]engine.PlanListing{"plans": {}}, "%s", noneWaiting)
	}
	if err := s.needPerson("a plan's id and --yes"); err != nil {
		return err
	}
	slices.Reverse(plans)
	var failed error
	for i, plan := range plans {
		fmt.Fprintf(s.stderr, "\n── %d of %d ──\n", i+1, len(plans))
		switch err := s.review(plan.PlanID, options); {
		case errors.Is(err, errQuit):
			return failed
		case s.ctx.Err() != nil:
			return err
		case err != nil && !errors.Is(err, errSkipped) && !errors.Is(err, errRejected):
			failed = exitCode(s.exit(err))
		}
	}
	return failed
}

// review shows a plan and records the decision on exactly what it showed.
func (s *session) review(id string, options rulingOptions) error {
	review, err := s.service.Review(s.ctx, s.caller, id)
	if err != nil {
		return err
	}
	if !s.json {
		s.style.Now = time.Now()
		if err := s.print(s.style.Review(s.renamed(review.Plan), options.full)); err != nil {
			return err
		}
	}
	if options.yes {
		return s.approve(review, options)
	}
	if err := review.CheckApprovable(); err != nil {
		return err
	}
	if err := s.needPerson("--yes"); err != nil {
		return err
	}
	return s.decide(review, options)
}

func (s *session) decide(review *engine.Review, options rulingOptions) error {
	question := render.Escape(fmt.Sprintf("Approve %s (%s)?", review.Plan.PlanID, render.Counts(review.Plan.Summary)))
	for {
		answer, err := s.ask("\n" + question + "\n[y]es, [N]o, [r]eject, [f]ull detail, [q]uit: ")
		if errors.Is(err, io.EOF) {
			return errQuit
		}
		if err != nil {
			return err
		}
		letter, reason, _ := strings.Cut(answer, " ")
		if reason != "" && (strings.EqualFold(letter, "n") || strings.EqualFold(letter, "r")) {
			return cmp.Or(s.reject(review, strings.TrimSpace(reason), options), errRejected)
		}
		switch strings.ToLower(answer) {
		case "y", "yes":
			return s.approve(review, options)
		case "", "n", "no":
			return errSkipped
		case "q", "quit":
			return errQuit
		case "f", "full":
			err = s.print("\n" + s.style.Review(review.Plan, true))
		case "r", "reject":
			err = s.askAndReject(review, options)
		}
		if err != nil {
			return err
		}
	}
}

// askAndReject returns errRejected once the plan is, and nil if the user gave no reason.
func (s *session) askAndReject(review *engine.Review, options rulingOptions) error {
	reason, err := s.ask("Reason, for the plan's author: ")
	if errors.Is(err, io.EOF) {
		return errQuit
	}
	if err != nil || reason == "" {
		return err
	}
	if err := s.reject(review, reason, options); err != nil {
		return err
	}
	return errRejected
}

func (s *session) approve(review *engine.Review, options rulingOptions) error {
	ruling, err := s.sign(review, options.key, func(signer *engine.Signer) (engine.Ruling, error) {
		return review.Approval(options.ttl, signer)
	})
	if err != nil {
		return err
	}
	plan, err := s.service.Approve(s.ctx, s.caller, ruling)
	if err != nil {
		return err
	}
	manner := "signed"
	standing := "It can be applied now."
	if ruling.Signature == "" {
		manner = "unsigned"
	}
	if plan.Status == engine.StatusNeedsApproval {
		standing = "It needs another person's approval too."
		if more := review.Plan.MissingApprovals() - 1; more > 1 {
			standing = fmt.Sprintf("It needs the approval of %d more people.", more)
		}
	}
	return s.done(plan, "Approved %s (%s). %s", plan.PlanID, manner, standing)
}
