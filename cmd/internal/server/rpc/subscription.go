package rpc

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/plangate/plangate/engine"
)

// subscription sends a session the changes of plan status.
type subscription struct {
	stop context.CancelFunc
	// ended is closed after err is set.
	ended chan struct{}
	err   error
}

// subscribe returns once every later change will be sent. If the watch then fails, the
// session is closed: a client that went on waiting would never learn of it.
func (s *session) subscribe(ctx context.Context) error {
	if !s.canNotify {
		return engine.NewError(engine.InvalidArgument, "Send the header Accept: text/event-stream.",
			"notifications cannot reach this request")
	}
	if s.subscribed() != nil {
		return nil
	}
	watching, stop := context.WithCancel(s.life.Closing)
	sub := &subscription{stop: stop, ended: make(chan struct{})}
	ready := make(chan struct{})
	caller := s.caller(methodSubscribe)
	watch := func(ctx context.Context, caller engine.Caller, _ string, _ json.RawMessage) (json.RawMessage, error) {
		err := s.server.front.Engine.WatchPlans(ctx, caller, func() { close(ready) }, func(plan engine.PlanListing) {
			// No change of status is dropped, so the watch waits for a client that has fallen behind.
			s.stream.outbox.AwaitRoom()
			_ = s.conn.Notify(ctx, notifyPlanStatus, plan) // It fails only when the session has ended.
		})
		if ctx.Err() != nil {
			return nil, nil // That is how a subscription ends.
		}
		return nil, err
	}
	go func() {
		defer close(sub.ended)
		defer s.server.front.Survive("a subscription")
		// As long as it lasts, it counts as one of the actor's calls.
		if _, failure := s.server.front.Call(watching, watch, caller, methodSubscribe, nil); failure != nil {
			sub.err = failure
		}
		select {
		case <-ready:
			if watching.Err() == nil {
				s.server.front.Logger.Warn("a subscription failed", "actor", caller.Actor, "error", sub.err)
				s.life.Close()
			}
		default:
		}
	}()
	select {
	case <-ready:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.subscription = sub
		return nil
	case <-sub.ended:
		stop()
		return cmp.Or(sub.err, context.Canceled)
	case <-ctx.Done():
		stop()
		return ctx.Err()
	}
}

func (s *session) subscribed() *subscription {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.subscription
}

// unsubscribe stops the watch without waiting for it, since it may be writing to a client that does not read.
func (s *session) unsubscribe() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.subscription != nil {
		s.subscription.stop()
		s.subscription = nil
	}
}
