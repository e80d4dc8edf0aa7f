package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/server/rpc"
	"github.com/plangate/plangate/engine"
)

const socketScheme = "unix:"

// daemonTarget is the daemon that --connect and the environment name. Its paths start in the root.
func (a *app) daemonTarget() rpc.Target {
	target := rpc.Target{Address: a.connect, Token: env("TOKEN")}
	if socket, local := strings.CutPrefix(a.connect, socketScheme); local && socket != "" {
		target.Address = socketScheme + a.path(socket)
	}
	if file := env("CA_FILE"); file != "" {
		target.CAFile = a.path(file)
	}
	return target
}

// checkNoClientPolicy refuses a policy that would judge nothing.
func (a *app) checkNoClientPolicy(cmd *cobra.Command) error {
	if a.connect != "" && len(a.policies) > 0 {
		return usageError(cmd, "--policy cannot be used with --connect: the daemon's own policies judge every plan")
	}
	return nil
}

func (s *session) dial() (release func() error, err error) {
	if err := s.checkNoClientPolicy(s.cmd); err != nil {
		return nil, err
	}
	client, err := rpc.NewClient(s.daemonTarget())
	if err != nil {
		return nil, err
	}
	// The daemon knows who is calling; --actor only adds a name under that.
	s.service = client
	s.caller = engine.Caller{Actor: s.actor}
	return client.Close, nil
}
