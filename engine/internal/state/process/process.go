package process

import (
	"encoding/json"
	"os"
	"sync"
)

// ID names one process, even after its pid has been given to another.
type ID struct {
	Host string `json:"host"`
	PID  int    `json:"pid"`
	// Machine is the same across restarts of a host, and Boot is not. Either is empty if unknown.
	Machine string `json:"machine,omitempty"`
	Boot    string `json:"boot,omitempty"`
	// Namespace tells apart the containers of a host, which number their processes separately.
	Namespace string `json:"namespace,omitempty"`
	// Started is the process's start time, in the system's own terms.
	Started string `json:"started,omitempty"`
}

// Fate is what this process can tell about another.
type Fate int

// The fates.
const (
	// Unknown is the fate of a process on another host or in another container.
	Unknown Fate = iota
	Alive
	Dead
	// EarlierBoot means that this host was restarted since, or that a running clone of it has the process.
	EarlierBoot
)

var self = sync.OnceValue(func() ID {
	id := system()
	id.Host, _ = os.Hostname() // The name is only shown, and compared along with Machine.
	id.PID = os.Getpid()
	id.Started, _ = started(id.PID)
	return id
})

// Self identifies this process.
func Self() ID { return self() }

// FateOf never calls a running process Dead.
func FateOf(id ID) Fate {
	here := Self()
	switch {
	case id.Host != here.Host || id.Machine != here.Machine || id.Boot == "" || here.Boot == "":
		return Unknown
	case id.Boot != here.Boot && id.Machine != "":
		return EarlierBoot
	case id.Boot != here.Boot || id.Namespace != here.Namespace || id.PID <= 0:
		return Unknown
	}
	start, running := started(id.PID)
	if !running || start != "" && id.Started != "" && start != id.Started {
		return Dead
	}
	return Alive
}

// Of identifies a process beside this one, such as the one that started it.
func Of(pid int) ID {
	id := Self()
	id.PID = pid
	id.Started, _ = started(pid)
	return id
}

// Text spells the ID for a store of plain text.
func (id ID) Text() string {
	text, _ := json.Marshal(id) // Text and numbers always marshal.
	return string(text)
}

// HasEnded reports whether the process of that Text is known to be gone.
func HasEnded(text string) bool {
	var id ID
	if json.Unmarshal([]byte(text), &id) != nil {
		return false
	}
	fate := FateOf(id)
	return fate == Dead || fate == EarlierBoot
}
