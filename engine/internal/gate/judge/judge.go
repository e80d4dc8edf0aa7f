package judge

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/sys/worker"
	"github.com/plangate/plangate/policy"
)

// Judge evaluates policies in worker processes, which actors share. It is safe for concurrent use.
type Judge struct {
	workers  *worker.Pool[*worker.Process]
	catalogs *install.Watcher

	mu      sync.Mutex
	permits map[string]policy.Permit // guarded by mu; by digest, for the policies last asked about
}

// New returns a judge that starts up to that many workers, the first when it first meets a policy.
// It checks the attributes that policies name against the providers in catalogs.
func New(limits worker.Limits, workers int, catalogs *install.Watcher) *Judge {
	create := func() *worker.Process { return worker.New(judgeRole, limits) }
	return &Judge{workers: worker.NewPool("policies", workers, limits, create), catalogs: catalogs}
}

// Close stops the workers.
func (j *Judge) Close() error { return j.workers.Close() }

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
		all = all.Union(permit)
		permits[p.Digest] = permit
	}
	j.mu.Lock()
	j.permits = permits
	j.mu.Unlock()
	return all, nil
}

// Verdict judges a plan, or a part of one, and decides on it.
func (j *Judge) Verdict(
	ctx context.Context, policies []Policy, doc *report.Document, trusted bool,
) (report.Verdict, error) {
	judgement, err := j.Ask(ctx, policies, doc)
	if err != nil {
		return report.Verdict{}, err
	}
	return Decide(judgement, trusted), nil
}

// Ask returns what each policy says of a plan, or of a part of one.
func (j *Judge) Ask(ctx context.Context, policies []Policy, doc *report.Document) (report.Judgement, error) {
	judgement := report.Judgement{Holds: Holds(doc)}
	if len(policies) == 0 {
		return judgement, nil
	}
	document, err := json.Marshal(judgedPart(doc))
	if err != nil {
		return report.Judgement{}, err
	}
	for _, p := range policies {
		var result policy.Result
		if err := j.ask(ctx, methodJudge, p, document, &result); err != nil {
			return report.Judgement{}, err
		}
		if err := j.checkAbsent(p, result.Absent); err != nil {
			return report.Judgement{}, err
		}
		judgement.Answers = append(judgement.Answers, report.Answer{
			Name: p.Name, Digest: p.Digest, Stored: p.Stored, Origin: p.Origin,
			Violations:   groundsOf(p, result.Violations),
			Requirements: groundsOf(p, result.Requirements),
			AutoApprove:  result.AutoApprove,
			MinApprovals: result.MinApprovals,
		})
	}
	return judgement, nil
}

func groundsOf(p Policy, findings []policy.Finding) report.Grounds {
	var grounds report.Grounds
	for _, finding := range findings {
		ground := report.Ground{Subject: finding.Path, Remark: finding.Message}
		if finding.Line != 0 {
			ground.Place = fmt.Sprintf("%s:%d:%d", p.Name, finding.Line, finding.Column)
		}
		grounds.Listed = append(grounds.Listed, ground)
	}
	return report.Abridge(grounds)
}

// judgedPart blanks what changes between planning and admission, so that both judge the same document.
func judgedPart(doc *report.Document) *report.Document {
	part := *doc
	part.PlanID = ""
	part.Digest = ""
	part.Status = ""
	part.Next = ""
	part.ReviewURL = ""
	part.ExpiresAt = time.Time{}
	part.Verdict = report.Verdict{}
	part.Approvals = nil
	part.Rejection = nil
	part.StaleReasons = nil
	part.ChangedTags = nil // A policy that closes the document would refuse a member that it does not list.
	part.Sources = nil
	part.Changes = report.ForPolicies(doc.Changes)
	return &part
}

func (j *Judge) ask(ctx context.Context, method string, p Policy, document []byte, answer any) error {
	request, err := json.Marshal(judgeRequest{Name: p.Name, Text: p.Text})
	if err != nil {
		return err
	}
	reply, err := worker.Use(ctx, j.workers, func(ctx context.Context, process *worker.Process) ([]byte, error) {
		return process.Call(ctx, method, slices.Concat(request, []byte("\n"), document))
	})
	if fault.Is(err, fault.LimitExceeded) {
		return fault.From(fmt.Errorf("the policy %s: %w", p.Name, err), fault.LimitExceeded)
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(reply, answer)
}
