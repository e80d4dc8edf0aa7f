package provider

import (
	"os/exec"
	"syscall"
)

// startTied starts a command that is killed when the calling thread ends.
// It gets a process group of its own, so that Ctrl-C at the terminal does not reach it.
func startTied(cmd *exec.Cmd) (untie func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	return func() {}, cmd.Start()
}
