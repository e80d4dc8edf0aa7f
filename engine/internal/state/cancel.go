package state

import (
	"context"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

// cancelPeriod is how often an apply that writes nothing looks whether it was cancelled.
const cancelPeriod = 500 * time.Millisecond

// Cancellation asks a running apply to stop. The apply keeps its locks until it has recorded its own end.
type Cancellation struct {
	// Actor is who asked.
	Actor string `json:"actor"`
	// Now is set if the running operations are to be abandoned, and not waited for.
	Now bool `json:"now,omitempty"`
}

// Cancel leaves a cancellation for the process that runs a transaction. It never softens an earlier one.
func (tx *Tx) Cancel(id string, cancellation Cancellation) error {
	txn, err := tx.Txn(id)
	if err != nil {
		return err
	}
	h, running, err := load[holder](tx, runningPrefix+id)
	if err != nil {
		return err
	}
	if !running {
		return fault.New(fault.InvalidArgument, `Run "plangate state locks" to see which applies are running.`,
			"%s is not running: it ended as %s", id, txn.Status)
	}
	if h.Cancelled == nil || !h.Cancelled.Now {
		h.Cancelled = &cancellation
	}
	tx.holders = nil
	return tx.put(runningPrefix+id, h)
}

// Cancellation returns that of a running transaction, or nil if it has none.
func (tx *Tx) Cancellation(id string) (*Cancellation, error) {
	h, _, err := load[holder](tx, runningPrefix+id)
	return h.Cancelled, err
}

// OnCancel calls heed, which must not block, each time the journal finds its transaction cancelled.
//
// Every write looks, so an operation that ends after the cancellation was stored starts no other.
// Between writes the journal looks periodically, until stop is called.
func (j *Journal) OnCancel(heed func(Cancellation)) (stop func()) {
	j.heed.Store(&heed)
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(cancelPeriod):
			}
			// A missed look is made up by the next, and the apply's own writes report a lasting failure.
			_ = fault.Contain(func() error { return j.store.View(ctx, j.noticeCancel) })
		}
	}()
	return stop
}

func (j *Journal) noticeCancel(tx *Tx) error {
	cancellation, err := tx.Cancellation(j.txn.ID)
	if heed := j.heed.Load(); heed != nil && cancellation != nil {
		(*heed)(*cancellation)
	}
	return err
}
