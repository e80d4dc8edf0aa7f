package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine"
)

// Toolbox runs the tools on one engine. It is safe for concurrent use.
type Toolbox struct {
	engine  *engine.Engine
	limits  Limits
	reports heldReports
	works   works
	// watchSource starts to watch the source for a call that is about to be made as that caller.
	watchSource func(*engine.Caller) sourceWatch
	// screened is set when a door has already held every request against the limits.
	screened bool

	draining context.Context
	drain    context.CancelFunc
}

// New returns a toolbox for the engine, which stays the caller's to close.
func New(e *engine.Engine, limits Limits) *Toolbox {
	draining, drain := context.WithCancel(context.Background())
	watchSource := func(caller *engine.Caller) sourceWatch {
		caller.Source = e.WatchSource()
		return caller.Source
	}
	return &Toolbox{
		engine: e, limits: limits.withDefaults(), watchSource: watchSource, draining: draining, drain: drain,
	}
}

// NewScreened is [New] for a server that calls [Limits.Check] on each whole message before it parses it.
// The toolbox then does not check the arguments' size and depth again.
func NewScreened(e *engine.Engine, limits Limits) *Toolbox {
	toolbox := New(e, limits)
	toolbox.screened = true
	return toolbox
}

// Drain drains the engine, answers the calls that only wait for a plan's status to change,
// and stops the work that no call waits for.
func (t *Toolbox) Drain() {
	t.engine.Drain()
	t.drain()
	t.works.dropUnattended(func(*work) bool { return true })
}

// Call runs a tool and returns one page of its result. Every error is an [*engine.Error].
func (t *Toolbox) Call(
	ctx context.Context, caller engine.Caller, name string, arguments json.RawMessage,
) (json.RawMessage, error) {
	result, err := t.run(ctx, call{Toolbox: t, caller: caller}, name, arguments)
	if err != nil {
		return nil, fitError(engine.AsError(err, engine.StateError), t.limits.ResultBytes)
	}
	return result, nil
}

// CallWhole is Call for a program that shows results to a person. It returns
// what the engine's use case returned, with nothing paged or cut.
func (t *Toolbox) CallWhole(
	ctx context.Context, caller engine.Caller, name string, arguments json.RawMessage,
) (json.RawMessage, error) {
	result, err := t.run(ctx, call{Toolbox: t, caller: caller, whole: true}, name, arguments)
	if err != nil {
		return nil, engine.AsError(err, engine.StateError)
	}
	return result, nil
}

// call is what a handler knows besides its arguments.
type call struct {
	*Toolbox
	caller    engine.Caller
	arguments json.RawMessage
	whole     bool
}

func (t *Toolbox) run(ctx context.Context, c call, name string, arguments json.RawMessage) (json.RawMessage, error) {
	c.caller.Direct = false // Whoever calls a tool has only a tool's rights, whatever it claims.
	c.caller.Command = clip(name, nameBytes)
	c.arguments = arguments
	bound, err := t.bind(name, arguments)
	if err != nil {
		return nil, c.refuse(ctx, err)
	}
	result, err := bound(ctx, c)
	if err != nil {
		return nil, err
	}
	return json.Marshal(result)
}

func (t *Toolbox) bind(name string, arguments json.RawMessage) (boundCall, error) {
	at := slices.IndexFunc(catalogue, func(tool Tool) bool { return tool.Name == name })
	if at < 0 {
		return nil, engine.NewError(engine.NotFound, suggestion(name, toolNames(), "The tools are"),
			fmt.Sprintf("there is no tool %q", clip(name, nameBytes)))
	}
	if !t.screened {
		if err := t.limits.Check(arguments); err != nil {
			return nil, err
		}
	}
	return catalogue[at].bind(arguments)
}

// refuse transcribes a call that never reached the engine, and returns the refusal.
func (c call) refuse(ctx context.Context, err error) error {
	refusal := engine.AsError(err, engine.InvalidArgument)
	c.engine.RecordCall(ctx, c.caller, c.caller.Command, outline(c.arguments), refusal)
	return refusal
}

// answered transcribes a call that was answered without the engine.
func (c call) answered(ctx context.Context) {
	c.engine.RecordCall(ctx, c.caller, c.caller.Command, outline(c.arguments), nil)
}

// outline gives the names of arguments without their values, which nothing has checked for secrets.
func outline(arguments json.RawMessage) json.RawMessage {
	const most = 20
	members, _ := objectMembers(arguments) // Arguments that are no object have no names.
	names := []string{}
	for _, member := range members[:min(len(members), most)] {
		names = append(names, clip(member.name, nameBytes))
	}
	return mustEncode(map[string][]string{"names": names})
}

// fitError shortens an error to the limit, and says so in its message.
func fitError(err *engine.Error, limit int) *engine.Error {
	fitted, notes := shrink(*err, limit-pagingBytes, "")
	if len(notes) > 0 {
		fitted.Message += "\n[cut to fit: " + strings.Join(notes, "; ") + "]"
	}
	return &fitted
}

// mustEncode encodes a value whose type has no way to fail.
func mustEncode(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
