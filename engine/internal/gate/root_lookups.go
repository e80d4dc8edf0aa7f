package gate

import (
	"context"
	"slices"
	"sync"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// RootLookups remembers which files the root's functions read, so that a warm plan evaluates once.
// Its zero value is ready.
type RootLookups struct {
	mu      sync.Mutex
	lookups []snapshot.Lookup // guarded by mu
}

func (r *RootLookups) list() []snapshot.Lookup {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lookups
}

func (r *RootLookups) add(lookups []snapshot.Lookup) {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := slices.Concat(r.lookups, lookups)
	slices.SortFunc(all, snapshot.Lookup.Compare)
	r.lookups = slices.Compact(all)
}

func (r *RootLookups) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lookups = nil
}

// WithFiles evaluates the input, and adds to it the files that the evaluation asks for until it has them all.
func (r *RootLookups) WithFiles(ctx context.Context, screened *Screened, evaluate func(lang.Input) error) error {
	if screened.Prefetch(r.list()) != nil {
		r.forget() // The error comes again if it is about a file that is still read.
	}
	fetch := func(needs *lang.NeedsFiles) error {
		if err := screened.Fetch(ctx, needs.Lookups); err != nil {
			return err
		}
		if !needs.Late && len(screened.Edits) == 0 && len(screened.Input.Tags) == 0 {
			r.add(needs.Lookups)
		}
		return nil
	}
	return Fetching(func() error { return evaluate(screened.Input) }, fetch)
}
