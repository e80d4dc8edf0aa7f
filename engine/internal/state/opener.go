package state

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state/kv/sealed"
)

// DefaultDir is where a root keeps its state unless it is told otherwise.
const DefaultDir = ".plangate"

// Locate resolves a state's place as an option or a root's settings give it, which may be empty.
func Locate(root, location string) string {
	location = cmp.Or(location, DefaultDir)
	if IsURL(location) || filepath.IsAbs(location) {
		return location
	}
	return filepath.Join(root, location)
}

// Opener keeps one state's store open between calls, and so its snapshot warm.
type Opener struct {
	Location string
	Access   Access
	// MaxOpenPlans is passed to [Store.SetMaxOpenPlans].
	MaxOpenPlans int

	mu    sync.Mutex
	store *Store // guarded by mu
	// retired holds stores that were replaced, which an apply may still be using.
	retired []*Store // guarded by mu
}

// Open returns the store, with the locks of dead processes reclaimed. It fails if there is no state.
func (o *Opener) Open(ctx context.Context) (*Store, error) {
	store, _, err := o.open(ctx, false)
	return store, err
}

// Create is Open, but starts a state where there is none.
func (o *Opener) Create(ctx context.Context) (store *Store, created bool, err error) {
	return o.open(ctx, true)
}

// CheckKey fails if the state is encrypted and the identity does not open it. It writes nothing.
// A state that is missing or out of reach passes, since nothing is known of its key.
func (o *Opener) CheckKey(ctx context.Context) error {
	store, _, err := o.get(ctx, false, nil)
	if err == nil {
		err = store.View(ctx, func(tx *Tx) error {
			_, err := tx.get(metaKey)
			return err
		})
	}
	if _, locked := errors.AsType[*sealed.LockedError](err); locked {
		return err
	}
	return nil
}

func (o *Opener) open(ctx context.Context, create bool) (store *Store, created bool, err error) {
	// The store at hand may be that of a state that has since been deleted or replaced.
	for range 2 {
		store, created, err = o.get(ctx, create, store)
		if err != nil {
			return nil, false, err
		}
		err = store.Recover(ctx)
		if !fault.Is(err, fault.StateMissing) {
			break
		}
	}
	return store, created, err
}

// get returns the store at hand, or a new one if that is none or is broken.
func (o *Opener) get(ctx context.Context, create bool, broken *Store) (*Store, bool, error) {
	o.mu.Lock()
	atHand := o.store
	o.mu.Unlock()
	if atHand != nil && atHand != broken {
		return atHand, false, nil
	}
	// Under the mutex, callers would wait one after another for a database that does not answer.
	store, created, err := o.Access.Open(ctx, o.Location, create)
	if err != nil {
		return nil, false, err
	}
	store.SetMaxOpenPlans(o.MaxOpenPlans)
	kept := o.keep(store, atHand)
	if kept != store {
		_ = store.Close() // Nothing has used it.
	}
	return kept, created, nil
}

// keep puts a new store in the place of the old one, unless another caller was quicker. It returns the one at hand.
func (o *Opener) keep(store, old *Store) *Store {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.store != nil && o.store != old {
		return o.store
	}
	if o.store != nil {
		o.retired = append(o.retired, o.store)
	}
	o.store = store
	return store
}

// Close closes every store that was opened.
func (o *Opener) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	var errs []error
	for _, store := range append(o.retired, o.store) {
		if store != nil {
			errs = append(errs, store.Close())
		}
	}
	o.store = nil
	o.retired = nil
	return errors.Join(errs...)
}
