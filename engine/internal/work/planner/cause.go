package planner

import (
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// resourceCause finds the attribute that started a resource's change: one that forces a replacement, if there is one.
func (w *pass) resourceCause(s *subject, record *state.Record) plan.Cause {
	here := plan.Cause{File: s.node.Pos.File, Line: s.node.Pos.Line}
	if !eval.Holds(record, s.node) {
		return here
	}
	var changed []string
	names := slices.Collect(maps.Keys(s.hash.Attributes))
	names = slices.AppendSeq(names, maps.Keys(record.AttributeHashes))
	for _, name := range names {
		if s.hash.Attributes[name] == "" || s.hash.Attributes[name] != record.AttributeHashes[name] {
			changed = append(changed, name)
		}
	}
	if record.Imported {
		// It has no hashes, so only the plan tells which attributes have changed.
		differing := plan.Differing(s.change.Before, s.change.After)
		changed = slices.DeleteFunc(changed, func(name string) bool { return !slices.Contains(differing, name) })
	}
	slices.Sort(changed)
	if len(changed) == 0 {
		here.Upstream = s.trigger
		if read := w.reading(s.at); read != nil {
			here.Attribute = read.attribute()
		}
		return here
	}
	var forcing []string
	for _, name := range changed {
		attribute := addr.Addr("").Field(name)
		within := func(path string) bool { return attribute.Covers(addr.Addr(path)) }
		if slices.ContainsFunc(s.change.RequiresReplace, within) {
			forcing = append(forcing, name)
		}
	}
	if len(forcing) > 0 {
		changed = forcing
	}
	return w.cause(s.node, changed)
}

// cause links the node to what changed one of the attributes, or any attribute if none is named.
// An attribute that was edited here is preferred to one that follows a change upstream.
func (w *pass) cause(node *lang.Node, attributes []string) plan.Cause {
	cause := plan.Cause{File: node.Pos.File, Line: node.Pos.Line}
	if node.Kind == lang.Value {
		if at := slices.IndexFunc(node.Reads, func(a addr.Addr) bool { return w.differs[a] }); at >= 0 {
			cause.Upstream = node.Reads[at]
		}
		return cause
	}
	if len(attributes) > 0 {
		cause.Attribute = attributes[0] // It may be one that the source no longer sets.
	}
	for _, attribute := range node.Attributes {
		if strings.HasPrefix(attribute.Name, "$") {
			continue
		}
		if attributes != nil && !slices.Contains(attributes, attribute.Name) {
			continue
		}
		link := plan.Cause{Attribute: attribute.Name, File: attribute.Pos.File, Line: attribute.Pos.Line}
		if upstream := w.inputsOf(attribute.Reads).differing; len(upstream) > 0 && cause.Upstream == "" {
			link.Upstream = upstream[0]
			cause = link
		} else if len(upstream) == 0 && attributes != nil {
			return link
		}
	}
	return cause
}
