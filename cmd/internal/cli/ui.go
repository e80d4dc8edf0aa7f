package cli

import (
	"fmt"
	"log/slog"
	"sync"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/cmd/internal/server/web"
	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/tools"
)

func (a *app) uiCommand() *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Review and approve plans in a browser on this machine",
		Long: "Serve the review pages on loopback, and print a link that signs one browser in as you.\n" +
			"While no approvers are listed, approvals are unsigned, as those of plangate approve are.",
		Example: "plangate ui",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.connect != "" {
				return usageError(cmd, "a daemon serves the review pages itself, when it is started with --public-url")
			}
			flags := defaultServerFlags(sharedMaxCalls, serveShutdownTimeout)
			front, err := a.front(cmd, flags, slog.LevelError)
			if err != nil {
				return err
			}
			return a.serveEngine(front, flags, func(life door.Lifetime, _ *tools.Toolbox) error {
				return a.serveUI(life, front, int(port), !cmd.Flags().Changed("port"))
			})
		},
	}
	cmd.Flags().Uint16Var(&port, "port", web.DefaultPort, "listen on `PORT`; 0 is any free one")
	return cmd
}

func (a *app) serveUI(life door.Lifetime, front *door.Front, port int, orAnyPort bool) error {
	// Without a state there is nothing to show, and this says what to do about it.
	if _, err := front.Engine.ListPlans(life.Closing, a.caller(), engine.ListPlansRequest{Limit: 1}); err != nil {
		return err
	}
	listener, origin, err := web.ListenLocally(port, orAnyPort)
	if err != nil {
		return err
	}
	site := web.NewSite(life, front, origin)
	link := site.AdmitLocalUser(a.caller())
	var announcing sync.WaitGroup
	defer announcing.Wait()
	announcing.Go(func() {
		site.Announce(func() {
			fmt.Fprintln(a.stdout, link)
			fmt.Fprintln(a.stderr, "\nOpen this link to review plans. It works once. Press Ctrl-C to stop.")
		})
	})
	front.RunHTTP(life, listener, site.Handler())
	return nil
}
