package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/door"
	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/tools"
)

// The calls that one actor may have in progress. A client on stdio has the server to itself.
const (
	sharedMaxCalls = 64
	stdioMaxCalls  = 1024
)

// serverFlags are the flags that mcp and serve share.
type serverFlags struct {
	requestBytes, resultBytes int64
	requestDepth, maxCalls    int
	shutdownTimeout           time.Duration
}

func (f *serverFlags) addTo(cmd *cobra.Command, maxCalls int) {
	limits := tools.DefaultLimits()
	*f = serverFlags{int64(limits.RequestBytes), int64(limits.ResultBytes), limits.RequestDepth, maxCalls, 30 * time.Second}
	flags := cmd.Flags()
	flags.Var((*sizeValue)(&f.requestBytes), "max-request-bytes", "refuse a request longer than `SIZE`")
	flags.Var((*countValue)(&f.requestDepth), "max-request-depth", "refuse a request nested more than `N` deep")
	flags.Var((*sizeValue)(&f.resultBytes), "max-result-bytes", "page a tool's result after `SIZE` of JSON")
	flags.Var((*countValue)(&f.maxCalls), "max-concurrent-calls", "refuse an actor who has `N` calls in progress")
	flags.Var((*durationValue)(&f.shutdownTimeout), "shutdown-timeout", "when stopping, give running operations `DURATION` to finish")
}

// front returns a front without an engine, whose logs of that level and above go to standard error.
func (a *app) front(cmd *cobra.Command, f serverFlags, level slog.Level) (*door.Front, error) {
	const most = 1 << 30
	if f.resultBytes < tools.MinResultBytes || f.resultBytes > most || f.requestBytes > most {
		return nil, usageError(cmd, "--max-result-bytes must be at least %dKiB, and neither it nor --max-request-bytes more than 1GiB", tools.MinResultBytes>>10)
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
	return &door.Front{
		Limits:   tools.Limits{RequestBytes: int(f.requestBytes), RequestDepth: f.requestDepth, ResultBytes: int(f.resultBytes)},
		MaxCalls: f.maxCalls, Logger: slog.New(handler),
	}, nil
}

// serveEngine gives the front an engine, runs a server on it, and closes it.
func (a *app) serveEngine(front *door.Front, f serverFlags, serve func(door.Lifetime, *tools.Toolbox) error) error {
	options := a.engineOptions()
	options.Logger = front.Logger
	var err error
	if front.Engine, err = engine.Open(options); err != nil {
		return err
	}
	toolbox := tools.New(front.Engine, front.Limits)
	life, release := serverLifetime(f.shutdownTimeout)
	defer release()
	context.AfterFunc(life.Closing, toolbox.Drain)
	err = runServer(life, func() error { return serve(life, toolbox) })
	return errors.Join(err, front.Engine.Close(life.Aborted))
}

// serverLifetime closes at a signal. It aborts after the timeout, or at a signal that finds it closing:
// clients that end the input and then send SIGTERM will send SIGKILL next.
func serverLifetime(timeout time.Duration) (life door.Lifetime, release func()) {
	life = door.NewLifetime(context.Background())
	stops, brokenPipes := make(chan os.Signal, 2), make(chan os.Signal, 1)
	signal.Notify(stops, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// Otherwise a write to a client that has gone would kill the process in the middle of an apply.
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	go func() {
		defer life.Abort()
		select {
		case <-stops:
			life.Close()
		case <-life.Closing.Done():
		}
		select {
		case <-stops:
		case <-time.After(timeout):
		case <-life.Aborted.Done():
		}
	}()
	return life, func() {
		life.Abort()
		signal.Stop(stops)
	}
}

// runServer returns when serve does, or soon after an abort if serve is stuck writing to a client that does not read.
func runServer(life door.Lifetime, serve func() error) error {
	const stuckAfter = time.Second
	defer life.Close()
	served := make(chan error, 1)
	go func() { served <- serve() }()
	select {
	case err := <-served:
		return err
	case <-life.Aborted.Done():
	}
	select {
	case err := <-served:
		return err
	case <-time.After(stuckAfter):
		return nil
	}
}

// protocolOutput takes standard output for a protocol. Whatever else would write to it writes to standard error.
func (a *app) protocolOutput() *os.File {
	os.Stdout = a.stderr
	return a.stdout
}
