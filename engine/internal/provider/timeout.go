package provider

import (
	"context"
	"time"

	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/sys/waits"
)

// longestProbe is the most time that a process gets to show that it is not frozen.
const longestProbe = time.Minute

// bound returns the context for a call, which ends at the timeout unless the call is a write.
// A write may take hours and must not be cancelled, so then only the process is watched.
func (p *process) bound(ctx context.Context, c call) (context.Context, context.CancelFunc) {
	if c.method != applyResource {
		// A deadline would be sent to the provider, whose own error would then race with ours.
		bounded, cancel := context.WithCancel(ctx)
		timer := time.AfterFunc(p.timeout, cancel)
		return bounded, func() {
			timer.Stop()
			cancel()
		}
	}
	running, ended := context.WithCancel(context.Background())
	go p.watch(running, c)
	return ctx, ended
}

// watch ends the process if it freezes while a write is running.
func (p *process) watch(running context.Context, c call) {
	for {
		select {
		case <-running.Done():
			return
		case <-time.After(p.timeout):
		}
		if p.isFrozen(running) {
			p.report(c)
			p.endFrozen()
			return
		}
	}
}

// timedOut reports a call that took too long. The process is ended only if it answers
// nothing at all, since it may be running the calls of others.
func (p *process) timedOut(c call) error {
	p.report(c)
	go func() {
		if p.isFrozen(context.Background()) {
			p.endFrozen()
		}
	}()
	const (
		next     = "Check that the provider can reach its server, or raise --provider-timeout."
		toolNext = "Call again later. If it persists, tell a human that the provider cannot reach its server in time."
	)
	late := fault.New(fault.ProviderError, next, "provider %s did not answer %s within %s", p.source, c, p.timeout)
	return lostError{late.WithToolNext(toolNext)}
}

func (p *process) report(c call) {
	p.waits.TimedOut(waits.Provider, p.timeout, "provider", p.source, "call", c.String(), "pid", p.child.ID())
}

// isFrozen asks go-plugin's health service, which answers whatever the provider's own code waits for.
func (p *process) isFrozen(ctx context.Context) bool {
	probe, cancel := context.WithCancel(ctx)
	defer cancel()
	timer := time.AfterFunc(min(p.timeout, longestProbe), cancel)
	request := &grpc_health_v1.HealthCheckRequest{Service: "plugin"}
	_, err := grpc_health_v1.NewHealthClient(p.grpc).Check(probe, request)
	expired := !timer.Stop()
	return err != nil && expired && ctx.Err() == nil
}

func (p *process) endFrozen() {
	if !p.frozen.Swap(true) {
		p.logger.Warn("a provider is frozen, and is ended", "provider", p.source, "pid", p.child.ID())
		p.child.kill()
	}
}
