package planner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
	"github.com/plangate/plangate/engine/internal/work/eval/naming"
)

func (s *sharing) importsDoomed() string {
	return "it imports the same %s as %s has, which is to be deleted; " +
		"if they are one object, forget that record or use " + s.words().moving
}

// importPrior sets the change's Before to the object that the source says to import, if it names one.
func (w *pass) importPrior(ctx context.Context, s *subject, resource *eval.Resource) error {
	config := s.config
	switch {
	case config.ImportUnknown:
		return eval.Mistake(s.node, "the id or identity in its import block is known only after apply; "+
			"apply what that reads first, with only")
	case config.Import == "" && config.ImportIdentity == cty.NilVal:
		return nil
	case !resource.Provider.Known:
		return eval.Mistake(s.node, w.words().importing+" needs its provider's configuration, "+
			"which is known only after apply; apply what that reads first, with only")
	}
	id, object, err := findImported(ctx, s, resource)
	if err != nil {
		return err
	}
	c := s.change
	// The import must not show what the configuration keeps secret.
	c.Before = resource.Accept(object.Wire(), config.Value, object.Value).Value
	c.Private = object.Private
	c.Identity = object.Identity
	c.ImportID = id
	c.Why = because(report.Imported)
	return nil
}

// findImported returns the object to import and its id, which for an identity is that as JSON.
func findImported(ctx context.Context, s *subject, resource *eval.Resource) (string, eval.Object, error) {
	if s.config.Import != "" {
		object, err := resource.Import(ctx, s.config.Import)
		return s.config.Import, object, err
	}
	identity, err := encodeIdentity(s.schema, s.config.ImportIdentity)
	if err != nil {
		return "", eval.Object{}, eval.Mistake(s.node, "the identity in its import block "+err.Error())
	}
	object, err := resource.ImportIdentity(ctx, identity)
	return string(identity), object, err
}

// encodeIdentity gives null for the attributes that are left out. The provider says if it needs one of them.
func encodeIdentity(t *schema.Type, given cty.Value) ([]byte, error) {
	if t.Identity == nil {
		return nil, errors.New("cannot be used, since its type has no identity; give an id")
	}
	if values.Marked(given) || given.IsNull() || !lang.IsKeyed(given.Type()) {
		return nil, errors.New("must be an object without secrets")
	}
	types := t.Identity.Type.AttributeTypes()
	for name := range given.AsValueMap() {
		if !t.Identity.Type.HasAttribute(name) {
			return nil, fmt.Errorf("has %s, and takes only %q", name, slices.Sorted(maps.Keys(types)))
		}
	}
	identity, err := convert.Convert(given, cty.ObjectWithOptionalAttrs(types, slices.Collect(maps.Keys(types))))
	if err != nil {
		return nil, fmt.Errorf("does not fit: %w", err)
	}
	return ctyjson.Marshal(identity, t.Identity.Type)
}

// checkImportOverRecord refuses to replace the very object that a declaration of another type means to adopt.
func (w *pass) checkImportOverRecord(s *subject, record *state.Record) error {
	if s.config.Import == "" || record == nil || eval.Holds(record, s.node) {
		return nil
	}
	if naming.Recorded(record).ID() != s.config.Import {
		return nil
	}
	return eval.Mistake(s.node, fmt.Sprintf(
		"%s names its own object, which the change of type would delete; "+
			"to keep it, first make a plan that forgets %s", w.words().importing, record.Addr))
}

// checkImports refuses to import an object that is about to be deleted under its old address, by this plan or,
// if only leaves that out, by the next. Where the two may be different objects with one id, it marks the import.
func (s *sharing) checkImports(ctx context.Context, changes []*plan.Change) error {
	var doomed map[string][]*state.Record
	for _, c := range changes {
		if c.ImportID == "" {
			continue
		}
		if doomed == nil {
			doomed = s.doomedByID(changes)
		}
		here, err := s.placeAfter(ctx, c)
		if err != nil {
			return err
		}
		imported := naming.TextsOf(c.Before)
		for _, old := range doomed[imported.ID()] {
			if imported.ID() == "" && !isImported(old, c, imported) {
				continue
			}
			if !mayBeImported(old, c, imported) {
				continue
			}
			if old.Type == c.Type && here.same(placeOf(old)) {
				return eval.Mistake(s.run.Node(c.Addr), fmt.Sprintf(
					"%[1]s names the object of %[2]s, which would be deleted; to keep it under the new address, "+
						"write %[3]s in place of %[1]s",
					s.words().importing, old.Addr, s.words().move(old.Addr, c.Addr)))
			}
			s.share(c, old.Addr, s.importsDoomed(), naming.ID)
		}
	}
	return nil
}

// mayBeImported reports whether deleting a record's object, which has the id that a change imports, may lose that.
// Deleting a bucket loses its versioning, and deleting its policy does not, though all three have one id.
func mayBeImported(record *state.Record, c *plan.Change, imported naming.Texts) bool {
	if record.Type == c.Type {
		return naming.SameObject(record, imported)
	}
	return addr.SameProvider(record.Provider, c.Provider) && naming.HasNames(record.Provider, record.Type) &&
		!naming.IsSetting(record.Type, naming.Recorded(record))
}

// isImported tells, for a type without ids, whether a record holds the object that a change imports:
// the two have one identity, or the same attribute of each is what $import says.
func isImported(record *state.Record, c *plan.Change, imported naming.Texts) bool {
	if record.Type != c.Type {
		return false
	}
	if len(c.Identity) > 0 && len(record.Object.Identity) > 0 {
		return bytes.Equal(c.Identity, record.Object.Identity)
	}
	recorded := naming.Recorded(record)
	for attribute, value := range imported {
		// A secret is left out, or a refusal would confirm a guess at it.
		if value == c.ImportID && recorded[attribute] == value && !c.Before.GetAttr(attribute).IsMarked() {
			return true
		}
	}
	return false
}

// doomedByID maps ids to the records whose objects the plan destroys, or that are no longer declared.
// Those without an id are listed under "".
func (s *sharing) doomedByID(changes []*plan.Change) map[string][]*state.Record {
	var addrs []addr.Addr
	for _, c := range changes {
		if c.Destroys() {
			addrs = append(addrs, c.RecordAddr())
		}
	}
	for a := range s.Baseline.suspects.Under("") {
		if s.undeclared(a) && !s.isKept(s.managed(a)) {
			addrs = append(addrs, a)
		}
	}
	doomed := map[string][]*state.Record{}
	for _, a := range addr.Sorted(addrs) {
		if record := s.managed(a); record.Object != nil && record.Mark != state.MarkGone {
			id := naming.Recorded(record).ID()
			doomed[id] = append(doomed[id], record)
		}
	}
	return doomed
}
