package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/sys/worker"
	"github.com/plangate/plangate/policy"
)

// Judge evaluates policies in a worker process. It is safe for concurrent use.
type Judge struct {
	worker   *worker.Process
	catalogs *install.Watcher

	mu      sync.Mutex
	permits map[string]policy.Permit // guarded by mu; by digest, for the policies last asked about
}

// NewJudge returns a judge that starts its worker when it first meets a policy.
// It checks the attributes that policies name against the providers in catalogs.
func NewJudge(limits worker.Limits, catalogs *install.Watcher) *Judge {
	return &Judge{worker: worker.New(judgeRole, limits), catalogs: catalogs}
}

// Close stops the worker.
func (j *Judge) Close() error { return j.worker.Close() }

// Permit returns all that the policies permit. It fails for a policy that is invalid whatever the plan.
func (j *Judge) Permit(ctx context.Context, policies []Policy) (policy.Permit, error) {
	j.mu.Lock()
	known := j.permits
	j.mu.Unlock()
	var all policy.Permit
	permits := map[string]policy.Permit{}
	for _, p := range policies {
		permit, ok := known[p.Digest]
		if !ok {
			if err := j.ask(ctx, methodPermit, p, nil, &permit); err != nil {
				return policy.Permit{}, err
			}
		}
		all, permits[p.Digest] = all.Union(permit), permit
	}
	j.mu.Lock()
	j.permits = permits
	j.mu.Unlock()
	return all, nil
}

// Verdict judges a plan, or the part of one, for a caller with direct access to the state or with only the tools.
func (j *Judge) Verdict(ctx context.Context, policies []Policy, doc *report.Document, direct bool) (report.Verdict, error) {
	var document []byte
	if len(policies) > 0 {
		var err error
		if document, err = json.Marshal(judgedPart(doc)); err != nil {
			return report.Verdict{}, err
		}
	}
	verdict := report.Verdict{Decision: report.Allow, Reasons: []string{}}
	var violations, approvals []string
	automatic, least := direct, 1
	for _, p := range policies {
		var result policy.Result
		if err := j.ask(ctx, methodJudge, p, document, &result); err != nil {
			return report.Verdict{}, err
		}
		if err := j.checkAbsent(p, result.Absent); err != nil {
			return report.Verdict{}, err
		}
		var located []string
		for _, violation := range result.Violations {
			violations, located = append(violations, violation.String()), append(located, violation.In(p.Name))
		}
		verdict.Policies = append(verdict.Policies, report.PolicyDigest{Name: p.Name, Digest: p.Digest, Stored: p.Stored, Violations: abridge(located)})
		approvals = append(approvals, result.RequireApproval...)
		automatic, least = automatic || result.AutoApprove, max(least, result.MinApprovals)
	}
	if !direct {
		approvals = append(standingReasons(doc), approvals...)
	}
	if len(approvals) == 0 && !automatic {
		approvals = []string{"a plan applied through a tool needs approval unless a policy sets auto_approve"}
	}
	switch {
	case len(violations) > 0:
		verdict.Decision, verdict.Reasons = report.Deny, abridge(violations)
	case len(approvals) > 0:
		verdict.Decision, verdict.Reasons, verdict.MinApprovals = report.Approve, abridge(approvals), least
	}
	return verdict, nil
}

// judgedPart blanks what changes between planning and admission, so that both judge the same document.
func judgedPart(doc *report.Document) *report.Document {
	part := *doc
	var blank report.Document
	part.PlanID, part.Digest, part.Status, part.Next, part.ExpiresAt = "", "", "", "", blank.ExpiresAt
	part.Verdict, part.Approvals, part.Rejection, part.StaleReasons = blank.Verdict, nil, nil, nil
	part.Changes = report.WithoutWhy(doc.Changes)
	return &part
}

// standingReasons lists what needs a human whatever the policies say.
func standingReasons(doc *report.Document) []string {
	var reasons []string
	if doc.Unchecked != "" {
		reasons = append(reasons, "the proposed files may do more than this plan shows: "+doc.Unchecked)
	}
	for _, c := range doc.Changes {
		if c.Reverts != nil {
			reasons = append(reasons, fmt.Sprintf("%s: reverts the work of %s in %s", c.Addr, c.Reverts.Actor, c.Reverts.Txn))
		}
		if c.Uncertain {
			reasons = append(reasons, c.Addr+": an interrupted apply may already have done this")
		}
		if c.LiftsPreventDestroy {
			reasons = append(reasons, c.Addr+": lifts prevent_destroy")
		}
	}
	return reasons
}

func (j *Judge) ask(ctx context.Context, method string, p Policy, document []byte, answer any) error {
	request, err := json.Marshal(judgeRequest{Name: p.Name, Text: p.Text})
	if err != nil {
		return err
	}
	reply, err := j.worker.Call(ctx, method, slices.Concat(request, []byte("\n"), document))
	if fault.Is(err, fault.LimitExceeded) {
		return fault.From(fmt.Errorf("the policy %s: %w", p.Name, err), fault.LimitExceeded)
	} else if err != nil {
		return err
	}
	return json.Unmarshal(reply, answer)
}

// Denial returns the policy_denied error for a verdict that denies.
func Denial(verdict report.Verdict, planID string) error {
	var lines []string
	for _, p := range verdict.Policies {
		if len(p.Violations) > 0 {
			lines = append(lines, fmt.Sprintf("the plan violates the policy %s (%s):", p.Name, p.Digest))
			lines = append(lines, p.Violations...)
		}
	}
	if len(lines) == 0 {
		lines = append([]string{"the plan violates a policy:"}, verdict.Reasons...)
	}
	return fault.New(fault.PolicyDenied, deniedNext, "%s", strings.Join(lines, "\n")).
		With(fault.Details{PlanID: planID, Reasons: verdict.Reasons}).AsVerbatim()
}

const deniedNext = "Change the specification so that the plan meets the policy, and plan again. An approval cannot lift a denial."
