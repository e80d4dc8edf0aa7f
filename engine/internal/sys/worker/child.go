package worker

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// inherited lists all that a worker sees of its parent's environment.
var inherited = []string{"GOCOVERDIR", "GODEBUG", "GORACE", "SystemRoot"}

// child is one running worker.
type child struct {
	cmd      *exec.Cmd
	requests *bufio.Writer
	replies  *bufio.Reader
	// exited is closed once the process has been reaped. Only then may stderr be read.
	exited chan struct{}
	stderr headBuffer
}

// startChild starts a worker, and calls onExit when it has ended for whatever reason.
func startChild(role string, memory int64, onExit func()) (*child, error) {
	cmd, err := selfCommand(roleFlag + role)
	if err != nil {
		return nil, err
	}
	cmd.Env = []string{memoryVariable + "=" + strconv.FormatInt(memory, 10)}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	c := &child{cmd: cmd, exited: make(chan struct{})}
	cmd.Stderr = &c.stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c.requests = bufio.NewWriter(in)
	c.replies = bufio.NewReader(out)
	go func() {
		_ = cmd.Wait() // The outcome is read from ProcessState.
		onExit()
		close(c.exited)
	}()
	return c, nil
}

// selfCommand runs this binary again. Where the system can name the running image,
// that is used, so a server whose file was upgraded still starts workers of its own version.
func selfCommand(argument string) (*exec.Cmd, error) {
	name, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(name, argument)
	const image = "/proc/self/exe"
	if _, err := os.Stat(image); err == nil {
		cmd.Path = image
	}
	cmd.Dir = filepath.VolumeName(name) + string(filepath.Separator)
	return cmd, nil
}

func (c *child) exchange(request frame, memory int64) (frame, error) {
	if err := writeFrame(c.requests, request); err != nil {
		return frame{}, err
	}
	return readFrame(c.replies, uint64(memory))
}

// kill ends the process and waits until it is gone.
func (c *child) kill() {
	_ = c.cmd.Process.Kill() // It may have ended already.
	<-c.exited
}

// outOfMemory reports whether a child that has exited did so for lack of memory.
func (c *child) outOfMemory() bool {
	if c.cmd.ProcessState.ExitCode() == exitMemory {
		return true
	}
	for _, sign := range []string{"out of memory", "cannot allocate memory", "stack overflow", "failed to allocate"} {
		if bytes.Contains(c.stderr, []byte(sign)) {
			return true
		}
	}
	return false
}

// panicked reports whether a child that has exited was ended by the Go runtime, as it is
// after a panic in a goroutine that its handler started.
func (c *child) panicked() bool {
	const exitPanic = 2
	return c.cmd.ProcessState.ExitCode() == exitPanic
}

// ending describes how a child exited, without its output, which may quote a secret.
func (c *child) ending() string { return fmt.Sprint(c.cmd.ProcessState) }

// headBuffer keeps the start of a stream, where the Go runtime names the cause of a crash.
type headBuffer []byte

func (b *headBuffer) Write(p []byte) (int, error) {
	const most = 4 << 10
	*b = append(*b, p[:min(len(p), most-len(*b))]...)
	return len(p), nil
}
