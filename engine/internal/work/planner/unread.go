package planner

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// Unread is a node that a survey could not read or plan.
type Unread struct {
	Addr addr.Addr
	Err  *fault.Error
}

// giveUpAfter is how many reads of a provider instance may fail, with none that succeeds,
// before the rest are not tried. Each might wait for a timeout.
const giveUpAfter = 20

// unreadNodes collects the failures of a survey. The zero value is ready.
type unreadNodes struct {
	mu       sync.Mutex
	errs     map[addr.Addr]*fault.Error // guarded by mu
	failures map[addr.Addr]int          // guarded by mu; by provider instance
	answered map[addr.Addr]bool         // guarded by mu; by provider instance
}

// tolerate returns err, unless it is a provider's failure in a survey. Then it notes the node at a as unread.
func (p *planner) tolerate(ctx context.Context, a addr.Addr, err error) error {
	if err == nil || !p.Survey || ctx.Err() != nil || !fault.Is(err, fault.ProviderError) {
		return err
	}
	u := &p.unread
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.errs == nil {
		u.errs = map[addr.Addr]*fault.Error{}
	}
	u.errs[a] = fault.From(err, fault.ProviderError)
	return nil
}

func (p *planner) isUnread(s *subject) bool { return p.unread.has(s.node.Addr) }

func (u *unreadNodes) has(a addr.Addr) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.errs[a] != nil
}

func (u *unreadNodes) list() []Unread {
	u.mu.Lock()
	defer u.mu.Unlock()
	var list []Unread
	for _, a := range slices.Sorted(maps.Keys(u.errs)) {
		list = append(list, Unread{Addr: a, Err: u.errs[a]})
	}
	return list
}

// attempt makes a read through a provider instance, unless that has been given up.
func (u *unreadNodes) attempt(instance addr.Addr, read func() (*reading, error)) (*reading, error) {
	u.mu.Lock()
	hopeless := u.failures[instance] >= giveUpAfter && !u.answered[instance]
	u.mu.Unlock()
	if hopeless {
		return nil, fault.New(fault.ProviderError, "Remove the cause of the other failures, then try again.",
			"not read, since the first %d reads through %s failed", giveUpAfter, instance)
	}

	result, err := read()
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.failures == nil {
		u.failures = map[addr.Addr]int{}
		u.answered = map[addr.Addr]bool{}
	}
	if err != nil {
		u.failures[instance]++
	} else {
		u.answered[instance] = true
	}
	return result, err
}
