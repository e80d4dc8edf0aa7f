package state

import (
	"sync"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

const (
	writeAttempts = 6
	firstPause    = 50 * time.Millisecond
)

// retry makes a write, and again for a while if the storage fails.
func retry(write func() error) error {
	pause := firstPause
	for attempt := 1; ; attempt++ {
		err := write()
		if attempt == writeAttempts || !fault.Is(err, fault.StateError) {
			return err
		}
		time.Sleep(pause)
		pause *= 2
	}
}

// backlog holds intents back while results are being retried. A disk that is nearly full
// still takes the small intents, and each would lead to another result that it cannot take.
type backlog struct {
	mu      sync.Mutex
	results int           // guarded by mu
	cleared chan struct{} // guarded by mu; closed when results falls to zero
	lost    bool          // guarded by mu
}

// retry is the package's retry for a result, which is in the backlog from its first failure on.
func (b *backlog) retry(write func() error) error {
	entered := false
	err := retry(func() error {
		err := write()
		if !entered && fault.Is(err, fault.StateError) {
			entered = true
			b.enter()
		}
		return err
	})
	if entered {
		b.leave(err != nil)
	}
	return err
}

func (b *backlog) enter() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.results++
	if b.results == 1 {
		b.cleared = make(chan struct{})
	}
}

func (b *backlog) leave(lost bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lost = b.lost || lost
	b.results--
	if b.results == 0 {
		close(b.cleared)
	}
}

// await returns once no result is waiting, with an error if one was given up.
func (b *backlog) await() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.results > 0 {
		cleared := b.cleared
		b.mu.Unlock()
		<-cleared
		b.mu.Lock()
	}
	if b.lost {
		return fault.New(fault.Interrupted, "Plan again once the state works.",
			"nothing more was started, since results cannot be stored")
	}
	return nil
}
