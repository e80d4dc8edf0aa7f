package tools

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/plangate/plangate/engine"
)

const (
	// slowAfter is the least time after which a client's timeout is likely to have ended its call.
	slowAfter = 10 * time.Second
	// Work that nobody waits for, or its result, is kept this long after a call with wait, and after any other.
	keptAfterWait    = 5 * time.Minute
	keptAfterTimeout = time.Minute
	// mostUnattended bounds such work for one account. The oldest is dropped.
	mostUnattended = 16
)

// works holds the long calls that run, or whose results nobody has collected. The zero value is ready.
type works struct {
	mu  sync.Mutex
	all []*work // guarded by mu; oldest first
}

// sourceWatch tells whether the source has been edited since a work began.
type sourceWatch interface{ Changed() bool }

// work is one plan, why or drift.
type work struct {
	// These say which calls are the same.
	actor, tool string
	readOnly    bool
	arguments   any

	started time.Time
	source  sourceWatch
	cancel  context.CancelFunc
	// done is closed once result and err are set.
	done   chan struct{}
	result any
	err    error

	// arrived is signalled when a call joins.
	arrived chan struct{}
	// waiting counts the calls that wait now. promised is set once a call with wait was told that the work goes on.
	waiting  int         // guarded by works.mu
	promised bool        // guarded by works.mu
	expiry   *time.Timer // guarded by works.mu

	listenersMu sync.Mutex
	listeners   []*waiter // guarded by listenersMu
}

// waiter is one call that waits for a work.
type waiter struct {
	works *works
	work  *work
	// joined is set unless this call started the work.
	joined   bool
	hasWait  bool
	progress func(engine.Event)
}

func (w *work) isDone() bool {
	select {
	case <-w.done:
		return true
	default:
		return false
	}
}

func (w *work) isSlow() bool { return time.Since(w.started) >= slowAfter }

func (w *work) isFor(caller engine.Caller, arguments any) bool {
	return w.actor == caller.Actor && w.tool == caller.Command && w.readOnly == caller.ReadOnly &&
		reflect.DeepEqual(w.arguments, arguments)
}

// join has a call wait for the work that the same call started earlier, or else starts it.
func (ws *works) join(ctx context.Context, c call, arguments any, hasWait bool, run boundCall) *waiter {
	wt := &waiter{works: ws, hasWait: hasWait, progress: c.caller.Progress}
	earlier := ws.find(c.caller, arguments, hasWait)
	// An edit since the work began is one that this call expects to see.
	if earlier != nil && !earlier.source.Changed() && wt.waitFor(earlier) {
		wt.joined = true
		return wt
	}
	// What the actor timed out on and did not ask for again must not hold up what it asks for now.
	ws.dropUnattended(func(w *work) bool { return w == earlier || (w.actor == c.caller.Actor && !w.promised) })

	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	w := &work{
		actor: c.caller.Actor, tool: c.caller.Command, readOnly: c.caller.ReadOnly, arguments: arguments,
		started: time.Now(), cancel: cancel, done: make(chan struct{}), arrived: make(chan struct{}, 1),
		waiting: 1, listeners: []*waiter{wt},
	}
	w.source = c.watchSource(&c.caller)
	wt.work = w
	ws.mu.Lock()
	ws.all = append(ws.all, w)
	ws.mu.Unlock()
	c.caller.Progress = w.tell
	c.caller.AwaitListener = func(ctx context.Context) error { return ws.awaitListener(ctx, w) }
	go w.run(ctx, c, run)
	return wt
}

// find returns the newest work that a call may join, or nil.
// Two plain calls side by side are two requests, unless the first is so old that its client has likely given up.
func (ws *works) find(caller engine.Caller, arguments any, hasWait bool) *work {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, w := range slices.Backward(ws.all) {
		if (hasWait || w.waiting == 0 || w.isSlow()) && w.isFor(caller, arguments) {
			return w
		}
	}
	return nil
}

func (w *work) run(ctx context.Context, c call, run boundCall) {
	defer close(w.done)
	defer w.cancel()
	// No door's recovery reaches this goroutine.
	w.err = engine.Contain(func() (err error) {
		w.result, err = run(ctx, c)
		return err
	})
}

// tell passes progress on to the calls that wait now.
func (w *work) tell(event engine.Event) {
	w.listenersMu.Lock()
	defer w.listenersMu.Unlock()
	for _, wt := range w.listeners {
		if wt.progress != nil {
			wt.progress(event)
		}
	}
}

// awaitListener returns once a call waits for the work, or was told that it goes on.
func (ws *works) awaitListener(ctx context.Context, w *work) error {
	for ctx.Err() == nil {
		ws.mu.Lock()
		wanted := w.waiting > 0 || w.promised
		ws.mu.Unlock()
		if wanted {
			return nil
		}
		select {
		case <-w.arrived:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// waitFor reports false if the work has been collected or dropped meanwhile.
func (wt *waiter) waitFor(w *work) bool {
	ws := wt.works
	ws.mu.Lock()
	held := slices.Contains(ws.all, w)
	if held {
		w.waiting++
	}
	ws.mu.Unlock()
	if !held {
		return false
	}
	wt.work = w
	w.listenersMu.Lock()
	w.listeners = append(w.listeners, wt)
	w.listenersMu.Unlock()
	select {
	case w.arrived <- struct{}{}:
	default:
	}
	return true
}

func (wt *waiter) stopListening() {
	w := wt.work
	w.listenersMu.Lock()
	defer w.listenersMu.Unlock()
	w.listeners = slices.DeleteFunc(w.listeners, func(other *waiter) bool { return other == wt })
}

// collect ends a call that has the result. The next such call starts anew.
func (wt *waiter) collect() {
	wt.stopListening()
	wt.works.mu.Lock()
	defer wt.works.mu.Unlock()
	wt.work.waiting--
	wt.works.drop(wt.work)
}

// leave ends a call that has no result, and reports whether the work goes on: for another call, or to keep it.
func (wt *waiter) leave(keep bool) (goesOn bool) {
	wt.stopListening()
	ws := wt.works
	w := wt.work
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w.waiting--
	w.promised = w.promised || (keep && wt.hasWait)
	switch {
	case w.waiting > 0:
		return true
	case !keep:
		ws.drop(w)
		return false
	}
	ws.keep(w)
	return true
}

// keep bounds how long, and beside how many others, a work stays unattended. The caller holds mu.
func (ws *works) keep(w *work) {
	lifetime := keptAfterTimeout
	if w.promised {
		lifetime = keptAfterWait
	}
	if w.expiry != nil {
		w.expiry.Stop()
	}
	w.expiry = time.AfterFunc(lifetime, func() { ws.dropUnattended(func(other *work) bool { return other == w }) })

	others := slices.DeleteFunc(slices.Clone(ws.all), func(other *work) bool {
		return other == w || other.waiting > 0 || AccountOf(other.actor) != AccountOf(w.actor)
	})
	if len(others) >= mostUnattended {
		ws.drop(others[0])
	}
}

// dropUnattended stops and forgets the chosen works that no call waits for.
func (ws *works) dropUnattended(chosen func(*work) bool) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, w := range slices.Clone(ws.all) {
		if w.waiting == 0 && chosen(w) {
			ws.drop(w)
		}
	}
}

// drop stops and forgets a work. The caller holds mu.
func (ws *works) drop(w *work) {
	w.cancel()
	if w.expiry != nil {
		w.expiry.Stop()
	}
	ws.all = slices.DeleteFunc(ws.all, func(other *work) bool { return other == w })
}
