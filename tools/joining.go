package tools

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/plangate/plangate/engine"
)

// waitArgument is the argument of the tools whose work can outlast a client's timeout.
type waitArgument struct {
	Wait duration `json:"wait,omitzero" jsonschema:"Answer status running after this long, such as \"45s\". The same call again joins the work."`
}

// takeWait removes the argument, which is no part of what a call asks for.
func (p *waitArgument) takeWait() duration {
	wait := p.Wait
	p.Wait = duration{}
	return wait
}

// runningError takes the place of a result when a wait runs out. The caller is given its page.
type runningError struct{ page any }

func (runningError) Error() string { return "the work goes on" }

// progress has a status only while there is no result yet.
type progress struct {
	Status engine.Status `json:"status,omitempty"`
	Next   string        `json:"next,omitempty"`
}

func (c call) running() progress {
	const next = "There is no result yet. Call %s again with the same arguments to join the work."
	return progress{Status: engine.StatusRunning, Next: fmt.Sprintf(next, c.caller.Command)}
}

// longCall describes a tool whose calls can be joined.
type longCall[In, Whole any] struct {
	fetch func(context.Context, call, In) (Whole, error)
	// running returns the page that says that there is no result yet.
	running func(call) any
	// update, if set, brings a result up to date that was finished before its caller came back.
	update func(context.Context, call, Whole) (Whole, error)
}

// joinable returns a fetch that runs apart from its call, so that the same call again can take it up.
func joinable[In, Whole any, P interface {
	*In
	takeWait() duration
}](tool longCall[In, Whole]) func(context.Context, call, In) (Whole, error) {
	return func(ctx context.Context, c call, in In) (whole Whole, err error) {
		wait := P(&in).takeWait()
		waiter := c.works.join(ctx, c, in, wait.given, func(ctx context.Context, c call) (any, error) {
			return tool.fetch(ctx, c, in)
		})
		late := waiter.joined && waiter.work.isDone()
		result, err := waiter.await(ctx, wait, c.draining)
		whole, _ = result.(Whole)
		if late && err == nil && tool.update != nil {
			return tool.update(ctx, c, whole)
		}
		if errors.Is(err, errWaitRanOut) {
			err = runningError{tool.running(c)}
		}
		if waiter.joined {
			c.transcribeJoin(ctx, err)
		}
		return whole, err
	}
}

// transcribeJoin records a call that joined another's work. The engine records the one that started it.
func (c call) transcribeJoin(ctx context.Context, err error) {
	if failure, ok := errors.AsType[*engine.Error](err); ok {
		c.engine.RecordCall(context.WithoutCancel(ctx), c.caller, c.caller.Command, outline(c.arguments), failure)
		return
	}
	c.answered(ctx)
}

var errWaitRanOut = errors.New("the wait ran out")

// await returns the work's result, unless the wait runs out or the client leaves first.
func (wt *waiter) await(ctx context.Context, wait duration, draining context.Context) (any, error) {
	var timeUp <-chan time.Time
	if wait.given {
		timeUp = time.After(wait.length)
	}
	w := wt.work
	early := errWaitRanOut
	select {
	case <-w.done:
	case <-timeUp:
	case <-ctx.Done():
		early = engine.AsError(ctx.Err(), engine.Interrupted)
	}
	if w.isDone() && ctx.Err() == nil {
		wt.collect()
		return w.result, w.err
	}
	// A client that cancels a plain call means it, unless its own timeout is the likely cause.
	timedOut := errors.Is(context.Cause(ctx), context.DeadlineExceeded) || w.isSlow()
	if wt.leave(draining.Err() == nil && (wait.given || timedOut)) {
		return nil, early
	}
	<-w.done
	return w.result, w.err
}
