package eval

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

// RenewEvery is how many nodes are worked on between two chances to renew providers.
const RenewEvery = 500

// Each calls work for 0 to n-1, up to Parallelism at a time. It starts nothing after
// an error, and returns the error of the lowest index, so that messages do not depend on timing.
func (r *Run) Each(ctx context.Context, n int, work func(i int) error) error {
	for first := 0; first < n; first += RenewEvery {
		r.Renew(ctx)
		inBatch := func(i int) error { return work(first + i) }
		if err := r.inParallel(ctx, min(RenewEvery, n-first), inBatch); err != nil {
			return err
		}
	}
	return nil
}

func (w *World) inParallel(ctx context.Context, n int, work func(i int) error) error {
	var (
		next    atomic.Int64
		failed  atomic.Bool
		workers sync.WaitGroup
	)
	errs := make([]error, n)
	for range min(n, w.Parallelism) {
		workers.Go(func() {
			for !failed.Load() {
				i := int(next.Add(1)) - 1
				if i >= n {
					return
				}
				if errs[i] = ctx.Err(); errs[i] == nil {
					errs[i] = fault.Contain(func() error { return work(i) })
				}
				if errs[i] != nil {
					failed.Store(true)
				}
			}
		})
	}
	workers.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
