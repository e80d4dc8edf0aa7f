package worker

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"path"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

const (
	// roleFlag looks like a flag so that a test binary that forgot Serve fails, and does not run its tests again.
	roleFlag       = "-plangate.worker="
	memoryVariable = "PLANGATE_WORKER_MEMORY"
)

// Serve returns at once unless this process was started as a worker for role.
// Otherwise it answers calls with handle, one at a time, and exits when the parent goes.
func Serve(role string, handle func(method string, request []byte) ([]byte, error)) {
	if len(os.Args) != 2 || os.Args[1] != roleFlag+role {
		return
	}
	// A terminal signals the whole process group, and an apply that is winding down still evaluates.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	replies := bufio.NewWriter(os.Stdout)
	os.Stdout = os.Stderr

	limit, err := strconv.ParseInt(os.Getenv(memoryVariable), 10, 64)
	if err != nil {
		limit = DefaultMemory
	}
	guard := guardMemory(limit)

	requests := make(chan frame)
	go readRequests(requests)
	for request := range requests {
		guard.watch()
		reply := answer(handle, request)
		guard.rest()
		if writeFrame(replies, reply) != nil {
			os.Exit(0)
		}
	}
}

// readRequests runs beside the handler, so the parent's death ends even an evaluation that never would.
func readRequests(requests chan<- frame) {
	in := bufio.NewReader(os.Stdin)
	for {
		request, err := readFrame(in, math.MaxInt)
		if err != nil {
			os.Exit(0)
		}
		requests <- request
	}
}

func answer(handle func(string, []byte) ([]byte, error), request frame) (reply frame) {
	defer func() {
		if cause := recover(); cause != nil {
			reply = frame{replyPanic, []byte(describePanic(cause))}
		}
	}()
	result, err := handle(request.tag, request.body)
	if err == nil {
		return frame{replyResult, result}
	}
	if inner, ok := errors.AsType[*fault.Error](err); ok {
		if encoded, encodeErr := json.Marshal(fault.From(err, inner.Name)); encodeErr == nil {
			return frame{replyFault, encoded}
		}
	}
	return frame{replyError, []byte(err.Error())}
}

// describePanic says where a panic came from. It leaves out the panic's own text, which may quote a secret.
func describePanic(cause any) string {
	what := "panic"
	if err, ok := cause.(runtime.Error); ok {
		what = err.Error()
	}
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	var places []string
	for more := true; more && len(places) < 4; {
		var at runtime.Frame
		at, more = frames.Next()
		if !strings.HasPrefix(at.Function, "runtime.") {
			places = append(places, fmt.Sprintf("%s (%s:%d)", path.Base(at.Function), path.Base(at.File), at.Line))
		}
	}
	return what + " in " + strings.Join(places, ", from ")
}
