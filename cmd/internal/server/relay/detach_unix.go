//go:build unix

package relay

import (
	"os"
	"os/exec"
	"syscall"
)

// Supported reports whether this system can run a relay.
const Supported = true

// detach puts a command beyond the signals that its parent's process group and terminal get.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func inheritLink() *os.File {
	syscall.CloseOnExec(linkDescriptor)
	return os.NewFile(linkDescriptor, "relay")
}
