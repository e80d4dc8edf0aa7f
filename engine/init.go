package engine

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/realpath"
)

// InitRequest says how to prepare a root.
type InitRequest struct {
	// Upgrade moves each pin to the newest version that the specification allows.
	Upgrade bool `json:"upgrade,omitempty"`
	// Example first writes a small specification into a root that has none.
	Example bool `json:"example,omitempty"`
	// EmptyState starts an empty state although the root has a terraform.tfstate, or a backend or cloud block.
	EmptyState bool `json:"empty_state,omitempty"`
	// Providers holds sources to install although nothing uses them yet, separated by commas.
	Providers string `json:"providers,omitempty"`
}

// Initialization says what Init did. Paths are relative to the root, with slashes.
type Initialization struct {
	// FirstRun is set when a package that the specification imports had not been generated before.
	FirstRun bool `json:"first_run"`
	// Created lists the files that are new and are the user's to edit, such as cue.mod/module.cue.
	Created []string `json:"created,omitempty"`
	// Modules lists the libraries from registries, direct and indirect, sorted by path.
	Modules []Module `json:"modules,omitempty"`
	// Providers lists the imported providers and those asked for, sorted by name.
	Providers    []ProviderPackage `json:"providers"`
	StateCreated bool              `json:"state_created"`
	// AwaitsImport names the sign of an estate whose state has to be imported before the root can be planned.
	AwaitsImport string   `json:"awaits_import,omitempty"`
	Warnings     []string `json:"warnings,omitempty"`
}

// ProviderPackage is a pinned provider and its generated package.
type ProviderPackage struct {
	// Name is the last element of Source.
	Name    string `json:"name"`
	Source  string `json:"source"`
	Version string `json:"version"`
	Dir     string `json:"dir"`
	// Regenerated is set when the package replaced a different one.
	Regenerated bool `json:"regenerated"`
	Resources   int  `json:"resource_types"`
	DataSources int  `json:"data_sources"`
	Ephemerals  int  `json:"ephemerals"`
	Functions   int  `json:"functions"`
}

// Init downloads and pins the modules and providers that the specification uses, generates the providers'
// packages and creates the state. It reports downloads as EventNote. Only a direct caller may use it.
func (e *Engine) Init(ctx context.Context, caller Caller, request InitRequest) (*Initialization, error) {
	if err := caller.atGate().RequireOperator("init"); err != nil {
		return nil, err
	}
	asked, err := e.askedProviders(request.Providers)
	if err != nil {
		return nil, err
	}
	result := &Initialization{Providers: []ProviderPackage{}}
	if err := e.createModule(request.Example, result); err != nil {
		return nil, err
	}
	// A module may import providers, so it comes first.
	if err := e.downloadModules(ctx, caller, request.Upgrade, result); err != nil {
		return nil, err
	}
	src, err := e.root.Read()
	if err != nil {
		return nil, err
	}
	requests := install.Requests(e.root.Language.Requirements(src), e.Root())
	imported := len(requests)
	requests = install.Adding(requests, asked)
	listed := len(requests)
	retired, err := e.retiredProviders(ctx, requests)
	if err != nil {
		return nil, err
	}
	requests = append(requests, retired...)
	if imported == 0 && len(retired) == 0 {
		// An agent that has only the tools cannot run init, and can start with this one.
		requests = install.Adding(requests, []string{install.Builtin})
	}
	if listed == 0 && len(retired) == 0 {
		result.Warnings = append(result.Warnings,
			"the root imports no provider yet, so only the built-in one was installed; "+
				"plangate init --example writes a first specification")
	}
	packages, err := e.installer(caller, request, result).Run(ctx, requests)
	if err != nil {
		return nil, fault.From(err, fault.ProviderError)
	}
	for i, p := range packages[:listed] {
		result.FirstRun = result.FirstRun || (p.New && i < imported)
		result.Providers = append(result.Providers, e.describePackage(p))
	}
	slices.SortStableFunc(result.Providers, func(a, b ProviderPackage) int { return cmp.Compare(a.Name, b.Name) })
	if err := e.initState(ctx, caller, request, result); err != nil {
		return nil, err
	}
	return result, nil
}

