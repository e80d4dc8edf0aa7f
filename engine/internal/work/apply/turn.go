package apply

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/waits"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

const (
	// longestTurnWait outlasts the slowest creates of the large clouds.
	longestTurnWait = 2 * time.Hour
	// The pause between two tries grows with the wait, within these bounds.
	shortestTurnPause = 10 * time.Millisecond
	longestTurnPause  = time.Second
)

// errHalted ends a step that had not begun its write when the job was halted.
var errHalted = errors.New("the apply was stopped before its turn came")

// awaitTurn stores an operation's intent, once no other provider process is writing to one of its parents.
// The caller must end the write.
func (j *job) awaitTurn(t *task, op operation) (eval.Write, error) {
	turn := state.Turn{Addr: t.Addr, Parents: j.parents(t, op)}
	started := time.Now()
	for tries := 0; ; tries++ {
		write, err := j.Appliers.Of(op.resource).BeginWrite()
		if err != nil {
			return nil, op.resource.Report("starting its provider", nil, err)
		}
		turn.Process = write.Process()
		ahead, err := j.journal.IntendInTurn(op.intent, turn)
		if err == nil && ahead == nil {
			return write, nil
		}
		write.End()
		if err != nil {
			return nil, err
		}
		if tries == 0 {
			note := fmt.Sprintf("Waiting for %s (%s), with which it may share a parent", ahead.Addr, ahead.Txn)
			j.Emit(report.Event{Kind: report.EventNote, Addr: string(t.Addr), Message: note})
		}
		if err := j.pause(t, ahead, time.Since(started)); err != nil {
			return nil, err
		}
	}
}

// pause waits a little for a turn that is ahead, and fails if the task should wait no longer.
func (j *job) pause(t *task, ahead *state.Turn, waited time.Duration) error {
	if waited > longestTurnWait {
		j.World.Timeouts.TimedOut(waits.Provider, longestTurnWait, "addr", t.Addr, "behind", ahead.Txn)
		return fault.New(fault.Locked, "Wait for that apply to end, or cancel it. Then plan again.",
			"%s was not applied: it may share a parent with %s, which %s has been writing for over %s",
			t.Addr, ahead.Addr, ahead.Txn, longestTurnWait).With(fault.Details{Addr: string(t.Addr)})
	}
	time.Sleep(min(shortestTurnPause+waited/10, longestTurnPause))
	if j.halted.Load() {
		return errHalted
	}
	// The process that is ahead may have died.
	return j.Store.Recover(context.Background())
}
