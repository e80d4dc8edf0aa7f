package report

import (
	"sync"
	"time"
)

// Listeners passes events, one at a time, to those who are listening now. The zero value is ready.
type Listeners struct {
	mu        sync.Mutex
	receivers map[*func(Event)]bool // guarded by mu
}

// Join sends events to receive, which may be nil, until leave is called.
func (l *Listeners) Join(receive func(Event)) (leave func()) {
	if receive == nil {
		return func() {}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.receivers == nil {
		l.receivers = map[*func(Event)]bool{}
	}
	l.receivers[&receive] = true
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.receivers, &receive)
	}
}

// Emit stamps an event with the time, and passes it on.
func (l *Listeners) Emit(event Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	event.Time = time.Now().UTC()
	for receive := range l.receivers {
		(*receive)(event)
	}
}