// askedProviders reads InitRequest.Providers.
func (e *Engine) askedProviders(list string) (sources []string, err error) {
	if list == "" {
		return nil, nil
	}
	for source := range strings.SplitSeq(list, ",") {
		if err := install.CheckSource(source); err != nil {
			return nil, fault.New(fault.InvalidArgument, "Give --provider a source such as hashicorp/random.",
				"%w", err)
		}
		if e.Language() == HCL {
			source = addr.ProviderKey(source) // CUE imports a provider as it was spelt.
		}
		sources = append(sources, source)
	}
	return sources, nil
}

// createModule writes the files that a root starts with.
func (e *Engine) createModule(example bool, result *Initialization) error {
	if example {
		name, err := e.root.Language.WriteExample(e.Root())
		if err != nil {
			return err
		}
		result.Created = append(result.Created, name)
	}
	created, err := install.CreateModule(e.root.Language, e.module().Dir)
	if err != nil {
		return err
	}
	if created != "" {
		result.Created = append(result.Created, e.fromRoot(created))
	}
	return nil
}

// retiredProviders returns the providers that have records but are no longer imported.
func (e *Engine) retiredProviders(ctx context.Context, imported []install.Request) ([]install.Request, error) {
	store, err := e.states.Open(ctx)
	if fault.Is(err, fault.StateMissing) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	recorded, err := store.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	sources := map[string]bool{}
	for _, record := range recorded.Records.Under("") {
		sources[record.Provider] = true
	}
	return install.Retired(sources, imported), nil
}

// module returns the module that the root is in now.
func (e *Engine) module() install.Module {
	dir, generated := e.root.Module()
	return install.Module{Dir: dir, Generated: generated}
}

func (e *Engine) installer(caller Caller, request InitRequest, result *Initialization) *install.Installer {
	return &install.Installer{
		Module:    e.module(),
		Generator: e.root.Language,
		Home:      e.options.Home,
		Mirror:    e.options.PluginDir,
		Upgrade:   request.Upgrade,
		Progress:  caller.note,
		Warn:      func(line string) { result.Warnings = append(result.Warnings, line) },
		Recorded:  e.recordedVersion,
		Describe: func(ctx context.Context, name, version, program string) (*schema.Definition, error) {
			options := e.providerOptions()
			if _, ok := e.recordedVersion(name); !ok {
				options.Replay = ""
			}
			return provider.Describe(ctx, options, name, version, program)
		},
		AlwaysDescribe: e.options.Record != "",
	}
}

func (e *Engine) recordedVersion(name string) (string, bool) {
	if e.options.Replay == "" {
		return "", false
	}
	return provider.Recorded(e.options.Replay, name)
}

func (e *Engine) describePackage(p *install.Package) ProviderPackage {
	return ProviderPackage{
		Name:        path.Base(p.Source),
		Source:      p.Source,
		Version:     p.Version,
		Dir:         e.fromRoot(p.Dir),
		Regenerated: p.Replaced,
		Resources:   len(p.Schema.Names(schema.Resource)),
		DataSources: len(p.Schema.Names(schema.Data)),
		Ephemerals:  len(p.Schema.Names(schema.Ephemeral)),
		Functions:   len(p.Schema.Functions),
	}
}

