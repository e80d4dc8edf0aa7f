package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/cmd/internal/server/notify"
	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/tools"
)

// serveFunc serves a protocol until its lifetime ends.
type serveFunc func(door.Lifetime, *tools.Toolbox) error

// serveEngine gives the front an engine, runs a server on it, and closes it.
func (a *app) serveEngine(front *door.Front, f serverFlags, serve serveFunc) error {
	options := a.engineOptions()
	options.Logger = front.Logger
	opened, err := engine.Open(options)
	if err != nil {
		return err
	}
	if err := checkKeyAtStart(opened); err != nil {
		_ = opened.Close(context.Background()) // It has done nothing that could be lost.
		return err
	}
	front.Engine = opened
	front.Waits = opened.Waits()
	for _, warning := range opened.PolicyWarnings(a.policies...) {
		front.Logger.Warn(warning)
	}
	toolbox := tools.NewScreened(front.Engine, front.Limits)
	life, operations, release := serverLifetime(f.shutdownTimeout)
	defer release()
	context.AfterFunc(life.Closing, toolbox.Drain)
	var notifier *notify.Notifier
	if f.notify != "" {
		notifier = notify.Start(front, f.notify)
	}
	err = runServer(life, func() error { return serve(life, toolbox) })
	if notifier != nil {
		// The end of an apply that was still running is news too.
		err = errors.Join(err, front.Engine.EndApplies(operations))
		notifier.Stop()
	}
	return errors.Join(err, front.Engine.Close(operations))
}

// checkKeyAtStart waits only briefly: a client gives its server seconds to start, and a database may come up later.
func checkKeyAtStart(opened *engine.Engine) error {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return opened.CheckKey(ctx)
}

// serverLifetime closes at a signal. After the timeout, or at a signal that finds it closing,
// it is aborted and the operations' context ends. An abort for any other reason cancels only the calls.
func serverLifetime(timeout time.Duration) (life door.Lifetime, operations context.Context, release func()) {
	operations, endOperations := context.WithCancel(context.Background())
	life = door.NewLifetime(operations)
	stops := make(chan os.Signal, 2)
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(stops, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// Otherwise a write to a client that has gone would kill the process in the middle of an apply.
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	go func() {
		defer endOperations()
		select {
		case <-stops:
			life.Close()
		case <-life.Closing.Done():
		}
		select {
		case <-stops:
		case <-time.After(timeout):
		case <-operations.Done():
		}
	}()
	return life, operations, func() {
		endOperations()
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
