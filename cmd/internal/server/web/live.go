package web

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/engine"
)

// follower sends an event for each change of something, until the request's context ends.
type follower func(r *http.Request, visit *session, send func(event any)) error

// streamLifetime ends a stream now and then. The browser opens it again, and its session is checked anew.
const streamLifetime = 10 * time.Minute

// stream makes a handler for a page's EventSource.
func (s *Site) stream(follow follower) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		visit, err := s.sessionOf(r)
		if err != nil {
			s.refuse(w, r, err)
			return
		}
		ctx, stop := context.WithTimeout(r.Context(), streamLifetime)
		defer stop()
		defer context.AfterFunc(s.life.Closing, stop)()
		live := door.KeepAlive(w, door.KeepAliveEvery, false)
		defer live.Close()

		sender := door.HTTPSender{To: live, Events: true}
		err = follow(r.WithContext(ctx), visit, func(event any) {
			message, err := json.Marshal(event)
			if err == nil {
				_, err = s.sessionOf(r) // Someone who has signed out, or was removed, hears no more.
			}
			if err != nil || sender.Send(message, true) != nil {
				stop()
			}
		})
		if err != nil && !sender.Started() {
			s.refuse(live, r, err)
		}
	}
}

// followPlans says only that the list has changed. The page then fetches itself again.
func (s *Site) followPlans(r *http.Request, visit *session, send func(any)) error {
	ready := func() { send("ready") }
	return s.front.Engine.WatchPlans(r.Context(), visit.caller, ready, func(engine.PlanListing) { send("changed") })
}

func (s *Site) followPlan(r *http.Request, visit *session, send func(any)) error {
	moved := func(progress engine.PlanProgress) { send(progress) }
	return s.front.Engine.FollowPlan(r.Context(), visit.caller, r.PathValue("id"), moved)
}
