package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// rootLookups remembers which files the root's functions read, so that a warm plan evaluates once.
type rootLookups struct {
	mu      sync.Mutex
	lookups []snapshot.Lookup // guarded by mu
}

func (r *rootLookups) list() []snapshot.Lookup {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lookups
}

func (r *rootLookups) add(lookups []snapshot.Lookup) {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := slices.Concat(r.lookups, lookups)
	slices.SortFunc(all, snapshot.Lookup.Compare)
	r.lookups = slices.Compact(all)
}

func (r *rootLookups) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lookups = nil
}

// withFiles evaluates the input, and adds to it the files that the evaluation asks for until it has them all.
func (e *Engine) withFiles(ctx context.Context, screened *gate.Screened, evaluate func(lang.Input) error) error {
	if screened.Prefetch(e.lookups.list()) != nil {
		e.lookups.forget() // The error comes again if it is about a file that is still read.
	}
	fetch := func(needs *lang.NeedsFiles) error {
		if err := screened.Fetch(ctx, needs.Lookups); err != nil {
			return err
		}
		if !needs.Late && len(screened.Edits) == 0 && len(screened.Input.Tags) == 0 {
			e.lookups.add(needs.Lookups)
		}
		return nil
	}
	return gate.Fetching(func() error { return evaluate(screened.Input) }, fetch)
}

// load returns the graph of an input.
func (e *Engine) load(ctx context.Context, screened *gate.Screened) (graph *lang.Graph, err error) {
	err = e.withFiles(ctx, screened, func(input lang.Input) (err error) {
		graph, err = e.evaluator.Load(ctx, input)
		return err
	})
	return graph, err
}
