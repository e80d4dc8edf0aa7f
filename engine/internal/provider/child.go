package provider

import (
	"context"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// child is go-plugin's runner for a provider. Unlike the stock one it shares no stream
// with us, ties the provider's life to ours, and keeps its last words.
type child struct {
	cmd    *exec.Cmd
	output output
	log    *logFile
	stdout io.ReadCloser
	exited chan struct{} // closed when cmd.ProcessState and output are final

	socketDir, socket string
	// started ends the watch on the context under which the child is being started.
	started func() bool
	abandon chan struct{}
}

func newChild(ctx context.Context, cmd *exec.Cmd, log *logFile) *child {
	c := &child{cmd: cmd, log: log, exited: make(chan struct{}), abandon: make(chan struct{})}
	c.started = context.AfterFunc(ctx, func() { close(c.abandon) })
	return c
}

// stderr returns the writer for one of the two streams that a provider's standard error arrives on.
func (c *child) stderr() io.Writer { return io.MultiWriter(&c.output, c.log.stream()) }

func (c *child) Start(context.Context) error {
	stdout, writer := io.Pipe()
	c.stdout = stdout
	c.cmd.Stdout = writer
	c.cmd.Stderr = c.stderr()
	// A program that the provider left running may hold its streams open.
	c.cmd.WaitDelay = time.Second
	result := make(chan error)
	go c.run(result, writer)
	if err := <-result; err != nil {
		return err
	}
	go func() {
		select {
		case <-c.abandon:
			c.kill()
		case <-c.exited:
		}
	}()
	return nil
}

// run keeps its thread until the child exits, because Linux kills the child when the thread that started it ends.
func (c *child) run(started chan<- error, stdout io.Closer) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(c.exited)
	untie, err := startTied(c.cmd)
	started <- err
	if err != nil {
		return
	}
	_ = c.cmd.Wait() // ProcessState tells how it ended
	untie()
	_ = stdout.Close()
}

// connected removes the socket, so that nobody else can reach a provider that is about
// to hold credentials and nothing is left behind if we are killed.
func (c *child) connected() error {
	if !c.started() {
		return context.Canceled
	}
	c.removeSocket()
	return nil
}

func (c *child) removeSocket() {
	// An old provider puts its socket in the temporary directory, and not in socketDir.
	if info, err := os.Lstat(c.socket); err == nil && info.Mode().Type() == os.ModeSocket {
		_ = os.Remove(c.socket)
	}
	_ = os.RemoveAll(c.socketDir)
}

// awaitExit gives the child some time to end by itself, then ends it.
func (c *child) awaitExit(grace time.Duration) {
	deadline := time.AfterFunc(grace, c.kill)
	defer deadline.Stop()
	<-c.exited
}

func (c *child) kill() {
	_ = c.cmd.Process.Kill() // fails only when it has already exited
}

func (c *child) Kill(context.Context) error {
	c.kill()
	return nil
}

func (c *child) Wait(context.Context) error {
	<-c.exited
	return nil
}

func (c *child) ID() string {
	if c.cmd.Process == nil {
		return ""
	}
	return strconv.Itoa(c.cmd.Process.Pid)
}

func (c *child) PluginToHost(network, address string) (string, string, error) {
	if network == "unix" {
		c.socket = address
	}
	return network, address, nil
}

func (c *child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

func (c *child) Name() string                    { return c.cmd.Path }
func (c *child) Diagnose(context.Context) string { return "" }
func (c *child) Stdout() io.ReadCloser           { return c.stdout }

// Stderr is empty: the stream goes to c.output, so that go-plugin does not parse each line of it.
func (c *child) Stderr() io.ReadCloser { return io.NopCloser(strings.NewReader("")) }
