package install

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

const (
	schemaName = "schema.json"
	runInit    = "Run plangate init."
)

// Installed is a provider that the lock file pins.
type Installed struct {
	Source, Version, SchemaFile, SchemaHash string
	// Path is not empty for a $path provider, whose program is any file that the lock file names.
	Path string

	pin    Pin
	module Module
	home   string

	mu     sync.Mutex
	schema *schema.Provider // guarded by mu
}

func newInstalled(module Module, home, source string, pin Pin) *Installed {
	return &Installed{
		Source: source, Version: pin.Version, SchemaHash: pin.Schema, Path: pin.Path,
		SchemaFile: filepath.Join(module.packageDir(source), schemaName),
		pin:        pin, module: module, home: home,
	}
}

// Schema returns the schema that init stored.
func (p *Installed) Schema() (*schema.Provider, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.schema != nil {
		return p.schema, nil
	}
	data, err := os.ReadFile(p.SchemaFile)
	if err != nil {
		return nil, fault.New(fault.InvalidSpec, runInit, "the package of provider %s has not been generated", p.Source)
	}
	if hashSchema(data) != p.SchemaHash {
		return nil, fault.New(fault.InvalidSpec, runInit,
			"the generated package of provider %s is not that of version %s, which %s pins", p.Source, p.Version,
			lockName)
	}
	p.schema, err = schema.Decode(data)
	return p.schema, err
}

func hashSchema(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// Binary returns the path of the provider's program, having checked it against its pin.
// It is "" for the built-in provider.
func (p *Installed) Binary() (string, error) {
	if IsBuiltin(p.Source) {
		return "", nil
	}
	found, err := p.contents()
	if err != nil {
		return "", fault.New(fault.ProviderError, runInit,
			"provider %s %s is not installed: %w", p.Source, p.Version, err)
	}
	hash, err := found.currentHash()
	if err != nil {
		return "", fault.New(fault.ProviderError, runInit,
			"provider %s %s cannot be read: %w", p.Source, p.Version, err)
	}
	if !slices.Contains(p.pin.Hashes, hash) {
		return "", p.mismatch(found.program)
	}
	return found.program, nil
}

func (p *Installed) mismatch(program string) error {
	next := "Run plangate init to install the pinned package again."
	if p.Path != "" {
		next = "If you built it anew, run plangate init -upgrade to pin it. " +
			"If it is this platform's build, run plangate providers lock and then plangate init."
	}
	return fault.New(fault.ProviderError, next,
		"provider %s was not started: %s does not match the hash that %s pins", p.Source, program, lockName)
}

func (p *Installed) contents() (*contents, error) {
	if p.Path != "" {
		return readProgram(resolvePath(p.module.Dir, p.Path))
	}
	a, err := parseSource(p.Source)
	if err != nil {
		return nil, err
	}
	return readPackage(a.storeDir(p.home, p.Version), a)
}

func resolvePath(base, path string) string {
	path = filepath.FromSlash(path)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// Catalog is an immutable view of a lock file. It keeps the providers that have left
// the specification, so that their records can still be deleted.
type Catalog struct {
	// Digest changes whenever a pin does.
	Digest string

	providers map[string]*Installed
}

// Get returns the provider with that source, or else with another spelling of it.
func (c *Catalog) Get(source string) (*Installed, bool) {
	p, ok := c.providers[spellingIn(c.providers, source)]
	return p, ok
}

// spellingIn returns the key under which a map holds a provider, or source itself if it does not.
func spellingIn[V any](bySource map[string]V, source string) string {
	if _, ok := bySource[source]; ok {
		return source
	}
	for _, other := range slices.Sorted(maps.Keys(bySource)) {
		if addr.SameProvider(other, source) {
			return other
		}
	}
	return source
}

// All returns every provider, sorted by source.
func (c *Catalog) All() []*Installed {
	all := make([]*Installed, 0, len(c.providers))
	for _, source := range slices.Sorted(maps.Keys(c.providers)) {
		all = append(all, c.providers[source])
	}
	return all
}

// Watcher follows a module's lock file. It is safe for concurrent use.
type Watcher struct {
	module Module
	home   string

	mu      sync.Mutex
	catalog *Catalog    // guarded by mu
	seen    fs.FileInfo // guarded by mu; nil when there is no lock file
	trusted bool        // guarded by mu; whether an edit would make the file differ from seen
}

// NewWatcher returns a Watcher of the module whose binaries are stored under home.
func NewWatcher(module Module, home string) *Watcher { return &Watcher{module: module, home: home} }

// Catalog returns what the lock file says now: the same pointer until a pin changes.
func (w *Watcher) Catalog() (*Catalog, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	info, _ := os.Stat(filepath.Join(w.module.Dir, lockName)) // readLock reports what is wrong.
	if w.trusted && sameFile(info, w.seen) {
		return w.catalog, nil
	}
	trusted := settled(info)
	lock, err := readLock(w.module.Dir)
	if err != nil {
		return nil, err
	}
	w.seen = info
	w.trusted = trusted
	digest := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", lock.Providers)))
	if w.catalog == nil || w.catalog.Digest != digest {
		w.catalog = &Catalog{Digest: digest, providers: map[string]*Installed{}}
		for source, pin := range lock.Providers {
			w.catalog.providers[source] = newInstalled(w.module, w.home, source, pin)
		}
	}
	return w.catalog, nil
}
