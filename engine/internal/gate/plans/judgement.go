package plans

import (
	"context"
	"reflect"
	"slices"

	"github.com/plangate/plangate/engine/internal/gate/judge"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/worker"
)

// question is one policy asked about one plan, under one actor's name.
type question struct {
	plan, actor              string
	policyName, policyDigest string
	stored                   bool
}

// judge returns what the policies in force for the viewer say of a plan, under an actor's name.
//
// The stored policy is always the present one. Which policy files count depends on who looks:
//
//	a server, or a command with --policy: its own, as at admission
//	a command without --policy: those that last judged the plan, since it cannot know a server's flags
//
// Either way a denial stands while the file that gave it is not at hand to be asked again.
func (v *view) judge(ctx context.Context, head *state.PlanHead, actor string) (report.Judgement, error) {
	recorded, err := v.recorded(ctx, head)
	if err != nil {
		return report.Judgement{}, err
	}
	own, err := v.ownFiles()
	if err != nil {
		return report.Judgement{}, err
	}
	followsRecord := v.viewer.Trusted && len(own) == 0
	judgement := report.Judgement{Holds: recorded.Holds}
	policies := slices.Clone(own)
	for _, answer := range recorded.Answers {
		switch {
		case answer.Stored:
		case followsRecord:
			if p, ok := judge.Reload(answer); ok {
				policies = append(policies, p)
			} else {
				judgement.Answers = append(judgement.Answers, answer)
			}
		case answer.Denies() && !isAmong(answer, own):
			judgement.Answers = append(judgement.Answers, answer)
		}
	}
	if v.storedPolicy != nil {
		policies = append(policies, *v.storedPolicy)
	}
	for _, p := range policies {
		answer, err := v.answer(ctx, head, actor, p)
		if err != nil {
			return report.Judgement{}, err
		}
		judgement.Answers = append(judgement.Answers, answer)
	}
	return judgement, nil
}

// isAmong reports whether the file that gave an answer is one of the policies, edited or renamed.
func isAmong(answer report.Answer, policies []judge.Policy) bool {
	return slices.ContainsFunc(policies, func(p judge.Policy) bool {
		return p.Digest == answer.Digest || p.Name == answer.Name
	})
}

// answer returns what one policy says of a plan. It asks only if neither the head nor the cache knows.
func (v *view) answer(ctx context.Context, head *state.PlanHead, actor string, p judge.Policy) (report.Answer, error) {
	if head.Judgement != nil && actor == head.Actor {
		for _, answer := range head.Judgement.Answers {
			if answer.Digest == p.Digest && answer.Name == p.Name && answer.Stored == p.Stored && !answer.Inferred {
				answer.Origin = p.Origin
				return answer, nil
			}
		}
	}
	asked := question{plan: head.Digest, actor: actor, policyName: p.Name, policyDigest: p.Digest, stored: p.Stored}
	if answer, ok := v.registry.answers.Get(asked); ok {
		return answer, nil
	}
	doc, err := v.registry.document(ctx, v.store, head.ID, secrets.Projection{})
	if err != nil {
		return report.Answer{}, err
	}
	doc.Actor = actor
	judgement, err := v.registry.judge.Ask(worker.ForActor(ctx, v.viewer.Actor), []judge.Policy{p}, doc)
	if err != nil {
		return report.Answer{}, err
	}
	v.registry.answers.Add(asked, judgement.Answers[0])
	return judgement.Answers[0], nil
}

// recorded returns a plan's last judgement, which for a head of the first release is inferred from its verdict.
func (v *view) recorded(ctx context.Context, head *state.PlanHead) (report.Judgement, error) {
	if head.Judgement != nil {
		return *head.Judgement, nil
	}
	holds, ok := v.registry.holds.Get(head.Digest)
	if !ok {
		doc, err := v.registry.document(ctx, v.store, head.ID, secrets.Projection{})
		if err != nil {
			return report.Judgement{}, err
		}
		holds = judge.Holds(doc)
		v.registry.holds.Add(head.Digest, holds)
	}
	return report.Judgement{Holds: holds, Answers: inferAnswers(head)}, nil
}

// inferAnswers credits each policy with all that the verdict may have owed to it.
// A verdict says which policies denied, but not which asked for approval or set auto_approve.
func inferAnswers(head *state.PlanHead) []report.Answer {
	var answers []report.Answer
	for _, p := range head.Verdict.Policies {
		answer := report.Answer{
			Name: p.Name, Digest: p.Digest, Stored: p.Stored, Inferred: true,
			Violations:   groundsOf(p.Violations),
			AutoApprove:  head.Verdict.Decision == report.Allow && !head.Direct,
			MinApprovals: head.Verdict.MinApprovals,
		}
		if head.Verdict.Decision == report.Approve {
			answer.Requirements = groundsOf(head.Verdict.Reasons)
		}
		answers = append(answers, answer)
	}
	return answers
}

func groundsOf(lines []string) report.Grounds {
	var grounds report.Grounds
	for _, line := range lines {
		grounds.Listed = append(grounds.Listed, report.Ground{Remark: line})
	}
	return grounds
}

// record notes a judgement in a head.
func record(head *state.PlanHead, judgement report.Judgement) {
	head.Judgement = &judgement
	head.Verdict = judge.Decide(judgement, head.Direct)
}

// Rejudge records what the viewer's policies say of an open plan, and returns the plan's status under them.
// It follows an apply that they refused, because an approver signs the digests of the recorded policies.
func (r *Registry) Rejudge(ctx context.Context, store *state.Store, viewer Viewer, id string) (report.Status, error) {
	viewer.Approver = true
	seen, err := r.newView(store, viewer).one(ctx, id)
	if err != nil {
		return "", err
	}
	if seen.judgement == nil || reflect.DeepEqual(seen.judgement, seen.head.Judgement) {
		return seen.status(), seen.unjudged
	}
	return seen.status(), store.Update(ctx, func(tx *state.Tx) error {
		head, err := tx.PlanHead(id)
		if err != nil {
			return err
		}
		record(head, *seen.judgement)
		return tx.PutPlanHead(head)
	})
}
