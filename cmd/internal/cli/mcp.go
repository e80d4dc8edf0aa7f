package cli

import (
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/cmd/internal/server/mcp"
	"github.com/plangate/plangate/cmd/internal/server/rpc"
	"github.com/plangate/plangate/tools"
)

func (a *app) mcpCommand() *cobra.Command {
	var flags serverFlags
	var client, daemonURL string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the tools to one agent over MCP on standard input and output",
		Long: "Serve the tools to one agent over MCP on standard input and output. " +
			"An MCP client starts this command.\n" +
			"Without --actor the connection acts as agent:CLIENT-PID, so you can approve your own agent's plans.\n" +
			"With --connect the tools run in a daemon, and this process needs no root, state or credential.",
		Example: "plangate -C infra mcp --print-config claude-code\nplangate -C infra mcp --policy policy.cue\n" +
			"plangate mcp --connect unix:/run/plangate/plangate.sock",
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.checkNoClientPolicy(cmd); err != nil {
				return err
			}
			if err := a.resolveNotify(cmd, &flags); err != nil {
				return err
			}
			if cmd.Flags().Changed("url") {
				return a.printHTTPConfig(cmd, client, daemonURL)
			}
			if cmd.Flags().Changed("print-config") {
				return a.printClientConfig(cmd, client)
			}
			front, err := a.front(cmd, flags, slog.LevelWarn)
			if err != nil {
				return err
			}
			if a.connect != "" {
				if !cmd.Flags().Changed("shutdown-timeout") {
					flags.shutdownTimeout = serveShutdownTimeout // No operation runs in this process.
				}
				return a.serveMCPOfDaemon(front, flags)
			}
			return a.serveBehindRelay(front, flags, func(life door.Lifetime, toolbox *tools.Toolbox) error {
				server := mcp.NewServer(front, toolbox.Call, toolbox.Language())
				return server.ServeStdio(life, a.stdin, a.protocolOutput(), a.actor)
			})
		},
	}
	cmd.Flags().StringVar(&client, "print-config", "",
		"print the entry that makes `CLIENT` start this server: "+strings.Join(mcpClientNames(), ", "))
	cmd.Flags().StringVar(&daemonURL, "url", "",
		"with --print-config: print the entry that makes the client talk to the daemon at `URL` itself")
	a.addVariableFlags(cmd.Flags())
	flags.addTo(cmd, stdioMaxCalls, stdioShutdownTimeout)
	return cmd
}

// serveMCPOfDaemon serves MCP here, and has a daemon run the tools.
func (a *app) serveMCPOfDaemon(front *door.Front, flags serverFlags) error {
	client, err := rpc.NewClient(a.daemonTarget())
	if err != nil {
		return err
	}
	defer client.Close()
	life, _, release := serverLifetime(flags.shutdownTimeout)
	defer release()
	return runServer(life, func() error {
		return mcp.NewServer(front, client.Call, "").ServeStdio(life, a.stdin, a.protocolOutput(), a.actor)
	})
}
