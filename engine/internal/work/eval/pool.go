package eval

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider"
)

// Provider is what planning may ask of a provider. None of it changes an object.
type Provider interface {
	Validate(ctx context.Context, kind schema.Kind, typ string, config cty.Value) ([]string, error)
	Upgrade(ctx context.Context, typ string, stored provider.Stored) (provider.Object, error)
	Read(ctx context.Context, typ string, prior provider.Object) (provider.Object, error)
	Plan(ctx context.Context, typ string, prior provider.Object, proposed, config cty.Value) (provider.Planned, error)
	Import(ctx context.Context, typ, id string) (provider.Object, error)
	ImportIdentity(ctx context.Context, typ string, identity json.RawMessage) (provider.Object, error)
	Move(ctx context.Context, typ string, from provider.Foreign) (provider.Object, error)
	ReadData(ctx context.Context, typ string, config cty.Value) (provider.Object, error)
	Open(ctx context.Context, typ string, config cty.Value) (provider.Object, func() error, error)
	Call(ctx context.Context, name string, args []cty.Value) (cty.Value, error)
	Warnings() []string
	NeedsRenewal() bool
	Stop()
	Kill()
	Release()
}

// Applier is the one call that planning cannot make.
type Applier interface {
	// BeginWrite chooses the process for a write. The caller must end it.
	BeginWrite() (Write, error)
}

// Write is the chance to change one object.
type Write interface {
	// Process names the provider's process that the write goes to.
	Process() string
	Apply(typ string, prior cty.Value, planned provider.Object, config cty.Value) (provider.Applied, error)
	End()
}

// Pool starts and configures providers. A config of cty.NilVal leaves one unconfigured.
type Pool interface {
	// Acquire returns a provider that others may be using too.
	Acquire(ctx context.Context, launch provider.Launch, config cty.Value) (Provider, error)
	// AcquireToApply returns a provider that only applies use, and its Applier.
	AcquireToApply(ctx context.Context, launch provider.Launch, config cty.Value) (Provider, Applier, error)
}

// Processes returns the Pool of real providers.
func Processes(pool *provider.Pool) Pool { return processes{pool} }

type processes struct{ pool *provider.Pool }

func (p processes) Acquire(ctx context.Context, launch provider.Launch, config cty.Value) (Provider, error) {
	lease, err := p.pool.Acquire(ctx, launch, config)
	if err != nil {
		return nil, err
	}
	return lease, nil
}

func (p processes) AcquireToApply(
	ctx context.Context, launch provider.Launch, config cty.Value,
) (Provider, Applier, error) {
	lease, err := p.pool.AcquireToApply(ctx, launch, config)
	if err != nil {
		return nil, nil, err
	}
	return lease.Lease, processApplier{lease}, nil
}

type processApplier struct{ lease provider.ApplyLease }

func (a processApplier) BeginWrite() (Write, error) {
	write, err := a.lease.BeginWrite()
	if err != nil {
		return nil, err
	}
	return write, nil
}

// Appliers holds the Applier of each provider that an apply's world has started.
// No World, Run or Resource leads to it, so code that is given only those cannot change an object.
type Appliers struct {
	pool Pool

	mu         sync.Mutex
	byProvider map[Provider]Applier // guarded by mu
}

func (a *Appliers) acquire(ctx context.Context, launch provider.Launch, config cty.Value) (Provider, error) {
	started, applier, err := a.pool.AcquireToApply(ctx, launch, config)
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.byProvider[started] = applier
	return started, nil
}

// Of returns the Applier of a resource, which must come from the world that was made with a.
func (a *Appliers) Of(resource *Resource) Applier {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.byProvider[resource.Provider.Provider]
}
