package render

import (
	"strings"

	"github.com/plangate/plangate/engine"
)

// Initialization says what init did.
func (s Style) Initialization(made *engine.Initialization) string {
	p := s.page()
	if made.FirstRun {
		p.linef(plain, "Configuration does not load yet; generating schemas for the declared providers first.")
	}
	for _, file := range made.Created {
		p.linef(plain, "Created %s", file)
	}
	if len(made.Modules) > 0 {
		p.linef(plain, "Modules:")
	}
	for _, module := range made.Modules {
		p.linef(plain, "  %s %s", module.Path, module.Version)
	}
	if len(made.Providers) > 0 {
		p.linef(plain, "Providers:")
	}
	for _, pkg := range made.Providers {
		p.linef(plain, "  %s = %s v%s", pkg.Name, pkg.Source, pkg.Version)
	}
	for _, pkg := range made.Providers {
		p.linef(plain, "%s %s (%d resource types, %d data sources, %d ephemeral, %d functions)",
			pick(pkg.Regenerated, "Generated", "Up to date"), pkg.Dir,
			pkg.Resources, pkg.DataSources, pkg.Ephemerals, pkg.Functions)
	}
	p.warnings(made.Warnings)
	p.gap()
	if made.AwaitsImport != "" {
		p.linef(yellow, "The root has %s, so its estate may exist already. Import its state before you plan:",
			made.AwaitsImport)
		p.linef(plain, "  tofu state pull | %s state import -", s.Program)
		p.linef(plain, `If nothing was ever applied, run "%s init --empty-state".`, s.Program)
		return p.String()
	}
	p.linef(green, `%[1]s has been initialised. Run "%[1]s plan" to see what it would do.`, s.Program)
	return p.String()
}

// ProviderLocks says what providers lock did.
func (s Style) ProviderLocks(locks *engine.ProviderLocks) string {
	p := s.page()
	added := 0
	for _, pin := range locks.Providers {
		added += len(pin.Added)
		if len(pin.Platforms) > 0 {
			p.linef(plain, "%s v%s: %s", pin.Source, pin.Version, strings.Join(pin.Platforms, ", "))
		}
	}
	p.warnings(locks.Warnings)
	p.gap()
	if added == 0 {
		p.linef(green, "The lock file needs no new hash.")
	} else {
		p.linef(green, "Added %d %s to the lock file. No version has moved.", added, pick(added == 1, "hash", "hashes"))
	}
	return p.String()
}

// Validation counts what a valid specification declares.
func (s Style) Validation(v *engine.Validation) string {
	p := s.page()
	p.warnings(v.Warnings)
	p.linef(green,
		"Success! %d resources, %d data sources, %d ephemeral, %d function calls, %d outputs across %d providers.",
		v.Resources, v.DataSources, v.Ephemerals, v.Calls, v.Outputs, v.Providers)
	return p.String()
}
