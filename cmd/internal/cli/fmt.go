package cli

import (
	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/render"
)

func (a *app) formatCommand() *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:     "fmt",
		Short:   "Rewrite the .cue or .tf files in the standard layout, and name those that changed",
		Example: "plangate fmt\nplangate fmt --check",
		Args:    arguments(0, 0),
		RunE: a.direct(func(s *session, _ []string) error {
			files, err := s.engine.Format(s.ctx, s.caller, check)
			if err != nil {
				return err
			}
			if err := s.result(map[string][]string{"files": orEmpty(files)}, render.Lines(files)); err != nil {
				return err
			}
			if check && len(files) > 0 {
				return exitFailed
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&check, "check", false, "write nothing, and exit with 1 if a file would change")
	return cmd
}
