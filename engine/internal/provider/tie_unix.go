//go:build unix && !linux

package provider

import (
	"os/exec"
	"syscall"
)

// startTied starts a command that is killed when this process ends, until untie is called.
// The kernel offers no such tie, so a shell leads the command's process group and kills it
// when a pipe from us closes. Ctrl-C at the terminal does not reach that group.
func startTied(cmd *exec.Cmd) (untie func(), err error) {
	watcher := exec.Command("/bin/sh", "-c", "read line; kill -s KILL 0")
	watcher.Env = []string{}
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := watcher.StdinPipe(); err != nil {
		return nil, err
	}
	if err := watcher.Start(); err != nil {
		return nil, err
	}
	untie = func() {
		_ = watcher.Process.Kill()
		_ = watcher.Wait()
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: watcher.Process.Pid}
	if err := cmd.Start(); err != nil {
		untie()
		return nil, err
	}
	return untie, nil
}
