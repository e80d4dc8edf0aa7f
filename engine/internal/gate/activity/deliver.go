package activity

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/state"
)

const (
	// deliveryLease is how long other servers leave a notification to the one that is sending it.
	deliveryLease = 30 * time.Second
	// DeliveryMemory is how long the state remembers that a notification was sent.
	DeliveryMemory = time.Hour
	// deliveryPatience bounds the wait for the state before a notification is sent, and after.
	deliveryPatience = 5 * time.Second
)

// ErrBeingDelivered says that another server is sending a notification. It may yet fail, so ask again.
var ErrBeingDelivered = errors.New("another server is sending the notification")

// Deliverer sends notifications in turn with the other servers of a state.
type Deliverer struct {
	States *state.Opener
	Logger *slog.Logger
}

// Once calls send, unless a server that shares the state has sent the activity with that id to that target.
// The state holds only a keyed hash of the target. If the state is away, send is called all the same:
// a notification is better repeated than lost.
func (d Deliverer) Once(ctx context.Context, target, id string, send func() error) error {
	store, key, earlier, err := d.claim(ctx, target, id)
	switch {
	case err != nil:
		d.Logger.Debug("a notification may be sent twice", "error", err)
		return send()
	case earlier != nil && earlier.Done:
		return nil
	case earlier != nil:
		return ErrBeingDelivered
	}
	sendErr := send()

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deliveryPatience)
	defer cancel()
	err = store.Update(ctx, func(tx *state.Tx) error {
		if sendErr != nil {
			return tx.PutDelivery(state.Delivery{Key: key}) // It has lapsed, so any server may try.
		}
		return tx.PutDelivery(state.Delivery{Key: key, Done: true, Until: tx.Now().Add(DeliveryMemory)})
	})
	if err != nil {
		d.Logger.Debug("a notification may be sent twice", "error", err)
	}
	return sendErr
}

// claim takes the lease on a delivery, or returns the note of whoever was first.
func (d Deliverer) claim(
	ctx context.Context, target, id string,
) (store *state.Store, key string, earlier *state.Delivery, err error) {
	ctx, cancel := context.WithTimeout(ctx, deliveryPatience)
	defer cancel()
	store, err = d.States.Open(ctx)
	if err != nil {
		return nil, "", nil, err
	}
	digest := plan.Digest(store.Key(), []byte("delivery\n"+target+"\n"+id))
	key = digest[len(digest)-24:]
	err = store.Update(ctx, func(tx *state.Tx) (err error) {
		earlier, err = tx.Delivery(key)
		if err != nil || earlier != nil {
			return err
		}
		return tx.PutDelivery(state.Delivery{Key: key, Until: tx.Now().Add(deliveryLease)})
	})
	return store, key, earlier, err
}
