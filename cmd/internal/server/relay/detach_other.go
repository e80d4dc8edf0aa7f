//go:build !unix

package relay

import (
	"os"
	"os/exec"
)

// Supported reports whether this system can run a relay. Here a child inherits no numbered descriptor.
const Supported = false

func detach(*exec.Cmd) {}

func inheritLink() *os.File { return nil }
