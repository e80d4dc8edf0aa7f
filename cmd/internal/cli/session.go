package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/cmd/internal/rpc"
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
	ListPlans(context.Context, engine.Caller, engine.ListPlansRequest) ([]engine.PlanListing, error)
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
			style: render.Style{Program: a.name, Color: a.wantsColor(), Now: time.Now()},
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
	if s.engine, err = engine.Open(s.engineOptions()); err != nil {
		return nil, err
	}
	s.service = s.engine
	return func() error { return s.engine.Close(s.ctx) }, nil
}

func (s *session) dial() (release func() error, err error) {
	if err := s.checkNoClientPolicy(s.cmd); err != nil {
		return nil, err
	}
	client, err := rpc.NewClient(s.daemonTarget())
	if err != nil {
		return nil, err
	}
	// The daemon knows who is calling; --actor only adds a name under that.
	s.service, s.caller = client, engine.Caller{Actor: s.actor}
	return client.Close, nil
}

func (a *app) wantsColor() bool {
	return !a.noColor && os.Getenv("NO_COLOR") == "" && canDraw(a.stdout)
}

// progress starts reporting to standard error.
func (s *session) progress() *render.Progress {
	if !canDraw(s.stderr) || s.verbose {
		return render.NewProgress(s.stderr, nil)
	}
	return render.NewProgress(s.stderr, func() int {
		if width, _, err := term.GetSize(int(s.stderr.Fd())); err == nil && width > 0 {
			return width
		}
		return 80
	})
}

// reporting returns the caller with its events sent to receive.
func (s *session) reporting(receive func(engine.Event)) engine.Caller {
	caller := s.caller
	caller.Progress = func(event engine.Event) {
		event.Message = s.rename(event.Message)
		receive(event)
	}
	return caller
}

// quietly returns a caller whose run shows only its notes and the status line, and the function that ends it.
func (s *session) quietly() (caller engine.Caller, done func()) {
	progress := s.progress()
	return s.reporting(func(event engine.Event) {
		if event.Kind == engine.EventNote {
			progress.Show(event)
		} else {
			progress.Track(event)
		}
	}), progress.Close
}

// result prints data under --json, and else its text.
func (a *app) result(data any, text string) error {
	if a.json {
		return a.printJSON(data)
	}
	return a.print(text)
}

// done prints data under --json, and else a line that says what was done.
func (a *app) done(data any, format string, args ...any) error {
	return a.result(data, render.Escape(fmt.Sprintf(format, args...))+"\n")
}

// print writes to standard output. A reader that has seen enough, such as head, is no error.
func (a *app) print(text string) error {
	if _, err := io.WriteString(a.stdout, text); err != nil && !brokenPipe(err) {
		return engine.NewError(engine.InvalidArgument, "Send the output somewhere that can take it.", "writing the output: "+err.Error())
	}
	return nil
}

// orEmpty makes a list that has no elements [] in JSON, and not null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
