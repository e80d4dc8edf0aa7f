package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/transcripts"
)

// transcriptPage is how many entries one transaction reads, so that a long transcript holds up no writer.
const transcriptPage = 1000

// TranscriptRequest selects the entries that match every member that is set. A zero Limit means all.
type TranscriptRequest struct {
	Actor  string `json:"actor,omitempty"`
	PlanID string `json:"plan_id,omitempty"`
	Txn    string `json:"txn,omitempty"`
	// After skips the entries up to and including that number.
	After uint64 `json:"after,omitempty"`
	// Limit keeps only that many of the newest matches.
	Limit int `json:"limit,omitempty"`
}

func (r TranscriptRequest) matches(entry transcripts.Entry) bool {
	fits := func(wanted, got string) bool { return wanted == "" || wanted == got }
	return fits(r.Actor, entry.Actor) && fits(r.PlanID, entry.PlanID) && fits(r.Txn, entry.Txn)
}

// Transcript lists entries, oldest first. The caller must be direct.
func (e *Engine) Transcript(
	ctx context.Context, caller Caller, request TranscriptRequest,
) ([]transcripts.Entry, error) {
	entries := []transcripts.Entry{}
	act := operatorAct{name: "transcript list", doing: "reading the transcript"}
	err := e.operate(ctx, caller, act, request, func(c *state.Call) error {
		if err := checkLimit(request.Limit); err != nil {
			return err
		}
		return walkTranscript(ctx, c.Store, request.After, func(entry transcripts.Entry) error {
			if request.matches(entry) {
				entries = append(entries, entry)
			}
			if request.Limit > 0 && len(entries) > request.Limit {
				entries = entries[1:]
			}
			return nil
		})
	})
	return entries, err
}

// VerifyTranscript checks the whole chain and returns its head. If kept is not empty,
// it is a head from an earlier check, which the chain must pass through. The caller must be direct.
func (e *Engine) VerifyTranscript(ctx context.Context, caller Caller, kept string) (head transcripts.Head, err error) {
	act := operatorAct{name: "transcript verify", doing: "verifying the transcript"}
	err = e.operate(ctx, caller, act, map[string]string{"head": kept}, func(c *state.Call) error {
		verifier, err := newVerifier(ctx, c.Store, kept)
		if err != nil {
			return err
		}
		if err = walkTranscript(ctx, c.Store, 0, verifier.Add); err == nil {
			head, err = verifier.End()
		}
		if broken, ok := errors.AsType[*transcripts.Break](err); ok {
			return fault.New(fault.StateError,
				fmt.Sprintf("Do not rely on the transcript from entry %d on. "+
					"Compare it with a backup, and find out who can write the state.", broken.Seq),
				"%v", broken)
		}
		return err
	})
	return head, err
}

// TranscriptGap is a run of calls that were answered while the state could not be written.
type TranscriptGap struct {
	state.Gap
	// Entry is the number of the entry that records it, or zero while the state still cannot be written.
	Entry uint64 `json:"entry,omitempty"`
}

// TranscriptGaps lists the calls that the transcript lacks. The caller must be direct.
func (e *Engine) TranscriptGaps(ctx context.Context, caller Caller) ([]TranscriptGap, error) {
	var gaps []TranscriptGap
	act := operatorAct{name: "transcript verify", doing: "verifying the transcript"}
	err := e.operate(ctx, caller, act, nil, func(c *state.Call) error {
		unrecorded := c.Store.RecordGaps(ctx)
		err := walkTranscript(ctx, c.Store, 0, func(entry transcripts.Entry) error {
			gap := TranscriptGap{Entry: entry.Seq}
			if state.IsGap(entry) && json.Unmarshal(entry.Arguments, &gap.Gap) == nil {
				gaps = append(gaps, gap)
			}
			return nil
		})
		if unrecorded.Calls > 0 {
			gaps = append(gaps, TranscriptGap{Gap: unrecorded})
		}
		return err
	})
	return gaps, err
}

func newVerifier(ctx context.Context, store *state.Store, kept string) (*transcripts.Verifier, error) {
	var anchors []transcripts.Head
	if kept != "" {
		head, err := transcripts.ParseHead(kept)
		if err != nil {
			return nil, fault.New(fault.InvalidArgument, `Give the head that "plangate transcript verify" printed.`,
				"%w", err)
		}
		anchors = append(anchors, head)
	}
	var stored transcripts.Head
	err := store.View(ctx, func(tx *state.Tx) (err error) {
		stored, err = tx.TranscriptHead()
		return err
	})
	return &transcripts.Verifier{Anchors: append(anchors, stored)}, err
}

func walkTranscript(ctx context.Context, store *state.Store, after uint64, visit func(transcripts.Entry) error) error {
	for {
		var page []transcripts.Entry
		err := store.View(ctx, func(tx *state.Tx) (err error) {
			page, err = tx.Transcript(after, transcriptPage)
			return err
		})
		if err != nil {
			return err
		}
		for _, entry := range page {
			if err := visit(entry); err != nil {
				return err
			}
			after = entry.Seq
		}
		if len(page) < transcriptPage {
			return nil
		}
	}
}

// RecordCall transcribes a call that a door refused before it reached a use case,
// or with a nil refusal one that the door answered itself. The arguments must hold no secret.
func (e *Engine) RecordCall(ctx context.Context, caller Caller, act string, arguments json.RawMessage, refusal *Error) {
	// The door has its answer already, and without a state there is nowhere to record it.
	_ = e.transcribed(context.WithoutCancel(ctx), caller, act, arguments, func(c *state.Call) error {
		c.Wanted = true
		if refusal != nil {
			return refusal
		}
		return nil
	})
}
