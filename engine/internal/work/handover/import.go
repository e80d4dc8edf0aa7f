package handover

import (
	"cmp"
	"maps"
	"slices"
	"time"

	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// Estate is the content of a state file, as a state holds it.
type Estate struct {
	Records map[addr.Addr]*state.Record
	Outputs map[addr.Addr]state.Output
	// Unknown lists the providers that are not installed, or lack a type of the file.
	// Nothing says which attributes of such objects are secrets, so all but the id count as such.
	Unknown []string
}

// Importer holds what the records of one import share.
type Importer struct {
	Catalog *install.Catalog
	// Dialect is the root's, and decides how addresses are spelt.
	Dialect    lang.Dialect
	Actor, Txn string
	Now        time.Time
}

// Import returns the records and outputs of a file.
func (i Importer) Import(file *tfstate.File) (*Estate, error) {
	estate := &Estate{Records: map[addr.Addr]*state.Record{}, Outputs: map[addr.Addr]state.Output{}}
	unknown := map[string]bool{}
	found := &echoes{byBlock: map[addr.Addr]*secrets.Index{}}
	for _, object := range inFlowOrder(file.Objects) {
		source := addr.ProviderKey(object.Provider.Source)
		t, err := TypeOf(i.Catalog, source, object.Address.Mode, object.Address.Type)
		if err != nil {
			return nil, err
		}
		if t == nil {
			unknown[source] = true
		}
		a := i.spell(object.Address.Addr())
		if estate.Records[a] == nil {
			estate.Records[a] = i.newRecord(a, object)
		}
		i.addObject(estate.Records[a], object, importedSecrets(object, t, found))
	}
	estate.Unknown = slices.Sorted(maps.Keys(unknown))
	for name, output := range file.Outputs {
		estate.Outputs[i.outputAddr(name)] = importOutput(output, &found.all)
	}
	return estate, nil
}

// TypeOf returns the schema of a type, or nil if no installed provider has it.
func TypeOf(catalog *install.Catalog, source string, mode report.Mode, name string) (*schema.Type, error) {
	installed, ok := catalog.Get(source)
	if !ok {
		return nil, nil //nolint:nilnil // It is no mistake: the root may have stopped using the provider.
	}
	types, err := installed.Schema()
	if err != nil {
		return nil, err
	}
	if mode == report.Data {
		return types.Type(schema.Data, name), nil
	}
	return types.Type(schema.Resource, name), nil
}

// spell gives an address in the root's language. In CUE, random_pet.my-host["a"] is random_pet."my-host".a.
func (i Importer) spell(a addr.Addr) addr.Addr {
	if i.Dialect == lang.OpenTofu {
		return a
	}
	var spelt addr.Addr
	for _, step := range a.Steps() {
		step.IsKey = false
		spelt = spelt.Append(step)
	}
	return spelt
}

func (i Importer) outputAddr(name string) addr.Addr {
	if i.Dialect == lang.OpenTofu {
		return addr.Addr("output").Name(name)
	}
	return addr.Addr("").Field(name)
}

func (i Importer) newRecord(a addr.Addr, object tfstate.Object) *state.Record {
	provider := object.Provider
	record := &state.Record{
		Addr:     a,
		Mode:     object.Address.Mode,
		Type:     object.Address.Type,
		Provider: addr.ProviderKey(provider.Source),
		Instance: provider.Node(),
		// As in OpenTofu, only the root's default provider can go undeclared and still delete its objects.
		ProviderConfigured: provider.Module != "" || provider.Alias != "" || i.Dialect != lang.OpenTofu,
		ReadAt:             i.Now,
	}
	if installed, ok := i.Catalog.Get(record.Provider); ok {
		record.Provider = installed.Source
		record.ProviderVersion = installed.Version
	}
	if record.Mode == report.Managed {
		record.Imported = true
		record.Actor = i.Actor
		record.Txn = i.Txn
	}
	return record
}

// addObject puts the current object, or a deposed one, into its record.
func (i Importer) addObject(record *state.Record, object tfstate.Object, sensitive []values.Path) {
	stored := &state.Object{
		Attributes:      object.Attributes,
		SchemaVersion:   object.SchemaVersion,
		Private:         object.Private,
		Identity:        object.Identity,
		IdentityVersion: object.IdentityVersion,
		Sensitive:       sensitive,
		Tainted:         object.Tainted,
	}
	if object.Deposed == "" {
		record.Object = stored
		record.CreateBeforeDestroy = object.CreateBeforeDestroy
		record.Keep = object.SkipDestroy
	} else {
		if record.Deposed == nil {
			record.Deposed = map[string]*state.Object{}
		}
		record.Deposed[object.Deposed] = stored
	}
	for _, dependency := range object.Dependencies {
		block, ok := tfstate.SplitAddress(dependency)
		if ok && block.Mode == report.Managed && record.Mode == report.Managed {
			record.Deps = append(record.Deps, i.spell(dependency))
		}
	}
	record.Deps = addr.Sorted(record.Deps)
}

// importOutput writes the value as plangate would, since outputs are compared by their text.
func importOutput(output tfstate.Output, known *secrets.Index) state.Output {
	imported := state.Output{Value: output.Value, Type: output.Type}
	value := eval.LoadOutput(imported)
	text, err := ctyjson.Marshal(value, value.Type())
	typeText, typeErr := ctyjson.MarshalType(value.Type())
	if cmp.Or(err, typeErr) == nil {
		imported = state.Output{Value: text, Type: typeText}
	}
	imported.Echoes = !output.Sensitive && len(known.Find(value, secrets.Lenient)) > 0
	imported.Sensitive = output.Sensitive || imported.Echoes
	imported.Imported = true
	return imported
}
