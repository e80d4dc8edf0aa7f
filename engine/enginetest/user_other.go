//go:build !linux

package enginetest

import (
	"os"
	"syscall"
)

// On these systems tests do not run as root, and each user has a temporary directory of their own.

func serverProcess() *syscall.SysProcAttr { return nil }

func tiedProcess() *syscall.SysProcAttr { return nil }

func giveToServer(string) error { return nil }

func ownDirectory(dir string) error { return os.MkdirAll(dir, 0o700) }
