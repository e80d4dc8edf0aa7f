package engine

import (
	"context"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/provider/install"
)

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
