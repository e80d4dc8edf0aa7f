package handover

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// portableHost goes before a provider that no imported file has named. Terraform needs it,
// and OpenTofu reads it as its own registry unless the configuration spells it out too.
const portableHost = "registry.terraform.io"

// Exporter holds what one export goes by.
type Exporter struct {
	Catalog *install.Catalog
	Dialect lang.Dialect
	// Sources is that of the state's [state.Origin].
	Sources map[string]string
	// Declared is what the source makes secret, by the address of a record or output. It may lack any.
	Declared map[addr.Addr]eval.DeclaredSecrets
}

// Export returns a file that has every object and output, and as yet no lineage and serial.
func (e Exporter) Export(records *state.Snapshot) (*tfstate.File, error) {
	file := &tfstate.File{Outputs: map[string]tfstate.Output{}}
	names := &Names{Dialect: e.Dialect}
	addresses := map[addr.Addr]tfstate.Address{}
	for a, record := range records.Records.Under("") {
		if record.Mode == report.Managed || record.Mode == report.Data {
			addresses[a] = names.Of(a, record.Mode, record.Type)
		}
	}
	dependencies := NewDependencies(records, addresses)
	for a, address := range addresses {
		record, _ := records.Records.Get(a)
		objects, err := e.objects(record, address, dependencies.Of(a))
		if err != nil {
			return nil, err
		}
		file.Objects = append(file.Objects, objects...)
	}
	slices.SortFunc(file.Objects, tfstate.CompareObjects)

	for _, a := range slices.Sorted(maps.Keys(records.Outputs)) {
		output := records.Outputs[a]
		if string(output.Value) == "null" {
			continue // OpenTofu keeps no null output.
		}
		if declared := e.Declared[a]; declared.AsApplied || output.Echoes {
			output.Sensitive = len(declared.Paths) > 0
		}
		file.Outputs[names.Output(a)] = tfstate.Output{
			Value: output.Value, Type: output.Type, Sensitive: output.Sensitive,
		}
	}
	return file, nil
}

func (e Exporter) objects(
	record *state.Record, address tfstate.Address, dependencies []addr.Addr,
) ([]tfstate.Object, error) {
	t, err := TypeOf(e.Catalog, record.Provider, record.Mode, record.Type)
	if err != nil {
		return nil, err
	}
	export := func(stored *state.Object, declared eval.DeclaredSecrets) tfstate.Object {
		return tfstate.Object{
			Address:             address,
			Provider:            e.provider(record),
			Tainted:             stored.Tainted,
			Attributes:          stored.Attributes,
			SchemaVersion:       stored.SchemaVersion,
			Sensitive:           exportedSecrets(record, stored, t, declared),
			Private:             stored.Private,
			Identity:            stored.Identity,
			IdentityVersion:     stored.IdentityVersion,
			Dependencies:        dependencies,
			CreateBeforeDestroy: record.CreateBeforeDestroy,
			SkipDestroy:         record.Keep,
		}
	}
	var objects []tfstate.Object
	if record.Object != nil {
		objects = append(objects, export(record.Object, e.Declared[record.Addr]))
	}
	for key, stored := range record.Deposed {
		old := export(stored, eval.DeclaredSecrets{})
		old.Deposed = DeposedKey(key)
		objects = append(objects, old)
	}
	return objects, nil
}

func (e Exporter) provider(record *state.Record) tfstate.Provider {
	provider, ok := tfstate.SplitProvider(string(record.Instance))
	if !ok {
		provider = tfstate.Provider{} // It is a node of CUE, and gets the default configuration.
	}
	key := addr.ProviderKey(record.Provider)
	provider.Source = cmp.Or(e.Sources[key], tfstate.FullSource(key, portableHost))
	return provider
}

// DeposedKey returns the key of a deposed object with the eight characters that OpenTofu insists on.
func DeposedKey(key string) string {
	if len(key) == 8 {
		return key
	}
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:4])
}
