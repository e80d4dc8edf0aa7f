package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

// planWatch prints each plan that plangate plans would list, once each time that it starts to wait.
type planWatch struct {
	*session
	// waiting holds the plans of the last list. It is nil before the first.
	waiting map[string]bool
	// lost is set while the state or the daemon is away.
	lost bool
}

// watchPlans runs until it is interrupted. Once it has begun, it outlasts a restart of the daemon or the database.
func (s *session) watchPlans() error {
	const tryAgainAfter = time.Second
	w := &planWatch{session: s}
	for {
		err := w.follow()
		if s.ctx.Err() != nil || brokenPipe(err) {
			return nil
		}
		failure := engine.AsError(err, engine.InvalidArgument)
		passing := failure.Name == engine.StateError || failure.Name == engine.Interrupted
		if w.waiting == nil || !passing {
			return failure
		}
		if !w.lost {
			fmt.Fprintln(s.stderr, "Trying again until it answers:", render.Escape(failure.Message))
		}
		w.lost = true
		select {
		case <-time.After(tryAgainAfter):
		case <-s.ctx.Done():
			return nil
		}
	}
}

// follow lists the waiting plans whenever any plan changes, until something fails.
// A change does not itself say whether a plan waits: it has the status for this caller, and not for an approver.
func (w *planWatch) follow() error {
	ctx, stop := context.WithCancelCause(w.ctx)
	changed := make(chan struct{}, 1)
	signal := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		stop(w.service.WatchPlans(ctx, w.caller, signal, func(engine.PlanListing) { signal() }))
	}()
	for {
		select {
		case <-ended:
			return context.Cause(ctx)
		case <-changed:
			if err := w.printNew(ctx); err != nil {
				stop(err)
			}
		}
	}
}

func (w *planWatch) printNew(ctx context.Context) error {
	plans, err := w.service.ListPlans(ctx, w.caller, engine.ListPlansRequest{Status: engine.StatusNeedsApproval})
	if err != nil {
		return err
	}
	if w.waiting == nil || w.lost {
		fmt.Fprintln(w.stderr, "Watching for plans that wait for approval. Press Ctrl-C to stop.")
	}
	w.lost = false
	before := w.waiting
	w.waiting = map[string]bool{}
	for _, plan := range slices.Backward(plans) {
		w.waiting[plan.PlanID] = true
		if before[plan.PlanID] {
			continue
		}
		if err := w.printPlan(plan); err != nil {
			return err
		}
	}
	return nil
}

// printPlan reports a broken pipe, unlike print: a watch that nobody reads must end.
func (w *planWatch) printPlan(plan engine.PlanListing) (err error) {
	text := w.style.WaitingPlan(plan)
	if w.json {
		text, err = jsonText(plan, "")
		if err != nil {
			return err
		}
	}
	_, err = io.WriteString(w.stdout, text)
	return err
}
