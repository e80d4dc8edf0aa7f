package planner

import (
	"context"
	"errors"
	"sync"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/refactor"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
	"github.com/plangate/plangate/engine/internal/work/eval/naming"
)

// Plan works out what an apply of the request would change.
// Beside an error, the result holds only Reads.
func Plan(ctx context.Context, request Request) (Result, error) {
	p := newPlanner(request)
	ctx = p.onOccasion(ctx)
	var result Result
	err := fault.Contain(func() (err error) {
		result, err = p.plan(ctx)
		return err
	})
	result.Reads = p.reads()
	return result, err
}

// planner holds what lasts from one pass of a plan to the next.
type planner struct {
	// Request is the planner's own copy. Its Baseline and Input.Given follow the graph that was loaded last.
	Request
	warnings eval.Warnings
	// forgotten lists the records of data sources and calls that are no longer declared.
	forgotten []addr.Addr
	// moves goes with the graph that was loaded last, and forgetting holds the records that Forget covers.
	moves      moves
	forgetting map[addr.Addr]bool
	// names is the baseline's index brought up to date, once the plan has needed that.
	names naming.Index
	// atRest is set once the source has turned out to be the applied one: there is a plan, and it is empty.
	atRest bool
	unread unreadNodes
	// adoptions is that of the final pass, once there is a plan.
	adoptions adoptions

	mu       sync.Mutex
	readings map[addr.Addr]*reading      // guarded by mu; by the record's address
	kept     map[addr.Addr]*state.Record // guarded by mu; data sources and calls to remember
	// converted holds the records that move to another type, as that type has them.
	converted map[addr.Addr]*state.Record // guarded by mu
}

// errRedo abandons a pass: a read found drift upstream of nodes that were planned already.
var errRedo = errors.New("a read changed an input")

func newPlanner(request Request) *planner {
	if request.Refresh == "" {
		request.Refresh = RefreshAge
	}
	if request.Emit == nil {
		request.Emit = func(report.Event) {}
	}
	return &planner{
		Request:    request,
		forgetting: map[addr.Addr]bool{},
		readings:   map[addr.Addr]*reading{},
		kept:       map[addr.Addr]*state.Record{},
		converted:  map[addr.Addr]*state.Record{},
	}
}

func (p *planner) onOccasion(ctx context.Context) context.Context {
	return lang.WithOccasion(ctx, lang.Occasion{PlanTime: p.Now, Call: p.World.Call})
}

func (p *planner) plan(ctx context.Context) (Result, error) {
	if err := p.findForgetting(); err != nil {
		return Result{}, err
	}
	graph, err := p.expand(ctx, !p.Destroy)
	if err != nil {
		return Result{}, err
	}
	if err := refactor.Check(graph); err != nil {
		return Result{}, err
	}
	p.warnings.Add("", graph.WarningTexts()...)
	covered, err := p.cover(graph)
	if err != nil {
		return Result{}, err
	}
	if err := p.checkForgetting(covered); err != nil {
		return Result{}, err
	}
	if len(p.Edits) == 0 {
		followed := *p.Baseline
		followed.removed = followed.removed.follow(graph, p.State)
		p.Baseline = &followed
	}
	if err := p.Checker.CheckPass(ctx, graph, covered.has); err != nil {
		return Result{}, err
	}
	proposal, err := p.Checker.CheckFinal(ctx, graph, covered.has)
	if err != nil {
		return Result{}, err
	}

	final, err := p.finalPass(ctx, graph, covered)
	var made *plan.Plan
	if err == nil {
		made, err = final.assemble(ctx, proposal)
	}
	final.close()
	if err != nil {
		return Result{}, err
	}
	p.atRest = len(made.Changes) == 0 && len(made.Edits) == 0
	p.adoptions = final.adopting
	made.Warnings = p.warnings.List() // Closing an ephemeral may have added one.

	return Result{
		Plan:         made,
		Baseline:     final.learned(),
		Explanations: final.explain(made),
		Findings:     final.findings(made.Changes),
		Refreshed:    len(p.readings),
		Warnings:     made.Warnings,
	}, nil
}

// finalPass finds the plan's changes. The caller closes the pass, even after an error.
func (p *planner) finalPass(ctx context.Context, graph *lang.Graph, covered scope) (*pass, error) {
	if p.Destroy {
		w := p.newPass(graph, covered)
		return w, w.destroy(ctx)
	}
	w, err := p.walk(ctx, graph, covered, true)
	if err != nil {
		return w, err
	}
	return w, w.removals(ctx)
}

// walk visits the covered nodes. The caller closes the pass, even after an error.
func (p *planner) walk(ctx context.Context, graph *lang.Graph, covered scope, final bool) (*pass, error) {
	for {
		w := p.newPass(graph, covered)
		w.final = final
		if err := w.walk(ctx); !errors.Is(err, errRedo) {
			return w, err
		}
		w.close()
	}
}

// record returns the record at a as this plan's reads have left it.
func (p *planner) record(a addr.Addr) *state.Record {
	if read := p.reading(a); read != nil {
		return read.record
	}
	if converted := p.conversion(a); converted != nil {
		return converted
	}
	return p.stored(a)
}

// stored returns the record at a as the state holds it.
func (p *planner) stored(a addr.Addr) *state.Record {
	record, _ := p.State.Records.Get(a)
	return record
}

// managed returns the record at a if it is a resource's.
func (p *planner) managed(a addr.Addr) *state.Record {
	if record := p.record(a); record != nil && record.Mode == report.Managed {
		return record
	}
	return nil
}
