package cli

import (
	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

func (a *app) importCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "import FILE",
		Short:   "Adopt a state of OpenTofu or Terraform",
		Example: "tofu state pull | plangate state import -\nplangate state import terraform.tfstate",
		Args:    arguments(1, 1),
		RunE:    a.direct(func(s *session, args []string) error { return s.importState(args[0], force) }),
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace the records and outputs that the state holds")
	return cmd
}

func (s *session) importState(file string, force bool) error {
	data, err := s.readFile(file)
	if err != nil {
		return err
	}
	request := engine.ImportRequest{Name: file, Data: data, Force: force, Reason: s.reason}
	if file == standardStream {
		request.Name = "standard input"
	}
	imported, err := s.engine.ImportState(s.ctx, s.caller, request)
	if err != nil {
		return err
	}
	return s.result(imported, s.style.Imported(imported))
}
