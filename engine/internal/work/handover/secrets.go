package handover

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// The two programs keep different parts of an object secret:
//
//	what its configuration marks      both
//	what its schema calls sensitive   both, but older state files do not list it
//	what repeats one of those         only plangate: a file's content_md5, a terraform_data's output

// importedSecrets returns the paths that plangate keeps secret in an object. t is nil if its schema is not known.
func importedSecrets(object tfstate.Object, t *schema.Type, found *echoes) []values.Path {
	var paths []values.Path
	for _, path := range object.Sensitive {
		paths = append(paths, path.Plain())
	}
	if t != nil && len(paths) == 0 && len(found.sourcesOf(object)) == 0 {
		if sensitive, _ := t.Block.Secrets(); !sensitive {
			return nil
		}
	}
	v, typed := decode(object.Attributes, t)
	if t == nil {
		for name := range v.Type().AttributeTypes() {
			if name != "id" {
				paths = append(paths, values.Path{name})
			}
		}
	} else {
		paths = append(paths, schemaSecrets(t.Block, v)...)
	}
	var held []values.Path
	for _, path := range paths {
		if !typed {
			path = path[:min(len(path), 1)] // Without a type, the JSON may have other steps than the path.
		}
		if !isNullAt(v, path) {
			held = append(held, path)
		}
	}
	marked := values.MarkSensitive(v, held)
	if t != nil {
		marked = found.mark(object, t.Block, marked)
	}
	_, held = values.Split(marked)
	return held
}

// decode reads attributes by their schema if they fit it, and otherwise as plain JSON. t may be nil.
func decode(attributes json.RawMessage, t *schema.Type) (v cty.Value, typed bool) {
	if t != nil {
		if v, err := ctyjson.Unmarshal(attributes, t.Block.ImpliedType()); err == nil {
			return v, true
		}
	}
	v = secrets.OfStored(attributes, nil)
	if v == cty.NilVal || v.IsNull() || !v.Type().IsObjectType() {
		return cty.EmptyObjectVal, false
	}
	return v, false
}

func isNullAt(v cty.Value, path values.Path) bool {
	steps, found := tfstate.PathIn(v, path)
	if !found || len(steps) < len(path) {
		return !found
	}
	for _, step := range steps {
		switch step.Kind {
		case tfstate.Attribute:
			v = v.GetAttr(step.Text)
		case tfstate.Key:
			v = v.Index(cty.StringVal(step.Text))
		default:
			v = v.Index(cty.MustParseNumberVal(step.Text))
		}
	}
	return v.IsNull()
}

// schemaSecrets lists the attributes that a block calls sensitive, null ones too.
// It goes by names, so v may be of another version of the schema.
func schemaSecrets(block *schema.Block, v cty.Value) (paths []values.Path) {
	if sensitive, _ := block.Secrets(); !sensitive || v.IsNull() || !v.Type().IsObjectType() {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(v.Type().AttributeTypes())) {
		nested := block.Blocks[name]
		if attribute := block.Attributes[name]; attribute != nil {
			nested = attribute.Nested
			if attribute.Sensitive {
				paths = append(paths, values.Path{name})
				continue
			}
		}
		if nested != nil {
			paths = append(paths, beneath(name, nestedSecrets(nested, v.GetAttr(name)))...)
		}
	}
	return paths
}

func nestedSecrets(nested *schema.Nested, v cty.Value) (paths []values.Path) {
	if nested.Nesting == schema.Single || nested.Nesting == schema.Group {
		return schemaSecrets(nested.Block, v)
	}
	if v.IsNull() || !v.CanIterateElements() {
		return nil
	}
	values.MapElements(v, func(key string, element cty.Value) cty.Value {
		inner := schemaSecrets(nested.Block, element)
		if nested.Nesting == schema.Set {
			// A set is secret as a whole or not at all, so a sensitive attribute that is not set must not count.
			inner = slices.DeleteFunc(inner, func(path values.Path) bool { return isNullAt(element, path) })
		}
		paths = append(paths, beneath(key, inner)...)
		return element
	})
	return paths
}

func beneath(step string, paths []values.Path) []values.Path {
	longer := make([]values.Path, len(paths))
	for i, path := range paths {
		longer[i] = append(values.Path{step}, path...)
	}
	return longer
}

// exportedSecrets returns the paths that OpenTofu would keep secret in an object of a record.
// It plans an update of an object whose paths are any others. t may be nil.
func exportedSecrets(
	record *state.Record, object *state.Object, t *schema.Type, declared eval.DeclaredSecrets,
) []tfstate.Path {
	if t != nil && len(object.Sensitive) == 0 {
		if sensitive, _ := t.Block.Secrets(); !sensitive {
			return nil
		}
	}
	v, typed := decode(object.Attributes, t)
	paths := slices.Clone(declared.Paths)
	for _, path := range object.Sensitive {
		explained := declared.AsApplied || (len(path) > 0 && slices.Contains(declared.Same, path[0]))
		if !explained && !isEcho(record, t, path) {
			paths = append(paths, path)
		}
	}
	if t != nil {
		paths = append(paths, schemaSecrets(t.Block, v)...)
	}
	var spelt []tfstate.Path
	slices.SortFunc(paths, slices.Compare)
	for _, path := range paths {
		if !typed {
			path = path[:min(len(path), 1)]
		}
		if steps, found := tfstate.PathIn(v, path); found {
			spelt = append(spelt, steps)
		}
	}
	return slices.CompactFunc(spelt, slices.Equal)
}

// isEcho reports whether a secret path lies in an attribute that the provider has set, and not the configuration.
func isEcho(record *state.Record, t *schema.Type, path values.Path) bool {
	if t == nil || len(path) == 0 {
		return false
	}
	attribute := t.Block.Attributes[path[0]]
	_, configured := record.AttributeHashes[path[0]]
	return attribute != nil && attribute.Computed && !configured
}
