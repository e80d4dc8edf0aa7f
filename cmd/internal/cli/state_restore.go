package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

func (a *app) restoreCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "restore FILE...",
		Short:   "Read one backup, or any number of recovery files, into the state",
		Example: "plangate state restore estate.backup\nplangate state restore .plangate/recovery-*.json",
		Args:    arguments(1, unlimited),
		RunE: a.direct(func(s *session, files []string) error {
			if len(files) > 1 {
				return s.recoverAll(files)
			}
			data, err := s.readFile(files[0])
			if err != nil {
				return err
			}
			return s.restore(data, force)
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "restore over a state that is in use")
	return cmd
}

func (s *session) restore(data []byte, force bool) error {
	restored, err := s.engine.Restore(s.ctx, s.caller, data, force)
	switch {
	case err != nil:
		return err
	case restored.Recovered != "":
		return s.done(restored, "Recovered the result for %s.", restored.Recovered)
	case restored.RolledBack:
		return s.done(restored, "Put back %s and the outputs in %s. The log and the transcript are kept.",
			render.Count(restored.Records, "record"), restored.Location)
	default:
		return s.done(restored, "Restored %s to %s.", render.Count(restored.Records, "record"), restored.Location)
	}
}

// recoverAll restores recovery files. One that is refused, perhaps as restored already, does not hold up the rest.
func (s *session) recoverAll(files []string) (failed error) {
	contents := make([][]byte, len(files))
	for i, file := range files {
		data, err := s.readFile(file)
		if err != nil {
			return err
		}
		contents[i] = data
		if !engine.IsRecoveryFile(contents[i]) {
			return usageError(s.cmd,
				"%s is not a recovery file, and a backup is restored alone; nothing was changed", file)
		}
	}
	for i, data := range contents {
		err := s.restore(data, false)
		if s.ctx.Err() != nil {
			return s.ctx.Err()
		}
		if err != nil {
			failed = exitCode(s.exit(fmt.Errorf("%s: %w", files[i], err)))
		}
	}
	return failed
}
