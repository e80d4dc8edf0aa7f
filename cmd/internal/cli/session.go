package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

// service is what both the engine and a daemon's client can do.
type service interface {
	Validate(context.Context, engine.Caller, engine.Inputs) (*engine.Validation, error)
	Schema(context.Context, engine.Caller, engine.SchemaRequest) (*engine.Schema, error)
	Plan(context.Context, engine.Caller, engine.PlanRequest) (*engine.Document, error)
	Why(context.Context, engine.Caller, engine.WhyRequest) ([]engine.Answer, error)
	Drift(context.Context, engine.Caller, engine.DriftRequest) (*engine.DriftReport, error)
	Apply(context.Context, engine.Caller, engine.ApplyRequest) (*engine.ApplyResult, error)
	Reserve(context.Context, engine.Caller, engine.ReserveRequest) (*engine.Reservation, error)
	Release(context.Context, engine.Caller, []string) ([]string, error)
	ShowPlan(context.Context, engine.Caller, engine.ShowPlanRequest) (*engine.Document, error)
	TofuJSON(context.Context, engine.Caller, engine.TofuJSONRequest) ([]byte, error)
	ListPlans(context.Context, engine.Caller, engine.ListPlansRequest) ([]engine.PlanListing, error)
	WatchPlans(ctx context.Context, caller engine.Caller, ready func(), changed func(engine.PlanListing)) error
	Records(context.Context, engine.Caller, engine.RecordsRequest) ([]engine.Record, error)
	Locks(context.Context, engine.Caller) ([]engine.Lock, error)
	Log(context.Context, engine.Caller, engine.LogRequest) ([]engine.Transaction, error)
	Review(context.Context, engine.Caller, string) (*engine.Review, error)
	Approve(context.Context, engine.Caller, engine.Ruling) (*engine.PlanListing, error)
	Reject(context.Context, engine.Caller, engine.Ruling) (*engine.PlanListing, error)
}

// session is one command's use of the engine or of a daemon.
type session struct {
	*app
	cmd    *cobra.Command
	ctx    context.Context
	caller engine.Caller
	style  render.Style

	service service
	// engine is nil when the service is a daemon.
	engine     *engine.Engine
	interrupts *interrupts
}

type runner = func(*cobra.Command, []string) error

// direct runs a command that needs the root and the state themselves.
func (a *app) direct(run func(*session, []string) error) runner {
	served := a.served(run)
	return func(cmd *cobra.Command, args []string) error {
		if a.connect != "" {
			return engine.NewError(engine.InvalidArgument, "Run it where the daemon runs, as the daemon's user.",
				fmt.Sprintf("%q cannot be used with --connect", cmd.CommandPath()))
		}
		return served(cmd, args)
	}
}

// served runs a command on the engine, or under --connect on a daemon.
func (a *app) served(run func(*session, []string) error) runner {
	return func(cmd *cobra.Command, args []string) error {
		s := &session{
			app: a, cmd: cmd, caller: a.caller(),
			style: render.Style{Program: a.name, Policies: a.policies, Color: a.wantsColor(), Now: time.Now()},
		}
		s.ctx, s.interrupts = watchInterrupts(cmd.Context())
		defer s.interrupts.close()
		release, err := s.open()
		if err != nil {
			return err
		}
		err = run(s, args)
		if closing := release(); closing != nil && err == nil {
			return closing
		}
		return err
	}
}

func (s *session) open() (release func() error, err error) {
	if s.connect != "" {
		return s.dial()
	}
	s.engine, err = engine.Open(s.engineOptions())
	if err != nil {
		return nil, err
	}
	s.service = s.engine
	if s.engine.Language() == engine.HCL {
		s.caller.Command = s.commandLine("--var", "--tag", "-t") // There a tag sets a variable.
	}
	return func() error { return s.engine.Close(s.ctx) }, nil
}
