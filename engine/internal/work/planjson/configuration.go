package planjson

import (
	"path"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// addConfiguration adds the variables and the configuration.
func (e *encoder) addConfiguration(doc *document, entries []*entry) {
	if e.Description == nil {
		doc.Configuration = e.bareConfiguration(entries)
		return
	}
	hidden := e.hiddenIn(entries)
	doc.Variables = map[string]variable{}
	for name, value := range e.Description.Variables {
		doc.Variables[name] = variable{Value: known(hidden(value), e.Projection)}
	}
	doc.Configuration = e.Description.Configuration(func(constant cty.Value) any {
		return known(hidden(constant), e.Projection)
	})
}

// hiddenIn returns a function that marks the secrets of the plan and the state in a value of the source.
// A literal is no secret by its place in a module's arguments, but may be by where it goes from there.
func (e *encoder) hiddenIn(entries []*entry) func(cty.Value) cty.Value {
	index := eval.RecordedSecrets(e.State)
	for _, entry := range entries {
		if entry.Action != report.NoOp && entry.After != cty.NilVal && values.Marked(entry.After) {
			index.Add(entry.After)
		}
	}
	for _, c := range e.Plan.Changes {
		if c.Mode == report.Output && c.After != cty.NilVal {
			index.Add(c.After)
		}
	}
	for _, value := range e.Description.Variables {
		index.Add(value)
	}
	return func(v cty.Value) cty.Value { return index.Find(v, secrets.Strict).MarkEchoes(v) }
}

// bareConfiguration lists the providers and the blocks of a root whose language has no expressions to show.
func (e *encoder) bareConfiguration(entries []*entry) any {
	type object = map[string]any
	providers := object{}
	blocks := []object{}
	listed := map[addr.Addr]bool{}
	for _, entry := range entries {
		block := entry.address.Resource()
		if listed[block] || entry.After == cty.NilVal {
			continue
		}
		listed[block] = true
		name := path.Base(entry.Provider)
		providers[name] = object{"name": name, "full_name": e.fullName(entry.Provider)}
		blocks = append(blocks, object{
			"address": block, "mode": entry.Mode, "type": entry.Type, "name": entry.address.Name,
			"provider_config_key": name, "expressions": object{}, "schema_version": entry.schemaVersion,
		})
	}
	return object{"provider_config": providers, "root_module": object{"resources": blocks}}
}
