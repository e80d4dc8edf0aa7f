package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
	"github.com/plangate/plangate/engine/internal/work/eval"
	"github.com/plangate/plangate/engine/internal/work/handover"
	"github.com/plangate/plangate/engine/internal/work/planner"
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
	result.Warnings = append(result.Warnings, handover.OtherEstateWarnings(e.root, in.File)...)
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

// ExportRequest asks for the state as a state file of OpenTofu.
type ExportRequest struct {
	// Inputs are those of the last apply. The source is evaluated to learn what OpenTofu would keep secret.
	Inputs `json:"-"`
	// Replaces is the content of the file that the export is to take the place of, if there is one.
	// It must hold nothing that the state lacks. Name is what messages call it.
	Replaces []byte `json:"-"`
	Name     string `json:"name,omitempty"`
}

// ExportState returns the text of a state file, which holds secrets in the clear. The caller must be direct.
func (e *Engine) ExportState(ctx context.Context, caller Caller, request ExportRequest) ([]byte, *StateFile, error) {
	var data []byte
	var result *StateFile
	err := e.operate(ctx, caller, operatorAct{name: "state export"}, request, func(c *state.Call) error {
		c.Wanted = true
		records, err := c.Store.Snapshot(ctx)
		if err != nil {
			return err
		}
		if err := gate.CheckImported(ctx, e.root, c.Store, records); err != nil {
			return err
		}
		declared, warnings := e.declaredSecrets(ctx, caller, c, request.Inputs)
		file, err := e.exportFile(ctx, c.Store, records, declared)
		if err != nil {
			return err
		}
		target := handover.Target{Name: request.Name, Content: request.Replaces}
		stamp := func(tx *state.Tx) error { return target.Stamp(tx, c.Store, records, file) }
		if err := c.Commit(ctx, stamp); err != nil {
			return err
		}
		result = describeStateFile(file)
		result.Warnings = warnings
		if uncertain := records.Uncertain(); len(uncertain) > 0 {
			result.Warnings = append(result.Warnings,
				"the file cannot say that an interrupted apply may have acted on "+addr.Join(uncertain))
		}
		data, err = file.Encode()
		return err
	})
	return data, result, err
}

// declaredSecrets is a help and no condition: the way out must be open when the source does not evaluate.
func (e *Engine) declaredSecrets(
	ctx context.Context, caller Caller, c *state.Call, inputs Inputs,
) (declared map[addr.Addr]eval.DeclaredSecrets, warnings []string) {
	ctx = caller.evaluating(ctx, inputs)
	p, err := e.newPlanning(ctx, caller, c, inputs)
	if err == nil {
		err = p.run(ctx, func(ctx context.Context, request planner.Request) (err error) {
			declared, err = planner.DeclaredSecrets(ctx, request)
			return err
		})
	}
	if err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		return nil, []string{"OpenTofu may plan updates that only change what is sensitive, " +
			"since the source could not be evaluated: " + strings.TrimSuffix(first, ":") +
			". Give the export the -var and -var-file that a plan takes"}
	}
	return declared, nil
}

func (e *Engine) exportFile(
	ctx context.Context, store *state.Store, records *state.Snapshot, declared map[addr.Addr]eval.DeclaredSecrets,
) (*tfstate.File, error) {
	catalog, err := e.catalogs.Catalog()
	if err != nil {
		return nil, err
	}
	origin, err := handover.ReadOrigin(ctx, store)
	if err != nil {
		return nil, err
	}
	sources := cmp.Or(origin, new(state.Origin)).Sources
	exporter := handover.Exporter{Catalog: catalog, Dialect: e.root.Dialect(), Sources: sources, Declared: declared}
	return exporter.Export(records)
}
