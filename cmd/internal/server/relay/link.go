package relay

import (
	"io"
	"os"
	"strconv"
)

const (
	// pidVariable tells the engine's process that it is one, and which process is its relay.
	pidVariable = "PLANGATE_RELAY_PID"
	// linkDescriptor is the first after the standard streams.
	linkDescriptor = 3
)

// Link is the engine's connection with its relay.
type Link struct {
	// PID is the relay's process.
	PID  int
	pipe *os.File
}

// Behind reports whether a relay started this process. No process that this one starts inherits the link.
func Behind() (Link, bool) {
	pid, err := strconv.Atoi(os.Getenv(pidVariable))
	if err != nil || !Supported {
		return Link{}, false
	}
	_ = os.Unsetenv(pidVariable) // It fails only for a name that is not valid.
	return Link{PID: pid, pipe: inheritLink()}, true
}

// OnBreak waits until the relay has ended or let go, and then calls broken.
func (l Link) OnBreak(broken func()) {
	_, _ = io.Copy(io.Discard, l.pipe) // An error is a break too.
	broken()
}
