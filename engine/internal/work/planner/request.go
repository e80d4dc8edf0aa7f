package planner

import (
	"context"
	"time"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// Request is all that a plan is made from.
type Request struct {
	World   *eval.World
	Checker Checker
	Input   lang.Input
	State   *state.Snapshot
	// Baseline is what an earlier plan learned. It may be nil, or from any source and state of the estate.
	Baseline *Baseline
	// Quoting may be the zero value, and the plan then quotes no source.
	Quoting Quoting

	// These say where the plan comes from, and are copied into it.
	Estate  string
	Actor   string
	Reason  string
	Command string
	Now     time.Time
	// Root is the directory that providers run in, and Checkout tells that copy of the source from others.
	Root     string
	Checkout string
	// Edits are the proposed files, which Input.Source already holds.
	Edits []snapshot.Edit

	// Only is nil for the whole estate.
	Only    []addr.Addr
	Replace []addr.Addr
	// Forget covers the records to drop without a word to their providers.
	Forget []addr.Addr
	// Refresh is RefreshAge when empty.
	Refresh RefreshMode
	Destroy bool
	Full    bool
	// Hypothetical is set when the plan will not be stored, so prevent_destroy is a reason and not an error.
	Hypothetical bool
	// Survey is set to look for drift. The provider then plans every resource that is read,
	// and one that fails is listed in Result.Unread and does not end the plan.
	Survey bool
	// Explain lists the addresses to account for in Result.Explanations.
	Explain []addr.Addr

	// Emit, if set, is told of each read. It may be called concurrently.
	Emit func(report.Event)
}

// Checker may refuse a graph before the planner starts a provider for it.
//
// A plan takes several passes when the set of nodes depends on the values of others:
// the early ones find those values, and the final one finds the changes.
// The covers function tells which nodes the pass will work on.
type Checker interface {
	// CheckPass runs before every pass, the final one too.
	CheckPass(ctx context.Context, graph *lang.Graph, covers func(addr.Addr) bool) error
	// CheckFinal runs after CheckPass and before the final pass. What it returns goes into the plan.
	CheckFinal(ctx context.Context, graph *lang.Graph, covers func(addr.Addr) bool) (plan.Proposal, error)
}

// Result is what Plan found.
type Result struct {
	// Plan lacks only its ID, which it gets when it is stored.
	Plan *plan.Plan
	// Baseline is for the next request on this estate.
	Baseline *Baseline
	// Explanations follows the order of Request.Explain.
	Explanations []Explanation
	// Refreshed counts the resources that were read.
	Refreshed int
	Findings
	Warnings []string
	// Reads is worth storing whether or not there is a plan.
	Reads Reads
}
