package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

func (a *app) initCommand() *cobra.Command {
	var request engine.InitRequest
	var providers []string
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Install the modules and providers that the specification uses, and create the state",
		Example: "plangate init\nplangate init --example\nplangate init --provider hashicorp/random",
		Args:    arguments(0, 0),
		PreRunE: func(*cobra.Command, []string) error {
			// Without --example there would be nothing to put in a new root, so its name is a slip.
			if !request.Example || a.connect != "" {
				return nil
			}
			return a.createRoot()
		},
		RunE: a.direct(func(s *session, _ []string) error {
			request.Providers = strings.Join(providers, ",")
			caller, done := s.quietly()
			made, err := s.engine.Init(s.ctx, caller, request)
			done()
			if err != nil {
				return err
			}
			return s.result(made, s.style.Initialization(made))
		}),
	}
	cmd.Flags().BoolVar(&request.Upgrade, "upgrade", false,
		"move each provider to the newest version that the specification allows")
	cmd.Flags().BoolVar(&request.Example, "example", false,
		"first write a small specification that needs no download, creating the root if need be")
	cmd.Flags().StringArrayVar(&providers, "provider", nil,
		"also install and pin the provider `NAMESPACE/TYPE`, so that an agent can propose its use; may be repeated")
	a.addVariableFlags(cmd.Flags())
	cmd.Flags().BoolVar(&request.EmptyState, "empty-state", false,
		"start with an empty state although the root has a terraform.tfstate, or a backend or cloud block")
	return cmd
}

func (a *app) createRoot() error {
	if err := os.MkdirAll(a.dir, 0o755); err != nil {
		return engine.NewError(engine.InvalidArgument, "Name a writable directory with -C.",
			fmt.Sprintf("creating the root %s: %v", a.dir, cause(err)))
	}
	return nil
}
