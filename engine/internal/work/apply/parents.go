package apply

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

// parents returns a key for each object that an operation may also change, such as the group whose policies it adds to.
// No schema says which those are, so they are guessed generously: a wrong guess only makes a write wait.
func (j *job) parents(t *task, op operation) []string {
	described := op.resource.Provider.Schema()
	if described.IsLocal() {
		return nil
	}
	source := op.intent.Provider
	var keys []string
	add := func(kind, name string) {
		sum := sha256.Sum256([]byte(source + "\x00" + kind + "\x00" + name))
		keys = append(keys, base64.RawURLEncoding.EncodeToString(sum[:9]))
	}
	// What it depends on, or did, among the resources of its provider.
	upstream := j.someUpstream(t.Addr)
	if t.original != nil {
		upstream = append(upstream, t.original.Deps...)
	}
	for _, a := range upstream {
		node := j.after.Node(a)
		record := j.record(a)
		if node != nil && node.Source == source || record != nil && record.Provider == source {
			add("resource", string(a))
		}
	}
	// What it names, since a parent may come from a data source or be written out.
	for _, object := range []cty.Value{op.prior, op.config} {
		for _, name := range namesIn(described, op.resource.Schema.Block, object) {
			add("name", name)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// someUpstream lists the resources that the node at a depends on. Of a whole resource or module it takes the first few,
// which all its readers then have in common.
func (j *job) someUpstream(a addr.Addr) []addr.Addr {
	const most = 32
	var found []addr.Addr
	for _, dep := range j.after.Dependencies(a) {
		before := len(found)
		for member, node := range j.Graph.Nodes.Under(dep) {
			if node.Kind == lang.Resource {
				found = append(found, member)
			}
			if len(found) == before+most {
				break
			}
		}
	}
	return found
}

// namesIn returns the texts by which an object names itself or another.
func namesIn(described *schema.Provider, block *schema.Block, object cty.Value) []string {
	if object.IsNull() || !object.IsKnown() {
		return nil
	}
	var names []string
	for attribute, v := range object.AsValueMap() {
		a := block.Attributes[attribute]
		// Of what only the provider sets, owner_id is the same for a whole account.
		settable := a != nil && (a.Required || a.Optional)
		isOwn := attribute == "id" || attribute == "arn"
		if isOwn || settable && namesAnObject(described, attribute) {
			names = append(names, texts(v)...)
		}
	}
	return names
}

var (
	// nameWords end the name of an attribute that names an object.
	nameWords = []string{"id", "identifier", "arn", "name", "url", "path", "parent"}
	// plainWords name no object, although a large provider has a type that ends in each.
	plainWords = []string{"region", "location", "type", "version", "state", "status", "mode", "action", "value"}
)

// namesAnObject judges an attribute by the last word of its name. group_id and queue_url name an object,
// and so does role where the provider has a type such as aws_iam_role. description and region do not.
func namesAnObject(described *schema.Provider, attribute string) bool {
	word := attribute[strings.LastIndexByte(attribute, '_')+1:]
	for _, form := range []string{word, strings.TrimSuffix(word, "s")} {
		if slices.Contains(plainWords, form) {
			return false
		}
		if slices.Contains(nameWords, form) || described.HasResourceEndingIn(form) {
			return true
		}
	}
	return false
}

// texts returns a string, a whole number's digits, or those of a list or set.
func texts(v cty.Value) []string {
	switch t := v.Type(); {
	case v.IsNull() || !v.IsKnown():
		return nil
	case t == cty.String && v.AsString() != "":
		return []string{v.AsString()}
	case t == cty.Number && v.AsBigFloat().Sign() > 0:
		return []string{v.AsBigFloat().Text('f', -1)}
	case t.IsListType() || t.IsSetType():
		var all []string
		for _, element := range v.AsValueSlice() {
			all = append(all, texts(element)...)
		}
		return all
	default:
		return nil
	}
}
