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
)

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

// instanceKey is equal for providers that can stand in for each other.
type instanceKey struct {
	source, version, binary string
	size, modified          int64
	config                  [sha256.Size]byte // zero when unconfigured
}

// instance is a provider with one configuration.
type instance struct {
	key   instanceKey
	stop  context.CancelFunc
	calls atomic.Int64

	ready    chan struct{} // closed once the next three are set
	conn     conn
	warnings []string
	err      error

	// Guarded by the pool's mu.
	leases    int
	exclusive bool
	released  time.Time
	idle      *time.Timer
}

// NewPool returns a pool that has started nothing.
func NewPool(options Options) *Pool { return &Pool{options: options} }

// Acquire returns a started and configured provider; a config of cty.NilVal leaves it unconfigured.
// Leases with the same binary and configuration share a process.
func (p *Pool) Acquire(ctx context.Context, launch Launch, config cty.Value) (*Lease, error) {
	return p.acquire(ctx, launch, config, false)
}

// AcquireToApply is Acquire for an apply. Its lease is exclusive: it shares its process with no other.
func (p *Pool) AcquireToApply(ctx context.Context, launch Launch, config cty.Value) (ApplyLease, error) {
	lease, err := p.acquire(ctx, launch, config, true)
	return ApplyLease{lease}, err
}

func (p *Pool) acquire(ctx context.Context, launch Launch, config cty.Value, exclusive bool) (*Lease, error) {
	key, encoded, err := p.identify(launch, config)
	if err != nil {
		return nil, err
	}
	lease := &Lease{pool: p, launch: launch, key: key, config: encoded, exclusive: exclusive}
	in, err := lease.borrow(ctx)
	if err != nil {
		return nil, err
	}
	lease.instance.Store(in)
	return lease, nil
}

// borrow takes an instance for the lease from its pool, and waits until that is ready.
func (l *Lease) borrow(ctx context.Context) (*instance, error) {
	in, err := l.pool.lend(l.key, l.exclusive, func(ctx context.Context) (conn, []string, error) {
		return l.pool.start(ctx, l.launch, l.key.binary, l.config)
	})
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
		l.pool.release(in, true)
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

// lend counts a lease on a suitable instance, which it starts if there is none.
func (p *Pool) lend(
	key instanceKey, exclusive bool, start func(context.Context) (conn, []string, error),
) (*instance, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, fault.New(fault.Interrupted, "Start plangate again, then repeat the call.",
			"plangate is shutting down")
	}
	// Taking the first that fits lets the spare ones time out.
	at := slices.IndexFunc(p.instances, func(in *instance) bool {
		return in.key == key && !in.broken() && !in.overused() && (in.leases == 0 || !exclusive && !in.exclusive)
	})
	if at < 0 {
		at = len(p.instances)
		p.instances = append(p.instances, p.run(key, start))
	}
	in := p.instances[at]
	if in.idle != nil {
		in.idle.Stop()
		in.idle = nil
	}
	in.leases++
	in.exclusive = exclusive
	return in, nil
}

// run starts an instance in the background, so that it does not depend on the caller who asked first.
func (p *Pool) run(key instanceKey, start func(context.Context) (conn, []string, error)) *instance {
	ctx, stop := context.WithCancel(context.Background())
	in := &instance{key: key, stop: stop, ready: make(chan struct{})}
	p.work.Go(func() {
		in.conn, in.warnings, in.err = start(ctx)
		close(in.ready)
		if in.err == nil {
			<-ctx.Done()
			in.conn.close()
		}
	})
	return in
}

func (in *instance) isReady() bool {
	select {
	case <-in.ready:
		return true
	default:
		return false
	}
}

func (in *instance) broken() bool { return in.isReady() && (in.err != nil || !in.conn.alive()) }

func (p *Pool) release(in *instance, reusable bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	in.leases--
	if in.leases > 0 {
		return
	}
	if p.closed || !reusable || !in.isReady() || in.broken() || in.overused() {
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
	idle := slices.DeleteFunc(slices.Clone(p.instances), func(in *instance) bool { return in.leases > 0 })
	if len(idle) > mostIdle {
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
	in.stop()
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
