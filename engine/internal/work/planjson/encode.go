package planjson

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
	"github.com/plangate/plangate/engine/internal/work/handover"
)

// Request is all that the document is made from.
type Request struct {
	Plan *plan.Plan
	// State gives what the plan leaves as it is. It is nil if the plan's state is not at hand.
	State      *state.Snapshot
	Catalog    *install.Catalog
	Dialect    lang.Dialect
	Projection secrets.Projection
	// Description is nil if the root's language gives none.
	Description *lang.Description
}

// Encode returns the document.
func Encode(request Request) ([]byte, error) {
	e := &encoder{Request: request, names: &handover.Names{Dialect: request.Dialect}}
	e.hasState = e.State != nil
	e.State = cmp.Or(e.State, new(state.Snapshot))
	entries := e.entries()
	doc := document{
		FormatVersion:   planFormat,
		Release:         release,
		ResourceChanges: []resourceChange{},
		PriorState:      priorState{FormatVersion: stateFormat, Release: release},
		Timestamp:       request.Plan.Created.UTC().Format(time.RFC3339),
	}
	prior := newModuleTree()
	planned := newModuleTree()
	for _, entry := range entries {
		e.addPrior(prior, entry)
		if entry.inScope {
			doc.ResourceChanges = append(doc.ResourceChanges, e.changesOf(entry)...)
			e.addPlanned(planned, entry)
		}
	}
	doc.PriorState.Values.RootModule = prior[""]
	doc.PlannedValues.RootModule = planned[""]
	e.addOutputs(&doc)
	e.addConfiguration(&doc, entries)
	return json.Marshal(doc)
}

type encoder struct {
	Request
	names    *handover.Names
	hasState bool
}

func (e *encoder) instanceOf(entry *entry) instance {
	return instance{
		Address:  string(entry.address.Addr()),
		Mode:     entry.address.Mode,
		Type:     entry.address.Type,
		Name:     entry.address.Name,
		Index:    tfstate.KeyJSON(entry.address.Key),
		Provider: e.fullName(entry.Provider),
	}
}

// fullName spells a provider's source with its host.
func (e *encoder) fullName(source string) string {
	key := addr.ProviderKey(source)
	if e.Description != nil && e.Description.Sources[key] != "" {
		return e.Description.Sources[key]
	}
	return tfstate.FullSource(key, "registry.opentofu.org")
}

func (e *encoder) resourceOf(entry *entry, value cty.Value) resource {
	return resource{
		instance:      e.instanceOf(entry),
		SchemaVersion: entry.schemaVersion,
		Values:        known(value, e.Projection),
		Sensitive:     sensitive(value),
	}
}

func (e *encoder) addPrior(tree moduleTree, entry *entry) {
	if entry.Before != cty.NilVal {
		current := e.resourceOf(entry, entry.Before)
		current.DependsOn = addr.Strings(entry.dependencies)
		current.Tainted = entry.Has(report.Tainted)
		tree.add(entry.address.Module, current)
	}
	for _, old := range entry.Deposed {
		deposed := e.resourceOf(entry, old.Before)
		deposed.Deposed = handover.DeposedKey(old.Key)
		tree.add(entry.address.Module, deposed)
	}
}

func (e *encoder) addPlanned(tree moduleTree, entry *entry) {
	if entry.After != cty.NilVal && !entry.readAlready() {
		tree.add(entry.address.Module, e.resourceOf(entry, entry.After))
	}
}

// changesOf lists what happens to an instance's current object, and to each deposed one.
func (e *encoder) changesOf(entry *entry) (changes []resourceChange) {
	head := resourceChange{instance: e.instanceOf(entry), Module: string(entry.address.Module)}
	if !entry.readAlready() && (entry.Before != cty.NilVal || entry.After != cty.NilVal) {
		current := head
		current.Previous = entry.previous
		current.Change = e.objectChange(actionsOf(entry.Change), entry.Before, entry.After)
		current.Reason = reasonOf(entry.Change)
		if entry.Action == report.Replace {
			current.Change.ReplacePaths = replacePaths(entry.RequiresReplace)
		}
		if entry.ImportID != "" {
			current.Change.Importing = &importing{ID: entry.ImportID}
		}
		changes = append(changes, current)
	}
	for _, old := range entry.Deposed {
		deposed := head
		deposed.Deposed = handover.DeposedKey(old.Key)
		deposed.Change = e.objectChange([]string{"delete"}, old.Before, cty.NilVal)
		changes = append(changes, deposed)
	}
	return changes
}

func (e *encoder) objectChange(actions []string, before, after cty.Value) change {
	c := change{
		Actions:         actions,
		Before:          known(before, e.Projection),
		After:           known(after, e.Projection),
		AfterUnknown:    map[string]any{},
		BeforeSensitive: sensitive(before),
		AfterSensitive:  sensitive(after),
	}
	if after != cty.NilVal && !after.IsWhollyKnown() {
		c.AfterUnknown = unknown(after, e.Projection)
	}
	return c
}

var sameInBoth = []report.Action{report.Create, report.Update, report.Delete, report.Read, report.Forget}

func actionsOf(c *plan.Change) []string {
	switch {
	case c.Action == report.Replace && c.Late:
		return []string{"create", "delete"}
	case c.Action == report.Replace:
		return []string{"delete", "create"}
	case slices.Contains(sameInBoth, c.Action):
		return []string{string(c.Action)}
	default:
		return []string{"no-op"}
	}
}

// reasonOf gives OpenTofu's name for the reason of a replacement or a read, where it has one.
func reasonOf(c *plan.Change) string {
	switch {
	case c.Action == report.Read && c.Has(report.DataConfigUnknown):
		return "read_because_config_unknown"
	case c.Action == report.Read && c.Has(report.DataWaits):
		return "read_because_dependency_pending"
	case c.Action != report.Replace:
		return ""
	case c.Has(report.Tainted):
		return "replace_because_tainted"
	case c.Has(report.ReplaceRequested):
		return "replace_by_request"
	case len(c.RequiresReplace) > 0:
		return "replace_because_cannot_update"
	default:
		return ""
	}
}

// replacePaths turns rule[0].port into ["rule", 0, "port"].
func replacePaths(spelt []string) (paths [][]any) {
	for _, text := range spelt {
		var path []any
		for _, step := range addr.Addr(text).Steps() {
			if step.IsIndex {
				path = append(path, step.Index)
			} else {
				path = append(path, step.Label)
			}
		}
		if len(path) > 0 {
			paths = append(paths, path)
		}
	}
	return paths
}

// moduleTree holds the modules of one list of values by their addresses. That of the root is "".
type moduleTree map[addr.Addr]*module

func newModuleTree() moduleTree { return moduleTree{"": {}} }

func (t moduleTree) add(within addr.Addr, r resource) {
	m := t.at(within)
	m.Resources = append(m.Resources, r)
}

func (t moduleTree) at(a addr.Addr) *module {
	if t[a] != nil {
		return t[a]
	}
	steps := a.Steps()
	own := 2 // module.NAME, and perhaps a key
	if last := steps[len(steps)-1]; last.IsIndex || last.IsKey {
		own++
	}
	parent := t.at(addr.Tofu(steps[:len(steps)-own]))
	t[a] = &module{Address: string(a)}
	parent.Children = append(parent.Children, t[a])
	return t[a]
}
