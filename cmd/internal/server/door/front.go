package door

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/tools"
)

// ErrCancelled is the cause of a call's end when its client cancelled it.
var ErrCancelled = errors.New("the client cancelled the request")

// Handler runs one call. [tools.Toolbox.Call] is one.
type Handler func(
	ctx context.Context, caller engine.Caller, name string, arguments json.RawMessage,
) (json.RawMessage, error)

// Front is passed by every call to a server, whatever its protocol and transport.
type Front struct {
	Limits tools.Limits
	// MaxCalls bounds the calls that one actor has in progress, with the answers that it has not read.
	MaxCalls int
	Logger   *slog.Logger
	// Engine transcribes refusals. It is nil in a client of a daemon.
	Engine *engine.Engine
	// Waits is told of a client that keeps the server waiting too long.
	Waits *engine.Waits
	// PID is the process that a client on stdio started. It is not this one behind a relay.
	PID int
	// Observe, if set, is told of every call that ends. outcome is "ok" or the name of an error.
	Observe func(name, outcome string, elapsed time.Duration)

	mu    sync.Mutex
	calls map[string]int // by account; guarded by mu
}

// Call runs a handler within the actor's limit, and survives its panic.
func (f *Front) Call(
	ctx context.Context, handle Handler, caller engine.Caller, name string, arguments json.RawMessage,
) (result json.RawMessage, failure *engine.Error) {
	started := time.Now()
	bug := f.Contain(name, func() { result, failure = f.callWithinLimit(ctx, handle, caller, name, arguments) })
	if bug != nil {
		failure = bug
	}
	f.finish(caller, name, failure, time.Since(started))
	return result, failure
}

func (f *Front) callWithinLimit(
	ctx context.Context, handle Handler, caller engine.Caller, name string, arguments json.RawMessage,
) (json.RawMessage, *engine.Error) {
	account := tools.AccountOf(caller.Actor)
	if !f.enter(account) {
		const flag = "--max-concurrent-calls"
		refusal := engine.NewError(engine.LimitExceeded,
			"Wait for one of your calls to end, read its answer, then call again.",
			fmt.Sprintf("%s already has %d calls in progress (the limit is set by %s)", account, f.MaxCalls, flag))
		return nil, f.refuse(ctx, caller, name, refusal.With(engine.ErrorDetails{Limit: flag}))
	}
	defer f.count(account, -1)
	result, err := handle(ctx, caller, name, arguments)
	if err != nil {
		return nil, engine.AsError(err, engine.StateError)
	}
	return result, nil
}

// Screen refuses a message that is too long or too deep to be parsed. Every door calls it first,
// and nothing behind it checks again. It asks for the actor only to record a refusal.
func (f *Front) Screen(ctx context.Context, message Message, actor func() string) *engine.Error {
	err := f.Limits.Check(message.Data)
	if err == nil {
		return nil
	}
	const name = "request"
	caller := engine.Caller{Actor: actor()}
	refusal := f.refuse(ctx, caller, name, engine.AsError(err, engine.LimitExceeded))
	f.finish(caller, name, refusal, 0)
	return refusal
}

// Calls counts the calls in progress.
func (f *Front) Calls() (total int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, n := range f.calls {
		total += n
	}
	return total
}

func (f *Front) refuse(ctx context.Context, caller engine.Caller, name string, refusal *engine.Error) *engine.Error {
	if f.Engine != nil {
		f.Engine.RecordCall(ctx, caller, name, nil, refusal)
	}
	return refusal
}

func (f *Front) enter(account string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.calls[account] >= f.MaxCalls {
		return false
	}
	if f.calls == nil {
		f.calls = map[string]int{}
	}
	f.calls[account]++
	return true
}

// count changes the number of calls that an account has in progress, whatever its limit.
func (f *Front) count(account string, change int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.calls == nil {
		f.calls = map[string]int{}
	}
	f.calls[account] += change
	if f.calls[account] == 0 {
		delete(f.calls, account)
	}
}

func (f *Front) finish(caller engine.Caller, name string, failure *engine.Error, elapsed time.Duration) {
	outcome := "ok"
	if failure != nil {
		outcome = string(failure.Name)
	}
	f.Logger.Info("call",
		"actor", caller.Actor, "method", name, "outcome", outcome, "elapsed_ms", elapsed.Milliseconds())
	if f.Observe != nil {
		f.Observe(name, outcome, elapsed)
	}
}
