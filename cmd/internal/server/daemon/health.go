package daemon

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plangate/plangate/engine"
)

// healthPatience is how long /healthz waits for the state before it answers with what it last found.
// Probes often allow one second, and a database that is slow is no reason to restart the daemon.
const healthPatience = 500 * time.Millisecond

// health is what the daemon knows of its key. Anyone may ask, so requests share one look at the state.
type health struct {
	lockedOut atomic.Bool

	mu sync.Mutex
	// looking is closed when the look in progress ends, and is nil if there is none.
	looking chan struct{} // guarded by mu
}

func (d *daemon) serveHealth(w http.ResponseWriter, _ *http.Request) {
	select {
	case <-d.startKeyCheck():
	case <-time.After(healthPatience):
	}
	if d.health.lockedOut.Load() {
		// The error itself names the state and its recipients, and this client has shown no token.
		http.Error(w, "the state is encrypted, and the daemon has no key that opens it; its log says more",
			http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ok") // A client that left needs no answer.
}

// startKeyCheck starts a look at the state unless one is in progress. The channel is closed at its end.
func (d *daemon) startKeyCheck() <-chan struct{} {
	h := &d.health
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.looking == nil {
		h.looking = make(chan struct{})
		go func() {
			d.checkKey()
			h.mu.Lock()
			defer h.mu.Unlock()
			close(h.looking)
			h.looking = nil
		}()
	}
	return h.looking
}

// checkKey notes whether the daemon is locked out of its state, and logs when that begins.
func (d *daemon) checkKey() {
	defer d.front.Survive("checking the state's key")
	err := d.front.Engine.CheckKey(d.life.Aborted)
	if err != nil && !d.health.lockedOut.Load() {
		failure := engine.AsError(err, engine.StateError)
		d.front.Logger.Error("the daemon cannot open its state", "error", failure.Message, "next", failure.Next)
	}
	d.health.lockedOut.Store(err != nil)
}
