package engine

import (
	"sync"
	"time"

	"github.com/plangate/plangate/engine/internal/model/report"
)

// Event is one step of a running plan, drift or apply.
type Event = report.Event

// The kinds and phases of an Event.
const (
	EventRefresh = report.EventRefresh
	EventRead    = report.EventRead
	EventCreate  = report.EventCreate
	EventUpdate  = report.EventUpdate
	EventDestroy = report.EventDestroy
	EventNote    = report.EventNote
	EventApply   = report.EventApply

	PhaseStart = report.PhaseStart
	PhaseDone  = report.PhaseDone
	PhaseError = report.PhaseError
)

// audience passes events, one at a time, to the callers that are listening now.
type audience struct {
	mu        sync.Mutex
	listeners map[*Caller]bool // guarded by mu
}

// join adds a caller until the returned function is called.
func (a *audience) join(caller Caller) (leave func()) {
	if caller.Progress == nil {
		return func() {}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.listeners == nil {
		a.listeners = map[*Caller]bool{}
	}
	a.listeners[&caller] = true
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.listeners, &caller)
	}
}

func (a *audience) emit(event Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	event.Time = time.Now().UTC()
	for listener := range a.listeners {
		listener.Progress(event)
	}
}
