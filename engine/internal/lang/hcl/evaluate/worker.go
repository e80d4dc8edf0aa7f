package evaluate

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"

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
			return handle(data, session.Eval)
		}
		return handle(data, session.Load)
	})
}

func handle[In, Out any](data []byte, do func(*In) (*Out, error)) ([]byte, error) {
	request, err := decode[In](data)
	if err != nil {
		return nil, err
	}
	answer, err := do(request)
	if err != nil {
		return nil, err
	}
	return encode(answer)
}

func call[Out, In any](ctx context.Context, process *worker.Process, method string, request *In) (*Out, error) {
	data, err := encode(request)
	if err != nil {
		return nil, err
	}
	data, err = process.Call(ctx, method, data)
	if fault.Is(err, fault.LimitExceeded) {
		exceeded := fault.From(err, fault.LimitExceeded)
		exceeded.Next = "Look for an expression that grows without bound, such as loops within loops or a large " +
			"setproduct, or raise " + exceeded.Details.Limit + "."
		return nil, exceeded
	}
	if err != nil {
		return nil, err
	}
	return decode[Out](data)
}

func encode[T any](message *T) ([]byte, error) {
	var b bytes.Buffer
	if err := gob.NewEncoder(&b).Encode(message); err != nil {
		return nil, fmt.Errorf("encoding a message of the evaluator: %w", err)
	}
	return b.Bytes(), nil
}

func decode[T any](data []byte) (*T, error) {
	message := new(T)
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(message); err != nil {
		return nil, fmt.Errorf("decoding a message of the evaluator: %w", err)
	}
	return message, nil
}
