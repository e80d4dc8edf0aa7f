package engine

import (
	"context"
	"slices"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/state"
)

// rejudge brings a stored plan's verdict up to date with the policies. That verdict admits nothing:
// it gives the plan's status, and the digests that an approver signs.
//
// With ownFiles, this engine's policy files are the ones that count. An approver's command line
// knows nothing of the server's --policy flags, so without it the files stay as they were last judged.
func (e *Engine) rejudge(ctx context.Context, store *state.Store, id string, ownFiles bool) error {
	var head *state.PlanHead
	var status Status
	var stored *gate.Policy
	err := store.View(ctx, func(tx *state.Tx) (err error) {
		if head, err = tx.PlanHead(id); err != nil {
			return err
		}
		if status, err = gate.Status(tx, store.Estate(), head); err != nil {
			return err
		}
		stored, err = gate.StoredPolicy(tx)
		return err
	})
	if err != nil || settled(status) {
		return err
	}
	var policies []gate.Policy
	var kept []PolicyDigest
	if !ownFiles {
		kept = slices.DeleteFunc(slices.Clone(head.Verdict.Policies), func(p PolicyDigest) bool { return p.Stored })
	} else if policies, err = gate.LoadPolicies(e.Root(), e.options.Policies); err != nil {
		return err
	}
	if stored != nil {
		policies = append(policies, *stored)
	}
	current := Verdict{Policies: slices.Clone(kept)}
	for _, p := range policies {
		current.Policies = append(current.Policies, PolicyDigest{Digest: p.Digest})
	}
	if slices.Equal(gate.Digests(current), gate.Digests(head.Verdict)) {
		return nil
	}
	return e.judgeAgain(ctx, store, head, policies, kept)
}

func (e *Engine) judgeAgain(ctx context.Context, store *state.Store, head *state.PlanHead, policies []gate.Policy, kept []PolicyDigest) error {
	doc, err := e.documentOf(ctx, store, head.ID, secrets.Projection{})
	if err != nil {
		return err
	}
	// If the plan was allowed, a file that is not at hand may be what set auto_approve.
	automatic := len(kept) > 0 && head.Verdict.Decision == DecisionAllow
	verdict, err := e.judge.Verdict(ctx, policies, doc, head.Direct || automatic)
	if err != nil {
		return err
	}
	if len(kept) > 0 {
		verdict = withEarlier(verdict, head.Verdict, kept)
	}
	return store.Update(ctx, func(tx *state.Tx) error {
		head, err := tx.PlanHead(head.ID)
		if err != nil {
			return err
		}
		head.Verdict = verdict
		return tx.PutPlanHead(head)
	})
}

// withEarlier keeps what an earlier verdict may have owed to the policy files that could not be asked again.
func withEarlier(verdict, earlier Verdict, files []PolicyDigest) Verdict {
	verdict.Policies = slices.Concat(files, verdict.Policies)
	deniedByFile := slices.ContainsFunc(files, func(p PolicyDigest) bool { return len(p.Violations) > 0 })
	if verdict.Decision != DecisionDeny && (deniedByFile || earlier.Decision == DecisionNeedsApproval) {
		verdict.Decision, verdict.Reasons = earlier.Decision, earlier.Reasons
		verdict.MinApprovals = max(verdict.MinApprovals, earlier.MinApprovals)
	}
	return verdict
}
