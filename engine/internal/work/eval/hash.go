package eval

import (
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/provider/objchange"
)

// Hash identifies a configuration without holding it. Records store these, so how they are made is a format.
type Hash struct {
	// Whole is empty unless every attribute is known.
	Whole string
	// Attributes has an entry for each attribute that is set, which is empty where it is not known.
	Attributes map[string]string
}

// Hash digests an object, and which parts of it are secret.
func (r *Run) Hash(config cty.Value) Hash {
	hash := Hash{Attributes: map[string]string{}}
	var parts [][]byte
	known := true
	summer := r.key.Summer()
	for _, name := range attributesSetIn(config) {
		v, sensitive := values.Split(config.GetAttr(name))
		data, err := msgpack.Marshal(v, v.Type())
		if err != nil || !v.IsWhollyKnown() {
			hash.Attributes[name] = ""
			known = false
			continue
		}
		var paths []byte
		if len(sensitive) > 0 {
			paths, _ = json.Marshal(sensitive) // Lists of strings always marshal.
		}
		sum := summer.Sum("attribute", []byte(name), data, paths)
		hash.Attributes[name] = hex.EncodeToString(sum[:6])
		parts = append(parts, sum)
	}
	if known {
		hash.Whole = hex.EncodeToString(summer.Sum("configuration", parts...)[:16])
	}
	return hash
}

// attributesSetIn returns the sorted names of an object's attributes that are not null.
func attributesSetIn(object cty.Value) []string {
	types := object.Type().AttributeTypes()
	names := make([]string, 0, len(types))
	for name := range types {
		if !object.GetAttr(name).IsNull() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// HashResource digests what decides a resource's object: its storable configuration, and which
// parts of that are ignored.
func (r *Run) HashResource(node *lang.Node, block *schema.Block, config cty.Value) Hash {
	config = objchange.NullWriteOnly(block, config)
	if r.Graph.Dialect == lang.OpenTofu {
		// What is ignored may differ each time, as timestamp() does, and still asks for nothing.
		config = objchange.WithoutIgnored(config, node.Lifecycle.IgnoreChanges)
		if node.Lifecycle.IgnoreAll {
			config = cty.EmptyObjectVal
		}
	}
	hash := r.Hash(config)
	ignored := addr.Strings(addr.Sorted(slices.Clone(node.Lifecycle.IgnoreChanges)))
	if node.Lifecycle.IgnoreAll {
		ignored = []string{"*"}
	}
	if hash.Whole != "" && len(ignored) > 0 {
		sum := r.key.Sum("ignoring", []byte(hash.Whole), []byte(strings.Join(ignored, "\n")))
		hash.Whole = hex.EncodeToString(sum[:16])
	}
	return hash
}

// withoutSecrets replaces the marked parts of v with nulls.
func withoutSecrets(v cty.Value) cty.Value {
	switch {
	case v.IsMarked():
		return cty.NullVal(v.Type())
	case !v.ContainsMarked():
		return v
	default:
		return values.MapElements(v, func(_ string, element cty.Value) cty.Value { return withoutSecrets(element) })
	}
}
