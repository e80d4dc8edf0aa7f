package expand

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/packed"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// importing is what an import block says of one resource instance.
type importing struct {
	block *config.Import
	// id is the identity if byIdentity is set.
	id         *term.Term
	byIdentity bool
	// provider is "" unless the block names one.
	provider addr.Addr
	// identityType is set once the resource has been found.
	identityType cty.Type
}

// expandImports comes first in a load, and reads no cell that has asked what is imported.
func (in *instance) expandImports() {
	for target := range in.session.imports {
		in.session.changed(importOf(target))
	}
	in.session.imports = map[addr.Addr]*importing{}
	for _, block := range in.outline().Imports {
		if block.ForEach == nil {
			in.scope().addImport(block)
			continue
		}
		from := in.scope().bind(block.ForEach, "")
		var all cty.Value
		take := func(v cty.Value) error {
			all = v
			return checkImportLoop(v)
		}
		if !in.session.decide(question{name: "for_each", expr: block.ForEach, answer: take}, from) {
			continue
		}
		for key, value := range all.Elements() {
			sc := &scope{in: in, keys: lang.ForEach, value: term.Constant(value)}
			if all.Type().IsSetType() || lang.IsKeyed(all.Type()) {
				sc.key, _ = config.KeyStep(key)
			} else {
				sc.key.Index, sc.key.IsIndex = term.IndexOf(key)
			}
			if !all.Type().IsSetType() {
				sc.value = from.Select(term.Step{Key: term.Constant(key)})
			}
			sc.addImport(block)
		}
	}
}

// checkImportLoop differs from the rule for other blocks, since an import's keys become no addresses.
func checkImportLoop(v cty.Value) error {
	switch t := v.Type(); {
	case v.IsMarked():
		return errSensitive
	case v.IsNull():
		return errNull
	case !v.IsKnown() || (t.IsSetType() && !v.IsWhollyKnown()):
		return errUnknown
	case !v.CanIterateElements():
		return fmt.Errorf("must be a collection, and is a %s", t.FriendlyName())
	}
	return nil
}

func (sc *scope) addImport(block *config.Import) {
	s := sc.in.session
	target, isKnown := sc.importTarget(block)
	if !isKnown {
		return
	}
	if earlier := s.imports[target]; earlier != nil {
		s.fail(block.Range, target, "it is imported by the block at %s:%d already",
			earlier.block.Range.Filename, earlier.block.Range.Start.Line)
		return
	}
	i := &importing{block: block, byIdentity: block.ID == nil}
	i.id = sc.bind(cmp.Or(block.ID, block.Identity), target).AsWhole().With(term.Uses{Files: block.Files})
	if block.Provider != nil {
		i.provider = sc.provider(*block.Provider)
	}
	s.imports[target] = i
	s.changed(importOf(target))
}

func (sc *scope) importTarget(block *config.Import) (target addr.Addr, isKnown bool) {
	s := sc.in.session
	ref, isReference := term.ReferenceOf(block.To, sc)
	path := []addr.Step{{Label: ref.Root}}
	for _, step := range ref.Steps {
		if step.Key == nil {
			path = append(path, addr.Step{Label: step.Name})
			continue
		}
		take := func(v cty.Value) error {
			if !v.IsKnown() {
				return errUnknown
			}
			key, isKey := config.KeyStep(v)
			if !isKey {
				return errors.New("must be a string or a whole number, and no secret")
			}
			path = append(path, key)
			return nil
		}
		if s.report(step.Key.Mistakes, "", step.Range) ||
			!s.decide(question{name: "a key in to", expr: block.To, answer: take}, step.Key) {
			return "", false
		}
	}
	if !isReference || config.TargetOf(path) != config.ResourceTarget {
		s.fail(block.To.Range(), "", "the to of an import block must be the address of a managed resource")
		return "", false
	}
	return addr.Tofu(path), true
}

// check compares an import block, which may be nil, with its resource.
func (i *importing) check(s *Session, resource lang.Node, t *providedType) {
	switch {
	case i == nil:
	case i.provider != "" && i.provider != resource.Instance:
		s.fail(i.block.Provider.Range, resource.Addr, "the import block names another provider than the resource has")
	case i.byIdentity && t.Identity == nil:
		s.fail(i.block.Identity.Range(), resource.Addr, "the type %s has no identity; import it by id", resource.Type)
	case i.byIdentity:
		attributes := t.Identity.Type.AttributeTypes()
		i.identityType = cty.ObjectWithOptionalAttrs(attributes, slices.Collect(maps.Keys(attributes)))
	}
}

// checkImports finds the import blocks whose resource is not declared.
func (s *Session) checkImports(shapes []lang.Shape) []fault.Diagnostic {
	var problems []fault.Diagnostic
	for target, i := range s.imports {
		mayYield := func(shape lang.Shape) bool { return len(shape.Open) > 0 && shape.Under.Covers(target) }
		if s.graph.nodes[target] == nil && !slices.ContainsFunc(shapes, mayYield) {
			problems = append(problems,
				diagnose(i.block.To.Range(), target, "it is to be imported, and no resource block declares it"))
		}
	}
	return problems
}

func (i *importing) evaluate(n *node, valueOf valuer, result *Result) {
	at := cmp.Or(i.block.ID, i.block.Identity).Range()
	refuse := func(format string, args ...any) {
		result.Diagnostics = append(result.Diagnostics, diagnose(at, n.Address(), format, args...))
	}
	want, name := cty.String, "id"
	if i.byIdentity {
		want, name = i.identityType, "identity"
	}
	if want == cty.NilType {
		return // That the type has no identity has been reported.
	}
	given, mistakes := valueOf(i.id)
	v, err := convert.Convert(given, want)
	switch {
	case mistakes.HasErrors():
		result.Diagnostics = fromHCL(mistakes, n.Address(), at)
	case given.ContainsMarked():
		refuse("the %s to import may not be sensitive, since the plan shows it", name)
	case err != nil:
		refuse("the %s to import is not valid: %s", name, term.Explain(err))
	case dropped(given, want) != "":
		refuse("the identity has %s, and takes only %q", dropped(given, want),
			slices.Sorted(maps.Keys(want.AttributeTypes())))
	case !v.IsWhollyKnown():
		result.ImportUnknown = true
	case v.IsNull() || v.RawEquals(cty.StringVal("")):
		refuse("the %s to import may not be null or empty", name)
	case i.byIdentity:
		result.ImportIdentity = packed.Append(nil, v)
	default:
		result.Import = v.AsString()
	}
}

// dropped names an attribute that converting a value to a type would drop in silence, or returns "".
func dropped(v cty.Value, to cty.Type) string {
	if !to.IsObjectType() || !v.IsKnown() || v.IsNull() {
		return ""
	}
	for name := range v.Elements() {
		if !to.HasAttribute(name.AsString()) {
			return name.AsString()
		}
	}
	return ""
}
