package waits

import (
	"log/slog"
	"sync"
	"time"
)

// Party is what was waited on.
type Party string

// The parties that plangate waits on.
const (
	Provider Party = "provider"
	Worker   Party = "worker"
	Database Party = "database"
	Client   Party = "client"
)

// Parties lists every party.
func Parties() []Party { return []Party{Provider, Worker, Database, Client} }

// Reporter logs and counts timeouts. It is safe for concurrent use, and a nil one reports nothing.
type Reporter struct {
	logger *slog.Logger

	mu     sync.Mutex
	counts map[Party]int // guarded by mu
}

// NewReporter returns a reporter that writes to logger.
func NewReporter(logger *slog.Logger) *Reporter {
	return &Reporter{logger: logger, counts: map[Party]int{}}
}

// TimedOut reports that a wait reached its bound. The details are slog's keys and values, and hold no secret.
func (r *Reporter) TimedOut(on Party, bound time.Duration, details ...any) {
	if r == nil {
		return
	}
	r.mu.Lock()
	r.counts[on]++
	r.mu.Unlock()
	r.logger.With("on", string(on), "bound", bound.String()).Warn("a wait timed out", details...)
}

// Count returns how many waits on a party have timed out.
func (r *Reporter) Count(on Party) int {
	if r == nil {
		return 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.counts[on]
}
