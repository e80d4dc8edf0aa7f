package cli

import (
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/cmd/internal/server/notify"
	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/tools"
)

// The calls that one actor may have in progress. A client on stdio has the server to itself.
const (
	sharedMaxCalls = 64
	stdioMaxCalls  = 1024
)

// How long running operations get to finish when a server stops. A service manager is waiting for a daemon.
// Nobody waits for a server on stdio, which is stopped whenever a user closes a window.
const (
	serveShutdownTimeout = 30 * time.Second
	stdioShutdownTimeout = time.Hour
)

// serverFlags are the flags that mcp and serve share.
type serverFlags struct {
	requestBytes, resultBytes int64
	requestDepth, maxCalls    int
	shutdownTimeout           time.Duration
	// notify is the URL that activity is posted to, or empty.
	notify string
}

func defaultServerFlags(maxCalls int, shutdownTimeout time.Duration) serverFlags {
	limits := tools.DefaultLimits()
	return serverFlags{
		requestBytes:    int64(limits.RequestBytes),
		resultBytes:     int64(limits.ResultBytes),
		requestDepth:    limits.RequestDepth,
		maxCalls:        maxCalls,
		shutdownTimeout: shutdownTimeout,
	}
}

func (f *serverFlags) addTo(cmd *cobra.Command, maxCalls int, shutdownTimeout time.Duration) {
	*f = defaultServerFlags(maxCalls, shutdownTimeout)
	flags := cmd.Flags()
	flags.Var((*sizeValue)(&f.requestBytes), "max-request-bytes", "refuse a request longer than `SIZE`")
	flags.Var((*countValue)(&f.requestDepth), "max-request-depth", "refuse a request nested more than `N` deep")
	flags.Var((*sizeValue)(&f.resultBytes), "max-result-bytes", "page a tool's result after `SIZE` of JSON")
	flags.Var((*countValue)(&f.maxCalls), "max-concurrent-calls", "refuse an actor who has `N` calls in progress")
	flags.Var((*durationValue)(&f.shutdownTimeout), "shutdown-timeout",
		"when stopping, give running operations `DURATION` to finish")
	flags.StringVar(&f.notify, "notify", "",
		"post to `URL` when a plan waits, is ruled on or applied, and on new drift (default $PLANGATE_NOTIFY)")
}

// resolveNotify completes and checks --notify. A client of a daemon has no state to learn from.
func (a *app) resolveNotify(cmd *cobra.Command, f *serverFlags) error {
	given := cmd.Flags().Changed("notify")
	if given && a.connect != "" {
		return usageError(cmd, "--notify cannot be used with --connect: give it to the daemon")
	}
	if !given && a.connect == "" {
		f.notify = env("NOTIFY")
	}
	if !given && f.notify == "" {
		return nil
	}
	if notify.Check(f.notify) != nil {
		return usageError(cmd, "--notify, or else PLANGATE_NOTIFY, must be a URL that begins with http:// or https://")
	}
	return nil
}

// front returns a front without an engine, whose logs of that level and above go to standard error.
func (a *app) front(cmd *cobra.Command, f serverFlags, level slog.Level) (*door.Front, error) {
	const most = 1 << 30
	if f.resultBytes < tools.MinResultBytes || f.resultBytes > most || f.requestBytes > most {
		return nil, usageError(cmd,
			"--max-result-bytes must be at least %dKiB, and neither it nor --max-request-bytes more than 1GiB",
			tools.MinResultBytes>>10)
	}
	if a.verbose {
		level = slog.LevelDebug
	}
	options := &slog.HandlerOptions{Level: level}
	var handler slog.Handler = slog.NewTextHandler(a.stderr, options)
	if a.json {
		handler = slog.NewJSONHandler(a.stderr, options)
	}
	a.json = false // Standard output belongs to the protocol, even when the server fails.
	limits := tools.Limits{
		RequestBytes: int(f.requestBytes),
		RequestDepth: f.requestDepth,
		ResultBytes:  int(f.resultBytes),
	}
	logger := slog.New(handler)
	return &door.Front{Limits: limits, MaxCalls: f.maxCalls, Logger: logger, Waits: engine.NewWaits(logger)}, nil
}
