package cli

import (
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

func (a *app) initCommand() *cobra.Command {
	var request engine.InitRequest
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Install the providers that the specification imports, and create the state",
		Example: "plangate init\nplangate init --example",
		Args:    arguments(0, 0),
		PreRunE: func(*cobra.Command, []string) error {
			// Without --example there would be nothing to put in a new root, so its name is a slip.
			if !request.Example || a.connect != "" {
				return nil
			}
			return a.createRoot()
		},
		RunE: a.direct(func(s *session, _ []string) error {
			caller, done := s.quietly()
			made, err := s.engine.Init(s.ctx, caller, request)
			done()
			if err != nil {
				return err
			}
			return s.result(made, s.style.Initialization(made))
		}),
	}
	cmd.Flags().BoolVar(&request.Upgrade, "upgrade", false, "move each provider to the newest version that the specification allows")
	cmd.Flags().BoolVar(&request.Example, "example", false, "first write a small specification that needs no download, creating the root if need be")
	return cmd
}

func (a *app) createRoot() error {
	if err := os.MkdirAll(a.dir, 0o755); err != nil {
		return engine.NewError(engine.InvalidArgument, "Name a writable directory with -C.", fmt.Sprintf("creating the root %s: %v", a.dir, cause(err)))
	}
	return nil
}

func (a *app) validateCommand() *cobra.Command {
	var inputs engine.Inputs
	cmd := &cobra.Command{
		Use:     "validate",
		Short:   "Check the specification, with no provider and no state",
		Example: "plangate validate -t env=prod",
		Args:    arguments(0, 0),
		RunE: a.served(func(s *session, _ []string) error {
			validation, err := s.service.Validate(s.ctx, s.caller, inputs)
			if err != nil {
				return err
			}
			if !validation.Valid {
				return validation.Error
			}
			return s.result(validation, s.style.Validation(validation))
		}),
	}
	addTagFlags(cmd.Flags(), &inputs)
	return cmd
}

func (a *app) formatCommand() *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:     "fmt",
		Short:   "Rewrite the .cue files in the standard layout, and name those that changed",
		Example: "plangate fmt\nplangate fmt --check",
		Args:    arguments(0, 0),
		RunE: a.direct(func(s *session, _ []string) error {
			files, err := s.engine.Format(s.ctx, s.caller, check)
			if err != nil {
				return err
			}
			if err := s.result(map[string][]string{"files": orEmpty(files)}, render.Lines(files)); err != nil || !check || len(files) == 0 {
				return err
			}
			return exitFailed
		}),
	}
	cmd.Flags().BoolVar(&check, "check", false, "write nothing, and exit with 1 if a file would change")
	return cmd
}

func (a *app) schemaCommand() *cobra.Command {
	var request engine.SchemaRequest
	cmd := &cobra.Command{
		Use:     "schema [TYPE]",
		Short:   "Document a provider's type, or list the types",
		Example: "plangate schema local_file --required\nplangate schema --search certificate",
		Args:    arguments(0, 1),
		RunE: a.served(func(s *session, args []string) error {
			request.Type = optional(args)
			schema, err := s.service.Schema(s.ctx, s.caller, request)
			if err != nil {
				return err
			}
			return s.result(schema, s.style.Schema(schema))
		}),
	}
	cmd.Flags().StringVar(&request.Search, "search", "", "list the types whose name or description has all of `WORDS`")
	cmd.Flags().BoolVar(&request.Required, "required", false, "leave out the attributes that need not be set")
	return cmd
}

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Check the root, providers, state, policy and approvers",
		Example: "plangate doctor --policy policy.cue",
		Args:    arguments(0, 0),
		RunE: a.direct(func(s *session, _ []string) error {
			findings, err := s.engine.Doctor(s.ctx, s.caller)
			if err != nil {
				return err
			}
			for i, finding := range findings {
				findings[i].Message, findings[i].Next = s.rename(finding.Message), s.rename(finding.Next)
			}
			if err := s.result(map[string][]engine.Finding{"findings": findings}, s.style.Findings(findings)); err != nil {
				return err
			}
			if slices.ContainsFunc(findings, func(f engine.Finding) bool { return f.Health == engine.HealthFailed }) {
				return exitFailed
			}
			return nil
		}),
	}
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "plangate version --json",
		Args:    arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			platform := fmt.Sprint(runtime.GOOS, "/", runtime.GOARCH)
			data := map[string]string{"version": engine.Version(), "go": runtime.Version(), "platform": platform}
			return a.done(data, "%s %s (%s, %s)", a.name, engine.Version(), runtime.Version(), platform)
		},
	}
}
