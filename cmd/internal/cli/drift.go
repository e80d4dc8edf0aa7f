package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/cmd/internal/server/notify"
	"github.com/plangate/plangate/engine"
)

// driftOptions is a drift run and where its report goes.
type driftOptions struct {
	request engine.DriftRequest
	webhook string
	timeout time.Duration
}

func (a *app) driftCommand() *cobra.Command {
	options := driftOptions{timeout: notify.DefaultTimeout}
	cmd := &cobra.Command{
		Use:     "drift",
		Short:   "Report what changed outside the specification's control",
		Example: "plangate drift\nplangate drift --due --limit 500 --webhook https://ops.example/hooks/drift",
		Args:    arguments(0, 0),
		RunE:    a.served(func(s *session, _ []string) error { return s.drift(options) }),
	}
	flags := cmd.Flags()
	a.addInputFlags(flags, &options.request.Inputs)
	addOnlyFlag(flags, &options.request.Only)
	flags.BoolVar(&options.request.Due, "due", false,
		"read only the records older than their refresh age, oldest first, and plan nothing")
	flags.Var((*countValue)(&options.request.Limit), "limit", "with --due, read at most `N` records")
	flags.StringVar(&options.webhook, "webhook", "", "POST the report as JSON to `URL`")
	flags.Var((*durationValue)(&options.timeout), "webhook-timeout", "give up on the webhook after `DURATION`")
	return cmd
}

func (s *session) drift(options driftOptions) error {
	if options.request.Limit > 0 && !options.request.Due {
		return usageError(s.cmd, "--limit needs --due")
	}
	if options.webhook != "" {
		if err := notify.Check(options.webhook); err != nil {
			return err
		}
	}
	caller, done := s.quietly()
	report, err := s.service.Drift(s.ctx, caller, options.request)
	done()
	if err != nil {
		return err
	}
	if options.webhook != "" {
		ctx, cancel := context.WithTimeout(s.ctx, options.timeout)
		defer cancel()
		if err := notify.PostDrift(ctx, options.webhook, report); err != nil {
			return err
		}
	}
	if err := s.result(report, s.style.Drift(report)); err != nil {
		return err
	}
	if !s.json {
		fmt.Fprint(s.stderr, render.Gone(report))
	}
	if len(report.Unread) > 0 {
		return engine.NewError(engine.ProviderError, report.Unread[0].Next, render.Unread(report.Unread))
	}
	if len(report.Drifted) > 0 {
		return exitDiffers
	}
	return nil
}
