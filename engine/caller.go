package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/worker"
	"github.com/plangate/plangate/transcripts"
)

// Caller is who a use case runs for. A door fills it from the connection, never from arguments.
type Caller struct {
	Actor string
	// Direct is set by the CLI when it has the state itself. A tool caller needs approval by
	// default, meets the limits on planning, never creates a state, and has every call transcribed.
	Direct bool
	// Command is the command line or tool name that plans, locks and the log show.
	Command string
	// Connection tells apart the connections of one actor. Each has its own copies of the files that it has read.
	Connection string
	// Progress, if set, receives events one at a time, and none after the call has returned.
	Progress func(Event)
	// ReadOnly is set for the bearer of a read-only token, who is refused every use case that does more than look.
	ReadOnly bool
	// PID is set for an actor that is named after a process on this machine. Its reservations end with that process.
	PID int
	// Source, if set, is told which files a plan, why or drift reads.
	Source *SourceWatch
	// AwaitListener, if set, is called before a plan is stored, and returns once someone wants it.
	// A door that goes on planning for a client who has left thus troubles no approver.
	AwaitListener func(context.Context) error
}

// atGate returns the caller with its capabilities. Nothing else reads Direct.
func (c Caller) atGate() gate.Caller {
	return gate.Caller{
		Actor: c.Actor, Command: c.Command, ReadOnly: c.ReadOnly, Capabilities: gate.CapabilitiesOf(c.Direct),
	}
}

// note tells the caller something, if it listens.
func (c Caller) note(message string) {
	if c.Progress != nil {
		c.Progress(Event{Time: time.Now().UTC(), Kind: EventNote, Phase: PhaseDone, Message: message})
	}
}

// call runs a use case on an existing state. Every call of a tool, and every act that
// commits or tries to, gets one transcript entry. The arguments must hold no secret.
func (e *Engine) call(
	ctx context.Context, caller Caller, act string, arguments any, run func(*state.Call) error,
) error {
	return e.transcribed(ctx, caller, act, arguments, func(c *state.Call) error {
		if err := caller.atGate().CheckAct(act); err != nil {
			return err
		}
		return run(c)
	})
}

// transcribed is call without the check that the caller may do the act.
func (e *Engine) transcribed(
	ctx context.Context, caller Caller, act string, arguments any, run func(*state.Call) error,
) error {
	store, err := e.states.Open(ctx)
	if err != nil {
		return fault.From(gate.BlameMissingImport(e.root, err), fault.StateError)
	}
	c := &state.Call{Store: store, Entry: newEntry(caller, act, arguments), Wanted: !caller.atGate().Untranscribed}
	var outcome error
	if err := run(c); err != nil {
		failure := fault.From(err, fault.StateError)
		if !caller.atGate().Operate {
			failure = failure.ForTool()
		}
		c.Entry.Outcome = string(failure.Name)
		c.Entry.Message = failure.Message
		outcome = failure
	}
	// An answer is given even if it cannot be transcribed: on a full disk, reading must still work.
	if err := c.End(context.WithoutCancel(ctx)); err != nil {
		e.options.Logger.Error("a call is missing from the transcript", "act", act, "actor", caller.Actor, "error", err)
	}
	return outcome
}

// view reads the state for a door's own needs, such as learning who a caller is. It is not transcribed.
func (e *Engine) view(ctx context.Context, read func(*state.Tx) error) error {
	store, err := e.states.Open(ctx)
	if err == nil {
		err = store.View(ctx, read)
	}
	if err != nil {
		return fault.From(err, fault.StateError)
	}
	return nil
}

// operatorAct names a use case that is for operators only.
type operatorAct struct {
	// name is for the transcript, and doing for the refusal. Without doing, the refusal gives the name.
	name, doing string
}

// operate is call for an operator's act.
func (e *Engine) operate(
	ctx context.Context, caller Caller, act operatorAct, arguments any, run func(*state.Call) error,
) error {
	return e.call(ctx, caller, act.name, arguments, func(c *state.Call) error {
		if err := caller.atGate().RequireOperator(cmp.Or(act.doing, act.name)); err != nil {
			return err
		}
		return run(c)
	})
}

func newEntry(caller Caller, act string, arguments any) transcripts.Entry {
	entry := transcripts.Entry{Actor: caller.Actor, Act: act, Outcome: "ok"}
	data, err := json.Marshal(arguments)
	if err == nil && string(data) != "null" {
		entry.Arguments = data
	}
	return entry
}

// evaluating returns the context in which the caller's inputs are evaluated and judged: in its actor's turn,
// and apart from the root if they could make the evaluation run away.
func (c Caller) evaluating(ctx context.Context, inputs Inputs) context.Context {
	tagged := len(inputs.Tags) > 0 || inputs.SystemTags
	return lang.WithPurpose(worker.ForActor(ctx, c.Actor), c.atGate().PurposeOf(inputs.proposes(), tagged))
}
