package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/sys/waits"
)

// The limits that apply where Limits leaves one zero.
const (
	DefaultTimeout       = time.Minute
	DefaultMemory  int64 = 2 << 30
)

// Limits bounds one call. Memory is in bytes, and includes what the worker keeps between calls.
type Limits struct {
	Timeout time.Duration
	Memory  int64
	// Waits, if set, is told of each call that times out.
	Waits *waits.Reporter
}

// Process is a worker that starts at its first call and is replaced when it dies.
// It is safe for concurrent use; calls take turns.
type Process struct {
	role   string
	limits Limits
	// turn holds a token while a call is with the child.
	turn chan struct{}

	mu     sync.Mutex
	child  *child // guarded by mu; nil when none is running
	closed bool   // guarded by mu
}

// New returns a worker for a role that this binary passes to Serve.
func New(role string, limits Limits) *Process {
	limits.Timeout = cmp.Or(max(limits.Timeout, 0), DefaultTimeout)
	limits.Memory = cmp.Or(max(limits.Memory, 0), DefaultMemory)
	return &Process{role: role, limits: limits, turn: make(chan struct{}, 1)}
}

// Close ends the process. A call in progress fails, and so do later ones.
func (p *Process) Close() error {
	p.mu.Lock()
	p.closed = true
	c := p.child
	p.mu.Unlock()
	if c != nil {
		c.kill()
	}
	return nil
}

// Call sends a request to the role's handler and returns its answer. The request must not change afterwards.
// When ctx ends, so does the worker. A [Pool] first gives the call a moment to finish.
func (p *Process) Call(ctx context.Context, method string, request []byte) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() { <-p.turn }()
	return p.run(ctx, frame{method, request})
}

func (p *Process) run(ctx context.Context, request frame) ([]byte, error) {
	c, err := p.running()
	if err != nil {
		return nil, err
	}
	bounded, cancel := context.WithTimeout(ctx, p.limits.Timeout)
	defer cancel()
	spare := context.AfterFunc(bounded, c.kill)
	reply, err := c.exchange(request, p.limits.Memory)
	if !spare() {
		c.kill() // The next call must find it gone.
		return nil, p.explainStop(ctx)
	}
	if err != nil {
		c.kill()
		return nil, p.explainDeath(c)
	}
	if reply.tag == replyPanic {
		c.kill()
	}
	return p.decode(reply)
}

// explainStop returns the error of a call that was cancelled, or else ran out of time.
func (p *Process) explainStop(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	p.limits.Waits.TimedOut(waits.Worker, p.limits.Timeout, "role", p.role, "actor", actorOf(ctx))
	return exceeded("--eval-timeout", "took longer than %s", p.limits.Timeout)
}

func (p *Process) running() (*child, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, shuttingDown()
	}
	if p.child == nil {
		c, err := startChild(p.role, p.limits.Memory, p.forgetChild)
		if err != nil {
			return nil, fault.New(fault.Interrupted,
				"Check that plangate may start processes, then make the call again.",
				"starting the %s worker: %w", p.role, err)
		}
		p.child = c
	}
	return p.child, nil
}

func (p *Process) forgetChild() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.child = nil
}

func (p *Process) decode(reply frame) ([]byte, error) {
	switch reply.tag {
	case replyResult:
		return reply.body, nil
	case replyFault:
		failure := new(fault.Error)
		if err := json.Unmarshal(reply.body, failure); err != nil {
			return nil, fmt.Errorf("reading the %s worker's error: %w", p.role, err)
		}
		return nil, failure
	case replyPanic:
		return nil, fault.New(fault.Internal, "This is a bug: report it with the input that caused it.",
			"the %s worker failed: %s", p.role, reply.body)
	default:
		return nil, errors.New(string(reply.body))
	}
}

func (p *Process) explainDeath(c *child) error {
	p.mu.Lock()
	closed := p.closed
	p.mu.Unlock()
	switch {
	case closed:
		return shuttingDown()
	case c.outOfMemory():
		return exceeded("--eval-memory", "needed more than %d MiB of memory", p.limits.Memory>>20)
	case c.panicked():
		return fault.NewBug("the %s worker crashed", p.role)
	default:
		return fault.New(fault.Interrupted, "Make the call again; a new worker will take it.",
			"the %s worker ended before it answered (%s)", p.role, c.ending())
	}
}

func exceeded(flag, format string, limit any) error {
	next := "Look for an expression that grows without bound, such as a huge range or nested loops, " +
		"or raise " + flag + "."
	return fault.New(fault.LimitExceeded, next, "the evaluation "+format+", the limit set by %s", limit, flag).
		With(fault.Details{Limit: flag})
}

func shuttingDown() error {
	return fault.New(fault.Interrupted, "Make the call again once plangate has restarted.", "plangate is shutting down")
}
