package run

import (
	"context"
	"fmt"
	"path"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/plangate/plangate/engine/internal/fault"
)

// Each calls work for 0 to n-1, up to Parallelism at a time. It starts nothing after
// an error, and returns the error of the lowest index, so that messages do not depend on timing.
func (w *World) Each(ctx context.Context, n int, work func(i int) error) error {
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
					errs[i] = Contain(func() error { return work(i) })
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

// Contain turns a panic into an error, so that a bug in one call does not end the others.
// The error says where, and never what: the panic's value may hold a secret.
func Contain(work func() error) (err error) {
	defer func() {
		if recover() == nil {
			return
		}
		var callers [12]uintptr
		var places []string
		for frames, more := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])]), true; more; {
			var frame runtime.Frame
			frame, more = frames.Next()
			places = append(places, fmt.Sprintf("%s:%d", path.Base(frame.Function), frame.Line))
		}
		err = fault.New(fault.ProviderError, "Report this as a bug in plangate, with this message.", "internal error at %s", strings.Join(places, " < "))
	}()
	return work()
}
