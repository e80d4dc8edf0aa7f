package planner

import (
	"bytes"
	"context"
	"fmt"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
	"github.com/plangate/plangate/engine/internal/work/eval/naming"
)

const importsDoomed = "it imports the same %s as %s has, which is to be deleted; " +
	"if they are one object, forget that record or use $from"

// checkImportOverRecord refuses to replace the very object that a declaration of another type means to adopt.
func checkImportOverRecord(s *subject, record *state.Record) error {
	if s.config.Import == "" || record == nil || eval.Holds(record, s.node) {
		return nil
	}
	if naming.Recorded(record).ID() != s.config.Import {
		return nil
	}
	return eval.Mistake(s.node, fmt.Sprintf(
		"$import names its own object, which the change of type would delete; "+
			"to keep it, first drop its record with plan --forget %s", record.Addr))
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
					"$import names the object of %s, which would be deleted; to keep it under the new address, "+
						"write $from: %q in place of $import", old.Addr, string(old.Addr)))
			}
			s.share(c, old.Addr, importsDoomed, naming.ID)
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
		if s.undeclared(a) {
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
