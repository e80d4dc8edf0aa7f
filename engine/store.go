package engine

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
)

// stateCache keeps the store open between calls, and so its snapshot warm.
type stateCache struct {
	mu       sync.Mutex
	location string       // Guarded by mu.
	store    *state.Store // Guarded by mu.
	// retired holds stores that were replaced, which an apply may still be using.
	retired []*state.Store // Guarded by mu.
}

// get returns the store at location. It opens a new one in place of broken, if that is the one it has.
func (c *stateCache) get(ctx context.Context, location string, create bool, broken *state.Store) (*state.Store, bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.store != nil && c.store != broken && c.location == location {
		return c.store, false, nil
	}
	store, created, err := state.Open(ctx, location, create)
	if err != nil {
		return nil, false, err
	}
	if c.store != nil {
		c.retired = append(c.retired, c.store)
	}
	c.location, c.store = location, store
	return store, created, nil
}

func (c *stateCache) close() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, store := range append(c.retired, c.store) {
		if store != nil {
			err = errors.Join(err, store.Close())
		}
	}
	c.store, c.retired = nil, nil
	return err
}

// stateLocation returns the directory or URL of the state.
func (e *Engine) stateLocation() string { return locateState(e.Root(), e.options.State) }

// defaultState is where a root keeps its state unless it is told otherwise.
const defaultState = ".plangate"

// locateState resolves a state's place as an option or $settings gives it, which may be empty.
func locateState(root, location string) string {
	location = cmp.Or(location, defaultState)
	if state.IsURL(location) || filepath.IsAbs(location) {
		return location
	}
	return filepath.Join(root, location)
}

// openState returns the store, with the locks of dead processes reclaimed.
// Only with create set does it start a state where there is none.
func (e *Engine) openState(ctx context.Context, create bool) (store *state.Store, created bool, err error) {
	location := e.stateLocation()
	for range 2 { // The store at hand may be that of a state that has since been deleted or replaced.
		if store, created, err = e.states.get(ctx, location, create, store); err != nil {
			return nil, false, err
		}
		store.SetMaxOpenPlans(e.options.Limits.MaxStoredPlans)
		if err = store.Recover(ctx); !fault.Is(err, fault.StateMissing) {
			break
		}
	}
	return store, created, err
}
