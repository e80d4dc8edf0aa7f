package evaluate

import (
	"context"

	"github.com/plangate/plangate/engine/internal/lang/hcl/expand"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/sys/worker"
)

const (
	role       = "hcl"
	methodLoad = "load"
	methodEval = "eval"
)

// ServeWorker returns at once unless this process was started as an evaluator's worker.
func ServeWorker() {
	var session expand.Session
	worker.Serve(role, func(method string, data []byte) ([]byte, error) {
		if method == methodEval {
			return worker.Answer(data, session.Eval)
		}
		return worker.Answer(data, session.Load)
	})
}

func call[Out, In any](ctx context.Context, process *worker.Process, method string, request *In) (*Out, error) {
	reply, err := worker.Ask[Out](ctx, process, method, request)
	if fault.Is(err, fault.LimitExceeded) {
		exceeded := fault.From(err, fault.LimitExceeded)
		exceeded.Next = "Look for an expression that grows without bound, such as loops within loops or a large " +
			"setproduct, or raise " + exceeded.Details.Limit + "."
		return nil, exceeded
	}
	return reply, err
}
