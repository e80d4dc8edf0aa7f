package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

func (a *app) backupCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "backup FILE",
		Short:   "Write a consistent copy of the state, secrets included",
		Example: "plangate state backup estate.backup\nplangate state backup - | gpg --encrypt > estate.gpg",
		Args:    arguments(1, 1),
		RunE:    a.direct(func(s *session, args []string) error { return s.backup(args[0], force) }),
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE if it exists")
	return cmd
}

func (s *session) backup(file string, force bool) error {
	if file == standardStream && isTerminal(s.stdout) {
		return usageError(s.cmd, "a backup holds secrets, and is not written to a terminal")
	}
	if _, err := os.Lstat(s.path(file)); err == nil && !force && file != standardStream {
		return engine.NewError(engine.InvalidArgument, "Name another file, or add --force to replace it.",
			file+" exists already")
	}
	backup, err := s.engine.Backup(s.ctx, s.caller)
	if err != nil {
		return err
	}
	if file == standardStream {
		_, err := s.stdout.Write(backup) // Here a reader that leaves early is an error.
		return err
	}
	if err := engine.WritePrivateFile(s.path(file), backup); err != nil {
		return unwritable(file, err)
	}
	return s.done(map[string]string{"file": file},
		"Saved the state to %s. It holds secrets: keep it as you keep the state.", file)
}
