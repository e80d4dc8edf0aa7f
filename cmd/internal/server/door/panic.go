package door

import (
	"runtime"
	"runtime/debug"

	"github.com/plangate/plangate/engine"
)

// Survive is deferred in a server's goroutines, so that a panic ends that goroutine and not the process,
// which may be applying. doing is for the log.
func (f *Front) Survive(doing string) {
	if cause := recover(); cause != nil {
		f.logPanic(doing, cause)
	}
}

// Contain runs work, and returns an internal error if it panics.
func (f *Front) Contain(doing string, work func()) (bug *engine.Error) {
	defer func() {
		if cause := recover(); cause != nil {
			f.logPanic(doing, cause)
			bug = engine.NewError(engine.Internal, "Tell the operator; the server's log has the details.",
				"plangate met an internal error in "+doing)
		}
	}()
	work()
	return nil
}

// logPanic leaves out a panic's value, which may hold a secret, unless the Go runtime made it.
func (f *Front) logPanic(doing string, cause any) {
	what := "panic"
	if err, ok := cause.(runtime.Error); ok {
		what = err.Error()
	}
	f.Logger.Error("an internal error occurred", "in", doing, "panic", what, "stack", string(debug.Stack()))
}
