package relay

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

// leaveAfter is how long a relay that was told to go waits for an engine that has nothing left to finish.
const leaveAfter = time.Second

// Run starts this program again with that command line, and copies its standard streams until it exits.
// It returns the engine's exit code, or 0 if it leaves the engine to finish its operations alone.
//
// The first of SIGINT, SIGTERM, SIGHUP and the end of input ends the engine's input, so that it answers
// what it has and stops. Any signal after that breaks the link.
func Run(commandLine []string, stdin io.Reader, stdout, stderr io.Writer, logger *slog.Logger) (int, error) {
	stops := make(chan os.Signal, 2)
	signal.Notify(stops, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(stops)
	// A write to a client that has gone must fail, and not end the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	e, err := start(commandLine, stdout, stderr)
	if err != nil {
		return 0, err
	}
	defer e.link.Close()
	inputEnded := make(chan struct{})
	go func() {
		_, _ = io.Copy(e.input, stdin) // Whichever side fails, there is no more input.
		close(inputEnded)
	}()

	select {
	case <-e.exited:
		return e.outcome()
	case <-inputEnded:
	case <-stops:
	}
	_ = e.input.Close() // An engine that has exited needs no telling.

	select {
	case <-e.exited:
		return e.outcome()
	case <-stops:
	}
	_ = e.link.Close()

	select {
	case <-e.exited:
		return e.outcome()
	case <-time.After(leaveAfter):
		logger.Warn("the engine will exit once its running operations are recorded", "pid", e.cmd.Process.Pid)
		return 0, nil
	}
}

// engine is the process behind the relay.
type engine struct {
	cmd         *exec.Cmd
	input, link io.WriteCloser
	// exited is closed once the process has ended and all its output is passed on.
	exited chan struct{}
}

func start(commandLine []string, stdout, stderr io.Writer) (*engine, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program)
	cmd.Args = commandLine
	cmd.Env = append(os.Environ(), pidVariable+"="+strconv.Itoa(os.Getpid()))
	detach(cmd)
	// The engine gets pipes of its own. If it held the client's, a client that had killed the relay
	// would still wait for their end.
	cmd.Stdout = struct{ io.Writer }{stdout}
	cmd.Stderr = struct{ io.Writer }{stderr}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	theirLink, link, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirLink.Close()
	cmd.ExtraFiles = []*os.File{theirLink}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, link.Close())
	}

	e := &engine{cmd: cmd, input: input, link: link, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // The outcome is read from ProcessState.
		close(e.exited)
	}()
	return e, nil
}

func (e *engine) outcome() (int, error) {
	if state := e.cmd.ProcessState; !state.Exited() {
		return 0, errors.New(state.String())
	}
	return e.cmd.ProcessState.ExitCode(), nil
}
