package provider

import (
	"cmp"
	"context"
	"crypto/sha256"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/wire"
	"github.com/plangate/plangate/engine/internal/sys/waits"
)

// DefaultTimeout bounds a call that changes nothing, unless Options say otherwise.
const DefaultTimeout = 10 * time.Minute

const (
	defaultIdleTimeout = 5 * time.Minute
	// mostIdle bounds the processes left by configurations that differ on every run, as with a short-lived token.
	mostIdle = 16
)

// Options say where and how providers run.
type Options struct {
	// Root is the providers' working directory.
	Root string
	// Record and Replay are directories of recordings, absolute or relative to Root. Replay wins.
	Record, Replay string
	// Protected lists more paths that the built-in provider may not touch, such as the state's directory.
	Protected []string
	Logger    *slog.Logger
	// IdleTimeout is how long an unused provider stays warm: five minutes when zero.
	IdleTimeout time.Duration
	// Timeout bounds a call that changes nothing: DefaultTimeout when zero. Waits is told when it is reached.
	Timeout time.Duration
	Waits   *waits.Reporter
	// Log is a file that the providers' logs are added to. Without one they are discarded.
	Log string
}

func (o Options) logger() *slog.Logger {
	if o.Logger == nil {
		return slog.New(slog.DiscardHandler)
	}
	return o.Logger
}

// Launch says which provider to run.
type Launch struct {
	Source, Version string
	// Binary returns the verified path of the program, or "" for the built-in provider. A replay does not call it.
	Binary func() (string, error)
	Schema *schema.Provider
}

// Pool keeps providers running between uses. It is safe for concurrent use.
type Pool struct {
	options    Options
	recordings recordings
	work       sync.WaitGroup // instances that have not finished stopping
	calls      atomic.Int64

	mu        sync.Mutex
	instances []*instance // guarded by mu
	closed    bool        // guarded by mu
}

// Calls counts the calls made through leases, so that tests can guard speed without a clock.
func (p *Pool) Calls() int64 { return p.calls.Load() }

// NewPool returns a pool that has started nothing.
func NewPool(options Options) *Pool { return &Pool{options: options} }

// Acquire returns a started and configured provider; a config of cty.NilVal leaves it unconfigured.
// Leases with the same binary and configuration share a process.
func (p *Pool) Acquire(ctx context.Context, launch Launch, config cty.Value) (*Lease, error) {
	return p.acquire(ctx, launch, config, false)
}

// AcquireToApply is Acquire for an apply. Its lease shares a process only with those of other applies.
func (p *Pool) AcquireToApply(ctx context.Context, launch Launch, config cty.Value) (ApplyLease, error) {
	lease, err := p.acquire(ctx, launch, config, true)
	return ApplyLease{lease}, err
}

func (p *Pool) acquire(ctx context.Context, launch Launch, config cty.Value, applying bool) (*Lease, error) {
	key, encoded, err := p.identify(launch, config)
	if err != nil {
		return nil, err
	}
	lease := &Lease{pool: p, launch: launch, key: key, config: encoded, applying: applying}
	lease.instance, err = lease.borrow(ctx)
	if err != nil {
		return nil, err
	}
	lease.warnings = lease.instance.warnings
	return lease, nil
}

// borrow takes an instance for the lease from its pool, and waits until that is ready.
func (l *Lease) borrow(ctx context.Context) (*instance, error) {
	in, err := l.pool.lend(l)
	if err != nil {
		return nil, err
	}
	select {
	case <-in.ready:
		err = in.err
	case <-ctx.Done():
		err = fault.From(ctx.Err(), fault.Interrupted)
	}
	if err != nil {
		l.pool.mu.Lock()
		defer l.pool.mu.Unlock()
		l.pool.drop(in)
		return nil, err
	}
	return in, nil
}

// identify returns the key of a launch and its encoded configuration, which is nil when there is none.
func (p *Pool) identify(launch Launch, config cty.Value) (key instanceKey, encoded *wire.DynamicValue, err error) {
	key = instanceKey{source: launch.Source, version: launch.Version}
	if config != cty.NilVal {
		c := codec{call: call{method: configureProvider}, source: launch.Source}
		encoded = c.encodeAs(config, launch.Schema.Config.ImpliedType())
		if c.err != nil {
			return key, nil, c.err
		}
		key.config = sha256.Sum256(encoded.GetMsgpack())
	}
	if p.options.Replay != "" {
		return key, encoded, nil
	}
	key.binary, err = launch.Binary()
	if err != nil {
		return key, nil, err
	}
	// A provider under development is rebuilt in place, with no new version.
	if info, err := os.Stat(key.binary); err == nil {
		key.size = info.Size()
		key.modified = info.ModTime().UnixNano()
	}
	return key, encoded, nil
}

// lend holds a suitable instance for a lease, and starts one if there is none.
func (p *Pool) lend(l *Lease) (*instance, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, fault.New(fault.Interrupted, "Start plangate again, then repeat the call.",
			"plangate is shutting down")
	}
	at := slices.IndexFunc(p.instances, func(in *instance) bool { return in.suits(l) })
	if at < 0 {
		at = len(p.instances)
		p.instances = append(p.instances, p.run(l))
	}
	in := p.instances[at]
	if in.idle != nil {
		in.idle.Stop()
		in.idle = nil
	}
	in.holds++
	in.applying = l.applying
	return in, nil
}

// drop ends one hold on an instance. After the last it stays warm, if it is of any use. The caller holds mu.
func (p *Pool) drop(in *instance) {
	in.holds--
	if in.holds > 0 {
		return
	}
	if p.closed || !in.isReady() || !in.lendable() {
		p.retire(in)
		return
	}
	in.released = time.Now()
	var timer *time.Timer
	timer = time.AfterFunc(cmp.Or(p.options.IdleTimeout, defaultIdleTimeout), func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if in.idle == timer {
			p.retire(in)
		}
	})
	in.idle = timer
	p.retireSpare(in)
}

// retireSpare stops the idle instance, if any, that the one just released makes needless. The caller holds mu.
func (p *Pool) retireSpare(released *instance) {
	idle := slices.DeleteFunc(slices.Clone(p.instances), func(in *instance) bool { return in.holds > 0 })
	alike := slices.DeleteFunc(slices.Clone(idle), func(in *instance) bool { return in.key != released.key })
	switch {
	case len(alike) > 1:
		p.retire(alike[0]) // They are in the order in which they started.
	case len(idle) > mostIdle:
		p.retire(slices.MinFunc(idle, func(a, b *instance) int { return a.released.Compare(b.released) }))
	}
}

// retire stops an instance in the background. The caller holds mu.
func (p *Pool) retire(in *instance) {
	p.instances = slices.DeleteFunc(p.instances, func(other *instance) bool { return other == in })
	if in.idle != nil {
		in.idle.Stop()
		in.idle = nil
	}
	in.end()
}

// Running returns the number of provider processes that are in use or warm.
func (p *Pool) Running() int {
	if p.options.Replay != "" {
		return 0
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	running := 0
	for _, in := range p.instances {
		if !in.broken() {
			running++
		}
	}
	return running
}

// Close stops every provider, even one that is in use, and waits until they have exited.
func (p *Pool) Close() error {
	p.mu.Lock()
	p.closed = true
	for len(p.instances) > 0 {
		p.retire(p.instances[0])
	}
	p.mu.Unlock()
	p.work.Wait()
	return nil
}
