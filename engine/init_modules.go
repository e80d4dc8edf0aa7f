package engine

import (
	"context"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/provider/install"
)

// Module is a version of a library from a registry.
type Module = lang.Module

// downloadModules fetches what the root's module depends on.
func (e *Engine) downloadModules(ctx context.Context, caller Caller, upgrade bool, result *Initialization) error {
	settings, err := e.settings()
	if err != nil {
		return err
	}
	module := e.module()
	unlock, err := install.LockModule(module)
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