// fromRoot respells a path within the module for a result.
func (e *Engine) fromRoot(path string) string {
	if relative, err := filepath.Rel(realpath.Of(e.Root()), path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// Module is a version of a library from a registry.
type Module = lang.Module

// downloadModules fetches what the root's module depends on.
func (e *Engine) downloadModules(ctx context.Context, caller Caller, upgrade bool, result *Initialization) error {
	settings, err := e.settings()
	if err != nil {
		return err
	}
	module := e.module()
	unlock, err := install.LockModule(ctx, module)
	if err != nil {
		return err
	}
	defer unlock()
	request := lang.DownloadRequest{Dir: module.Dir, Upgrade: upgrade, Settings: settings, Progress: caller.note}
	downloads, err := e.root.Language.DownloadModules(ctx, request)
	if err != nil && !downloads.Needed && ctx.Err() == nil && len(e.root.Unresolved(nil)) == 0 {
		// The root may use none of them, or keep copies of its own.
		result.Warnings = append(result.Warnings, "the root has all that it imports, but "+err.Error())
		return nil
	}
	if err != nil && downloads.Needed {
		return e.root.Located(err)
	}
	if err != nil {
		return err
	}
	result.Modules = downloads.Modules
	result.Warnings = append(result.Warnings, downloads.Warnings...)
	if downloads.Created != "" {
		result.Created = append(result.Created, e.fromRoot(downloads.Created))
	}
	return nil
}

// initState creates the state, unless the root has an estate to import and the operator has not said otherwise.
func (e *Engine) initState(ctx context.Context, caller Caller, request InitRequest, result *Initialization) error {
	if sign := gate.SignOfEstate(e.root); sign != "" && !request.EmptyState {
		store, err := e.states.Open(ctx)
		if fault.Is(err, fault.StateMissing) {
			result.AwaitsImport = sign
			return nil
		}
		if err != nil {
			return err
		}
		records, err := store.Snapshot(ctx)
		if err != nil {
			return err
		}
		result.AwaitsImport, err = gate.UnimportedEstate(ctx, e.root, store, records)
		return err
	}
	var err error
	_, result.StateCreated, err = e.states.Create(ctx)
	if err != nil || !request.EmptyState {
		return err
	}
	return e.call(ctx, caller, "init", request, func(c *state.Call) error {
		records, err := c.Store.Snapshot(ctx)
		if err != nil {
			return err
		}
		if records.HasResources() {
			result.Warnings = append(result.Warnings, "the state has records, and --empty-state removes none")
			return nil
		}
		return c.Commit(ctx, func(tx *state.Tx) error {
			if origin, err := tx.Origin(); err != nil || origin != nil {
				return err
			}
			return tx.PutOrigin(new(state.Origin))
		})
	})
}

// ProviderLocks says what LockProviders did.
type ProviderLocks struct {
	// Providers lists the pins, sorted by source.
	Providers []ProviderLock `json:"providers"`
	Warnings  []string       `json:"warnings,omitempty"`
}

// ProviderLock is one provider's pin.
type ProviderLock struct {
	Source  string `json:"source"`
	Version string `json:"version"`
	// Platforms are those whose package was hashed, and Added the hashes that the pin did not have.
	Platforms []string `json:"platforms,omitempty"`
	Added     []string `json:"added,omitempty"`
}

// LockProviders adds to the lock file the hashes of each pinned provider for platforms such as
// "darwin_arm64", or for this one if there are none. It moves no version. Only a direct caller may use it.
func (e *Engine) LockProviders(ctx context.Context, caller Caller, platforms []string) (*ProviderLocks, error) {
	if err := caller.atGate().RequireOperator("providers lock"); err != nil {
		return nil, err
	}
	src, err := e.root.Read()
	if err != nil {
		return nil, err
	}
	result := &ProviderLocks{Providers: []ProviderLock{}}
	installer := &install.Installer{
		Module:   e.module(),
		Mirror:   e.options.PluginDir,
		Progress: caller.note,
		Warn:     func(line string) { result.Warnings = append(result.Warnings, line) },
	}
	locked, err := installer.Lock(ctx, install.Requests(e.root.Language.Requirements(src), e.Root()), platforms)
	if err != nil {
		return nil, fault.From(err, fault.ProviderError)
	}
	for _, pin := range locked {
		result.Providers = append(result.Providers, ProviderLock(pin))
	}
	return result, nil
}
