package engine

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"sync"

	"github.com/plangate/plangate/engine/internal/addr"
	"github.com/plangate/plangate/engine/internal/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/transcripts"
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
func (e *Engine) stateLocation() string {
	location := e.options.State
	if location == "" {
		location = ".plangate"
	}
	if state.IsURL(location) || filepath.IsAbs(location) {
		return location
	}
	return filepath.Join(e.Root(), location)
}

// openState returns the store, with the locks of dead processes reclaimed.
// Only with create set does it start a state where there is none.
func (e *Engine) openState(ctx context.Context, create bool) (store *state.Store, created bool, err error) {
	location := e.stateLocation()
	for range 2 { // The store at hand may be that of a state that has since been deleted or replaced.
		if store, created, err = e.states.get(ctx, location, create, store); err != nil {
			return nil, false, err
		}
		store.SetMaxOpenPlans(e.options.Limits.withDefaults().MaxStoredPlans)
		if err = store.Recover(ctx); !fault.Is(err, fault.StateMissing) {
			break
		}
	}
	return store, created, err
}

// call is one use case in progress.
type call struct {
	store *state.Store
	// entry is what the transcript will say. A use case may add PlanID, Txn and Message.
	entry transcripts.Entry
	// wanted is set once the call must be in the transcript, and written once it is.
	wanted, written bool
}

// call runs a use case on an existing state. Every call of a tool, and every act that
// commits or tries to, gets one transcript entry. The arguments must hold no secret.
func (e *Engine) call(ctx context.Context, caller Caller, act string, arguments any, run func(*call) error) error {
	store, _, err := e.openState(ctx, false)
	if err != nil {
		return fault.From(err, fault.StateError)
	}
	c := &call{store: store, entry: newEntry(caller, act, arguments), wanted: !caller.Direct}
	if err = run(c); err != nil {
		failure := fault.From(err, fault.StateError)
		c.entry.Outcome, c.entry.Message, err = string(failure.Name), failure.Message, failure
	}
	if c.wanted && !c.written {
		// An answer is given even if it cannot be transcribed: on a full disk, reading must still work.
		if lost := c.commit(context.WithoutCancel(ctx), func(*state.Tx) error { return nil }); lost != nil && e.options.Logger != nil {
			e.options.Logger.Error("a call is missing from the transcript", "act", act, "actor", caller.Actor, "error", lost)
		}
	}
	return err
}

func newEntry(caller Caller, act string, arguments any) transcripts.Entry {
	entry := transcripts.Entry{Actor: caller.Actor, Act: act, Outcome: "ok"}
	if data, err := json.Marshal(arguments); err == nil && string(data) != "null" {
		entry.Arguments = data
	}
	return entry
}

// commit makes a change and transcribes the call, in one transaction.
func (c *call) commit(ctx context.Context, change func(*state.Tx) error) error {
	err := c.store.Update(ctx, func(tx *state.Tx) error {
		if err := change(tx); err != nil {
			return err
		}
		return tx.Transcribe(c.entry)
	})
	c.wanted, c.written = true, err == nil
	return err
}

// requireDirect refuses an operator's act to a caller that has only the tools.
func requireDirect(caller Caller, what string) error {
	if caller.Direct {
		return nil
	}
	return fault.New(fault.Forbidden, "Ask an operator to run it on the command line, with direct access to the state.",
		"%s needs direct access to the state", what)
}

// parseAddrs reads the addresses of an argument, and sorts them. Nil stays nil, and an empty list is refused.
func parseAddrs(argument string, texts []string) ([]addr.Addr, error) {
	const next = `Give addresses such as web, conf.api, pool[0] or svc."a-b".`
	if texts != nil && len(texts) == 0 {
		return nil, fault.New(fault.InvalidArgument, next, "%s is an empty list", argument)
	}
	var addrs []addr.Addr
	for _, text := range texts {
		a, err := addr.Parse(text)
		if err != nil {
			return nil, fault.New(fault.InvalidArgument, next, "%s: %v", argument, err)
		}
		addrs = append(addrs, a)
	}
	return addr.Sorted(addrs), nil
}

// parseRoot reads an optional address; none is the root, which covers everything.
func parseRoot(argument, text string) (addr.Addr, error) {
	if text == "" {
		return "", nil
	}
	addrs, err := parseAddrs(argument, []string{text})
	if err != nil {
		return "", err
	}
	return addrs[0], nil
}
