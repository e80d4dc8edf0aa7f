package cli

import (
	"os"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/cmd/internal/server/relay"
	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/tools"
)

// serveBehindRelay is serveEngine for a server on stdio. It runs the engine in a second process,
// so that a client which kills this one cuts no operation short.
func (a *app) serveBehindRelay(front *door.Front, flags serverFlags, serve serveFunc) error {
	link, behind := relay.Behind()
	if relay.Supported && !behind {
		return a.runRelay(front)
	}
	return a.serveEngine(front, flags, func(life door.Lifetime, toolbox *tools.Toolbox) error {
		if behind {
			front.PID = link.PID
			go link.OnBreak(life.Abort)
		}
		return serve(life, toolbox)
	})
}

func (a *app) runRelay(front *door.Front) error {
	code, err := relay.Run(append([]string{os.Args[0]}, a.args...), a.stdin, a.stdout, a.stderr, front.Logger)
	if err != nil {
		return engine.NewError(engine.Interrupted, "Start the server again; the next plan shows what is left to do.",
			"the engine's process failed: "+err.Error())
	}
	return exitCode(code)
}
