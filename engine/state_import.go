package engine

import (
	"context"
	"slices"
	"time"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
	"github.com/plangate/plangate/engine/internal/work/handover"
)

// ImportRequest asks to adopt a state file of OpenTofu or Terraform.
type ImportRequest struct {
	// Name is what messages call the file.
	Name string `json:"name"`
	Data []byte `json:"-"`
	// Force lets the file replace the records and outputs that the state holds.
	Force  bool   `json:"force,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// StateFile describes a state file that was imported or exported.
type StateFile struct {
	Lineage     string `json:"lineage"`
	Serial      uint64 `json:"serial"`
	Resources   int    `json:"resources"`
	DataSources int    `json:"data_sources"`
	Outputs     int    `json:"outputs"`
	// Txn is an import's transaction in the log.
	Txn      string   `json:"txn,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// ImportState makes the objects and outputs of a state file those of the state, which it creates if need be.
// It starts no provider. The caller must be direct.
func (e *Engine) ImportState(ctx context.Context, caller Caller, request ImportRequest) (*StateFile, error) {
	if err := caller.atGate().RequireOperator("state import"); err != nil {
		return nil, err
	}
	in, err := e.prepareImport(caller, request)
	if err != nil {
		return nil, err
	}
	if _, _, err := e.states.Create(ctx); err != nil {
		return nil, fault.From(err, fault.StateError)
	}
	result := describeStateFile(in.File)
	result.Txn = in.Txn
	err = e.call(ctx, caller, "state import", request, func(c *state.Call) (err error) {
		result.Warnings, err = e.gate.Import(ctx, c, caller.atGate(), in)
		return err
	})
	if err != nil {
		return nil, err
	}
	result.Warnings = append(result.Warnings, e.otherEstateWarnings(in.File)...)
	for _, source := range in.Estate.Unknown {
		result.Warnings = append(result.Warnings, source+" is not installed, or lacks a type that the file has, so "+
			"all attributes of those objects count as secret; run plangate init, and import again with --force")
	}
	return result, nil
}

// prepareImport does all that can fail for the file's sake, before a state is created for it.
func (e *Engine) prepareImport(caller Caller, request ImportRequest) (gate.Import, error) {
	file, err := tfstate.Decode(request.Name, request.Data)
	if err != nil {
		return gate.Import{}, err
	}
	if err := e.checkNotEmpty(Inputs{}); err != nil {
		return gate.Import{}, err
	}
	catalog, err := e.catalogs.Catalog()
	if err != nil {
		return gate.Import{}, err
	}
	if err := e.checkInstalledFor(file, catalog); err != nil {
		return gate.Import{}, err
	}
	importer := handover.Importer{
		Catalog: catalog, Dialect: e.root.Dialect(), Actor: caller.Actor, Txn: state.NewTxnID(), Now: time.Now().UTC(),
	}
	estate, err := importer.Import(file)
	return gate.Import{File: file, Estate: estate, Txn: importer.Txn, Reason: request.Reason, Force: request.Force}, err
}

// checkInstalledFor asks for init where that would install a provider of the file.
func (e *Engine) checkInstalledFor(file *tfstate.File, catalog *install.Catalog) error {
	src, err := e.root.Read()
	if err != nil {
		return err
	}
	for _, required := range e.root.Language.Requirements(src) {
		uses := func(object tfstate.Object) bool { return addr.SameProvider(object.Provider.Source, required.Source) }
		if _, installed := catalog.Get(required.Source); !installed && slices.ContainsFunc(file.Objects, uses) {
			return fault.New(fault.InvalidSpec, "Run plangate init, and then import again.",
				"the provider %s is not installed, and only its schema tells which attributes are secrets",
				required.Source)
		}
	}
	return nil
}

func describeStateFile(file *tfstate.File) *StateFile {
	described := &StateFile{Lineage: file.Lineage, Serial: file.Serial, Outputs: len(file.Outputs)}
	for _, object := range file.Objects {
		switch {
		case object.Address.Mode == ModeData:
			described.DataSources++
		case object.Deposed == "":
			described.Resources++
		}
	}
	return described
}
