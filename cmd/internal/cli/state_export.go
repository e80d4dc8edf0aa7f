package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

func (a *app) exportCommand() *cobra.Command {
	var request engine.ExportRequest
	var force bool
	cmd := &cobra.Command{
		Use:     "export [FILE]",
		Short:   "Write the state for OpenTofu or Terraform, secrets included",
		Example: "plangate state export terraform.tfstate\nplangate state export | tofu state push -",
		Args:    arguments(0, 1),
		RunE: a.direct(func(s *session, args []string) error {
			file := cmp.Or(optional(args), standardStream)
			if file == standardStream {
				return s.exportToOutput(request)
			}
			return s.exportToFile(request, file, force)
		}),
	}
	a.addInputFlags(cmd.Flags(), &request.Inputs)
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE even if it holds what this state does not")
	return cmd
}

func (s *session) exportToOutput(request engine.ExportRequest) error {
	data, exported, err := s.engine.ExportState(s.ctx, s.caller, request)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprint(s.stderr, s.style.Warnings(exported.Warnings))
	_, err = s.stdout.Write(data) // Here a reader that leaves early is an error.
	return err
}

func (s *session) exportToFile(request engine.ExportRequest, file string, force bool) error {
	request.Name = file
	info, err := os.Stat(s.path(file))
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return unwritable(file, err)
	case !info.Mode().IsRegular():
		return usageError(s.cmd, "%s is not a regular file; without FILE the state goes to standard output", file)
	case !force:
		request.Replaces, err = s.readFile(file)
		if err != nil {
			return err
		}
	}
	data, exported, err := s.engine.ExportState(s.ctx, s.caller, request)
	if err != nil {
		return err
	}
	if err := engine.WritePrivateFile(s.path(file), data); err != nil {
		return unwritable(file, err)
	}
	return s.result(exported, s.style.Exported(exported, file))
}
