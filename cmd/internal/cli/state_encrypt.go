package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

func (a *app) encryptCommand() *cobra.Command {
	var request engine.EncryptRequest
	cmd := &cobra.Command{
		Use:   "encrypt --recipient KEY_OR_FILE...",
		Short: "Encrypt the state for age or SSH keys, or change those keys",
		Example: "plangate state encrypt --recipient server.pub --recipient operators.txt\n" +
			"PLANGATE_IDENTITY=old.key plangate state encrypt --recipient new.pub --force",
		RunE: a.direct(func(s *session, more []string) error {
			if len(request.Recipients) == 0 {
				return usageError(s.cmd, "name each public key, or a file of them, with --recipient")
			}
			// The shell makes several words of --recipient keys/*.pub.
			request.Recipients = append(request.Recipients, more...)
			return s.encrypt(request)
		}),
	}
	cmd.Flags().StringArrayVar(&request.Recipients, "recipient", nil,
		"encrypt for `KEY_OR_FILE`: an age or SSH public key, or a file with one on each line; repeatable")
	cmd.Flags().BoolVar(&request.Force, "force", false, "go on although no key in PLANGATE_IDENTITY is a recipient's")
	return cmd
}

func (s *session) encrypt(request engine.EncryptRequest) error {
	result, err := s.engine.Encrypt(s.ctx, s.caller, request)
	if err != nil {
		return err
	}
	if !s.json {
		for _, warning := range result.Warnings {
			fmt.Fprintln(s.stderr, "Warning: "+render.Escape(warning))
		}
	}
	return s.done(result, "Encrypted the state at %s for %s. Earlier backups and plan files are as they were.",
		result.Location, render.Count(len(result.Recipients), "recipient"))
}
