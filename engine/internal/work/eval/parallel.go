package eval

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

// Each calls work for 0 to n-1, up to Parallelism at a time. It starts nothing after
// an error, and returns the error of the lowest index, so that messages do not depend on timing.
func (r *Run) Each(ctx context.Context, n int, work func(i int) error) error {
	var (
		next    atomic.Int64
		failed  atomic.Bool
		workers sync.WaitGroup
	)
	errs := make([]error, n)
	for range min(n, r.Parallelism) {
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
