package cli

import (
	"io/fs"
	"log/slog"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/server/daemon"
	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/cmd/internal/server/notify"
	"github.com/plangate/plangate/cmd/internal/server/rpc"
	"github.com/plangate/plangate/cmd/internal/server/web"
	"github.com/plangate/plangate/tools"
)

type serveFlags struct {
	serverFlags
	daemon     daemon.Options
	stdio      bool
	socketMode string
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the tools over JSON-RPC to an editor, or as a shared daemon",
		Long: "With --stdio, serve JSON-RPC 2.0 to one editor, framed with Content-Length. " +
			"--shutdown-timeout is then 1h by default.\n" +
			"With --socket, --http or both, run as a daemon that holds the state and the credentials. " +
			"Its actors are\nthe OS users on the socket and the names of tokens over HTTP. " +
			"Logs go to standard error, as JSON with --json.",
		Example: "plangate serve --stdio\nplangate serve --socket /run/plangate/plangate.sock\n" +
			"plangate serve --http 127.0.0.1:8080 --drift-every 1h",
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.checkServeFlags(cmd, f); err != nil {
				return err
			}
			if err := a.resolveNotify(cmd, &f.serverFlags); err != nil {
				return err
			}
			if f.stdio {
				return a.serveEditor(cmd, f.serverFlags)
			}
			return a.serveDaemon(cmd, f)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&f.stdio, "stdio", false, "serve JSON-RPC on standard input and output")
	flags.StringVar(&f.daemon.Socket, "socket", "", "serve JSON-RPC on the Unix socket at `PATH`")
	flags.StringVar(&f.socketMode, "socket-mode", "0666",
		"give the socket the permissions `MODE`; its directory also decides who can connect")
	flags.StringVar(&f.daemon.HTTP, "http", "", "serve MCP at /mcp and JSON-RPC at /rpc on `ADDR`, a host and port")
	flags.StringVar(&f.daemon.TLSCert, "tls-cert", "",
		"serve HTTPS with the certificate in `FILE` (required off loopback)")
	flags.StringVar(&f.daemon.TLSKey, "tls-key", "", "read the certificate's key from `FILE`")
	flags.StringVar(&f.daemon.PublicURL, "public-url", "",
		"also serve the review pages, to approvers who open them at `URL`")
	flags.StringArrayVar(&f.daemon.Origins, "allow-origin", nil,
		"accept requests that carry the Origin `URL` (repeatable)")
	flags.Var((*durationValue)(&f.daemon.DriftEvery), "drift-every", "read the records that are due every `DURATION`")
	flags.StringVar(&f.daemon.Webhook, "webhook", "", "post the report of a sweep that finds drift to `URL`")
	a.addVariableFlags(cmd.Flags())
	f.addTo(cmd, sharedMaxCalls, serveShutdownTimeout)
	return cmd
}

func (a *app) checkServeFlags(cmd *cobra.Command, f serveFlags) error {
	shared := f.daemon.Socket != "" || f.daemon.HTTP != ""
	switch {
	case a.connect != "":
		return usageError(cmd, "serve is the daemon, and cannot --connect to one")
	case f.stdio == shared:
		return usageError(cmd, "give either --stdio, or one or both of --socket and --http")
	case shared && a.actor != "":
		return usageError(cmd, "--actor goes only with --stdio: a daemon learns each actor from the connection")
	case f.stdio && f.daemon.DriftEvery > 0:
		return usageError(cmd, "--drift-every needs --socket or --http")
	}
	for _, rule := range []struct{ flag, needs string }{
		{"tls-cert", "tls-key"},
		{"tls-key", "tls-cert"},
		{"tls-cert", "http"},
		{"allow-origin", "http"},
		{"public-url", "http"},
		{"socket-mode", "socket"},
		{"webhook", "drift-every"},
	} {
		if cmd.Flags().Changed(rule.flag) && !cmd.Flags().Changed(rule.needs) {
			return usageError(cmd, "--%s needs --%s", rule.flag, rule.needs)
		}
	}
	if f.daemon.Webhook != "" {
		return notify.Check(f.daemon.Webhook)
	}
	return nil
}

func (a *app) serveEditor(cmd *cobra.Command, f serverFlags) error {
	if !cmd.Flags().Changed("max-concurrent-calls") {
		f.maxCalls = stdioMaxCalls
	}
	if !cmd.Flags().Changed("shutdown-timeout") {
		f.shutdownTimeout = stdioShutdownTimeout
	}
	front, err := a.front(cmd, f, slog.LevelWarn)
	if err != nil {
		return err
	}
	return a.serveBehindRelay(front, f, func(life door.Lifetime, toolbox *tools.Toolbox) error {
		peer := rpc.Peer{Actor: a.actor}
		if a.actor == "" {
			peer = rpc.Peer{Actor: front.AgentName("jsonrpc"), PID: front.AgentPID()}
		}
		return rpc.NewServer(front, toolbox).ServeStream(life, a.stdin, a.protocolOutput(), peer, life.Close)
	})
}

func (a *app) serveDaemon(cmd *cobra.Command, f serveFlags) error {
	mode, err := strconv.ParseUint(f.socketMode, 8, 9)
	if err != nil {
		return usageError(cmd, "--socket-mode must be octal permissions, such as 0660")
	}
	f.daemon.SocketMode = fs.FileMode(mode)
	if f.daemon.PublicURL != "" {
		f.daemon.PublicURL, err = web.ParseOrigin(f.daemon.PublicURL)
		if err != nil {
			return err
		}
	}
	if f.daemon.TLSCert != "" {
		f.daemon.TLSCert = a.path(f.daemon.TLSCert)
		f.daemon.TLSKey = a.path(f.daemon.TLSKey)
	}
	if f.daemon.Socket != "" {
		f.daemon.Socket = a.path(f.daemon.Socket)
	}
	front, err := a.front(cmd, f.serverFlags, slog.LevelInfo)
	if err != nil {
		return err
	}
	return a.serveEngine(front, f.serverFlags, func(life door.Lifetime, toolbox *tools.Toolbox) error {
		return daemon.Run(life, front, toolbox, f.daemon)
	})
}
