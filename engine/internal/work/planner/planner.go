package planner

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// Request is what a plan is made from.
type Request struct {
	World *eval.World
	Input lang.Input
	State *state.Snapshot
	// Baseline is what an earlier plan learned. It may be nil, or from any source and state of the estate.
	Baseline *Baseline
	Actor    string
	Now      time.Time

	// Only is nil for the whole estate.
	Only    []addr.Addr
	Replace []addr.Addr
	Refresh RefreshMode
	Destroy bool
	Full    bool
	// Hypothetical is set when the plan will not be stored, so prevent_destroy is a reason and not an error.
	Hypothetical bool

	// Vet sees each graph, and which of its nodes a pass covers, before that pass starts a provider.
	// The final pass is the one that makes the plan.
	Vet  func(graph *lang.Graph, covers func(addr.Addr) bool, final bool) error
	Emit func(report.Event)
}

// Planner makes one plan.
type Planner struct {
	Request
	warnings eval.Warnings
	// last is the pass that produced the plan.
	last *pass

	mu       sync.Mutex
	readings map[addr.Addr]*reading      // guarded by mu; by the record's address
	kept     map[addr.Addr]*state.Record // guarded by mu; data sources and calls to remember
}

// errRedo abandons a pass: a read found drift upstream of nodes that were planned already.
var errRedo = errors.New("a read changed an input")

// New returns a planner for the request.
func New(request Request) *Planner {
	return &Planner{Request: request, readings: map[addr.Addr]*reading{}, kept: map[addr.Addr]*state.Record{}}
}

// Plan makes the plan. The caller fills in its identity and its source.
func (p *Planner) Plan(ctx context.Context) (*plan.Plan, error) {
	graph, err := p.expand(ctx, !p.Destroy)
	if err != nil {
		return nil, err
	}
	covered, err := p.cover(graph)
	if err != nil {
		return nil, err
	}
	if p.Destroy {
		p.last = p.newPass(graph, covered)
		err = p.last.destroy(ctx)
	} else if p.last, err = p.walk(ctx, graph, covered, true); err == nil {
		err = p.last.removals(ctx)
	}
	var made *plan.Plan
	if err == nil {
		made, err = p.last.assemble(ctx)
	}
	p.last.close()
	if err != nil {
		return nil, err
	}
	made.Warnings = p.warnings.List()
	return made, nil
}

// walk visits the covered nodes. The caller closes the pass, even after an error.
func (p *Planner) walk(ctx context.Context, graph *lang.Graph, covered scope, final bool) (*pass, error) {
	for {
		w := p.newPass(graph, covered)
		w.final = final
		if err := w.walk(ctx); !errors.Is(err, errRedo) {
			return w, err
		}
		w.close()
	}
}

// Learned returns the baseline for the next plan. It is valid after Plan has succeeded.
func (p *Planner) Learned() *Baseline { return p.last.learned() }

// record returns the record at a as this plan's reads have left it.
func (p *Planner) record(a addr.Addr) *state.Record {
	if read := p.reading(a); read != nil {
		return read.record
	}
	record, _ := p.State.Records.Get(a)
	return record
}

// managed returns the record at a if it is a resource's.
func (p *Planner) managed(a addr.Addr) *state.Record {
	if record := p.record(a); record != nil && record.Mode == report.Managed {
		return record
	}
	return nil
}

// Warnings returns the providers' warnings and the planner's own.
func (p *Planner) Warnings() []string { return p.warnings.List() }

// Read counts the resources that were read.
func (p *Planner) Read() int { return len(p.readings) }
