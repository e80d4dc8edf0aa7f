package hcl

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/lang/hcl/modules"
	"github.com/plangate/plangate/engine/internal/lang/source"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/sys/web"
)

// deepestCall ends the downloads of a module that calls itself by its address.
const deepestCall = 32

// WriteExample refuses: the root has been one of OpenTofu's, and the example is in CUE.
func (Language) WriteExample(root string) (string, error) {
	return "", fault.New(fault.InvalidArgument, "Run plangate init without --example, or name an empty directory.",
		"%s is an OpenTofu root already, so no example was written", root)
}

// CreateModule writes nothing: any directory is a module.
func (Language) CreateModule(string) (string, error) { return "", nil }

// GeneratedDir returns a directory in .terraform.
func (Language) GeneratedDir(root string) string {
	return filepath.Join(root, filepath.FromSlash(hclfiles.GeneratedDir))
}

// SupportFiles returns none.
func (Language) SupportFiles() map[string][]byte { return nil }

// ProviderFile returns none: the evaluator reads the schema itself.
func (Language) ProviderFile(string, *schema.Provider) (string, []byte) { return "", nil }

// DownloadModules installs the modules that the root calls, and theirs.
func (l Language) DownloadModules(ctx context.Context, request lang.DownloadRequest) (lang.Downloads, error) {
	reader := source.NewReader(l, request.Dir)
	src, err := reader.Read()
	if err == nil {
		_, err = pinsOf(src)
	}
	if err != nil {
		return lang.Downloads{Needed: true}, err
	}

	store := &modules.Store{Root: request.Dir, Upgrade: request.Upgrade, Progress: request.Progress}
	var downloads lang.Downloads
	w := newWalk(func(dir string) ([]snapshot.File, error) {
		lookup := snapshot.Lookup{Kind: snapshot.Sources, Path: dir}
		module, err := reader.Extend(snapshot.New(".", nil), nil, []snapshot.Lookup{lookup})
		if err != nil {
			return nil, err
		}
		return hclfiles.ModuleFiles(module, dir), nil
	})
	w.visit = func(key string, caller *scope, call *config.Call) (string, error) {
		installed, err := install(ctx, store, key, caller, call)
		if err != nil {
			return "", notInstalled(ctx, key, call, err)
		}
		if origin, err := hclfiles.ParseSource(installed.Source); err == nil {
			downloads.Modules = append(downloads.Modules, lang.Module{Path: origin.Shown(), Version: installed.Version})
		}
		return installed.Dir, nil
	}
	err = w.run(hclfiles.Settings(lang.Input{Source: src, Settings: request.Settings}))
	if err == nil {
		err = store.Save()
	}
	if err != nil {
		return lang.Downloads{Needed: true}, fault.From(err, fault.InvalidSpec)
	}
	slices.SortFunc(downloads.Modules, lang.Module.Compare)
	downloads.Modules = slices.Compact(downloads.Modules)
	if mistakes := mistakesIn(w.modules); len(mistakes) > 0 {
		// A file that does not parse may be the one that names the providers.
		return lang.Downloads{Needed: true}, lang.Invalid(mistakes)
	}
	return downloads, nil
}

func install(
	ctx context.Context, store *modules.Store, key string, caller *scope, call *config.Call,
) (hclfiles.Installed, error) {
	if caller.depth() >= deepestCall {
		return hclfiles.Installed{}, errors.New("it is nested so deep that some module must be calling itself")
	}
	written, err := caller.text(call.Source)
	if err != nil {
		return hclfiles.Installed{}, err
	}
	versions, err := caller.text(call.Version)
	if err != nil {
		return hclfiles.Installed{}, err
	}
	dir := hclfiles.LocalDir(caller.dir, written)
	if _, err := os.Stat(lang.Absolute(store.Root, dir)); err != nil && hclfiles.IsLocal(written) {
		return hclfiles.Installed{}, errors.New("there is no directory " + dir)
	}
	return store.Install(ctx, modules.Call{
		Key: key, Source: written, Versions: versions, CallerDir: caller.dir,
		Computed: len(call.Source.Syntax().Variables()) > 0,
	})
}

func notInstalled(ctx context.Context, key string, call *config.Call, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	at := positionOf(call.Source.Range())
	failure := lang.Invalid([]fault.Diagnostic{lang.Diagnose(at, "", "module %q cannot be installed: %v", key, cause)})
	failure.Next = "Correct the module's source or version, or try again; then run plangate init."
	if refusal, ok := errors.AsType[web.UnauthorizedError](cause); ok {
		failure.Next = refusal.Advice
	}
	return failure
}

func mistakesIn(modules map[string]*config.Module) []fault.Diagnostic {
	var mistakes []fault.Diagnostic
	for _, module := range modules {
		mistakes = append(mistakes, diagnosticsOf(module.Problems)...)
	}
	return mistakes
}
