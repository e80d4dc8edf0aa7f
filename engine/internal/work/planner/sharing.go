package planner

import (
	"context"
	"fmt"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// mostShared bounds the list of resources that one change shares an object with.
const mostShared = 5

// scopeAttributes tell apart objects of one provider instance that have the same id.
var scopeAttributes = []string{"region", "project", "namespace", "zone", "location"}

// sharing finds the changes that would act on the object of another resource.
type sharing struct {
	*linker
	namer namer
	// given maps each name that a change of this plan gives to the first such change.
	given map[name]*plan.Change
}

// place is where a provider looks for objects.
type place struct {
	instance addr.Addr
	settings string
}

func placeOf(record *state.Record) place { return place{record.Instance, record.ProviderHash} }

func (p place) same(other place) bool {
	return p.instance == other.instance || (p.settings != "" && p.settings == other.settings)
}

// checkSharing looks at the linked changes, in order, for two records of one object.
func (l *linker) checkSharing(ctx context.Context, changes []*plan.Change) error {
	s := &sharing{linker: l, namer: newNamer(l.Root), given: map[name]*plan.Change{}}
	if err := s.checkImports(ctx, changes); err != nil {
		return err
	}
	for _, c := range changes {
		acts := c.Destroys() || c.Action == report.Create || c.Action == report.Update || c.Action == report.Import
		if c.Mode == report.Managed && acts {
			if err := s.check(ctx, c); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sharing) index() nameIndex {
	if s.names.state == nil {
		s.names = s.Baseline.names.advance(s.State, s.namer)
	}
	return s.names
}

// placeAfter returns where a declared resource's object will be.
func (s *sharing) placeAfter(ctx context.Context, c *plan.Change) (place, error) {
	instance := s.run.Node(c.Addr).Instance
	setup, err := s.run.Setup(ctx, instance)
	return place{instance, setup.Hash}, err
}

// namesOf returns the names of a change's object before it and after it.
func (s *sharing) namesOf(c *plan.Change) (before, after []name) {
	record := s.managed(c.RecordAddr())
	before, own := s.namer.ofRecord(record)
	if c.Action == report.Delete || !hasNames(c.Provider, c.Type) {
		return before, nil
	}
	patterns := []pattern{own}
	if (record == nil || record.Type != c.Type) && fileAttributes[c.Type] == "" {
		patterns = s.index().patterns[c.Type]
	}
	return before, s.namer.of(c.Provider, c.Type, textsOf(c.After), patterns)
}

func (s *sharing) check(ctx context.Context, c *plan.Change) error {
	before, after := s.namesOf(c)
	record := s.managed(c.RecordAddr())
	keepsAName := slices.ContainsFunc(before, func(n name) bool { return slices.Contains(after, n) })
	if c.Destroys() && !keepsAName && record.Mark != state.MarkGone {
		for _, n := range before {
			s.checkDeleted(c, record, n)
		}
	}
	for _, n := range after {
		if slices.Contains(before, n) {
			continue
		}
		here, err := s.placeAfter(ctx, c)
		if err != nil {
			return err
		}
		s.checkGiven(c, here, n)
		if err := s.checkGivenTwice(ctx, c, here, n); err != nil {
			return err
		}
	}
	return nil
}

// others lists the records, apart from the change's own, whose objects have the name in the same place.
func (s *sharing) others(c *plan.Change, here place, object texts, n name) []*state.Record {
	var found []*state.Record
	for _, a := range s.index().holders.Under(n.slot()) {
		other := s.managed(a)
		if a == c.RecordAddr() {
			continue
		}
		if n.kind == fileName || (here.same(placeOf(other)) && sameScope(object, recordedTexts(other))) {
			found = append(found, other)
		}
		if len(found) == mostShared {
			break
		}
	}
	return found
}

func sameScope(a, b texts) bool {
	return !slices.ContainsFunc(scopeAttributes, func(attribute string) bool {
		return a[attribute] != "" && b[attribute] != "" && a[attribute] != b[attribute]
	})
}

// checkDeleted marks a deletion whose object another resource goes on using.
func (s *sharing) checkDeleted(c *plan.Change, record *state.Record, n name) {
	for _, other := range s.others(c, placeOf(record), recordedTexts(record), n) {
		theirs := s.byRecord[other.Addr]
		if other.Mark != state.MarkGone && (theirs == nil || !theirs.Destroys()) {
			s.share(c, other.Addr, "its old object has the same %s as %s, which deleting it would destroy", n.kind)
		}
	}
}

// checkGiven marks a change that gives its object the name of another record's,
// unless the plan frees that name in time. The change then waits for that.
func (s *sharing) checkGiven(c *plan.Change, here place, n name) {
	for _, other := range s.others(c, here, textsOf(c.After), n) {
		theirs := s.byRecord[other.Addr]
		switch {
		case theirs != nil && theirs.Action == report.Forget && c.ImportID != "":
			c.Awaits = append(c.Awaits, theirs.Addr) // The object only changes hands.
		case theirs != nil && s.frees(theirs, n):
			c.Awaits = append(c.Awaits, theirs.Addr)
		case c.ImportID != "":
			s.share(c, other.Addr, "it imports the same %s as %s has, so two resources would manage one object", n.kind)
		default:
			s.share(c, other.Addr, "it names the same %s as %s, whose object it would overwrite or take over", n.kind)
		}
	}
}

// frees reports whether a change takes a name off its object before any new object could be lost with it.
func (s *sharing) frees(c *plan.Change, n name) bool {
	if c.Late || (!c.Destroys() && c.Action != report.Update) {
		return false
	}
	_, after := s.namesOf(c)
	return !slices.Contains(after, n)
}

func (s *sharing) checkGivenTwice(ctx context.Context, c *plan.Change, here place, n name) error {
	first := s.given[n]
	if first == nil {
		s.given[n] = c
		return nil
	}
	there, err := s.placeAfter(ctx, first)
	if n.kind == fileName || (here.same(there) && sameScope(textsOf(c.After), textsOf(first.After))) {
		s.share(c, first.Addr, "it names the same %s as %s, so one would overwrite or take over the other", n.kind)
	}
	return err
}

// share marks a change as acting on another's object. The warning takes the kind of name and the other's address.
func (s *sharing) share(c *plan.Change, other addr.Addr, warning string, kind nameKind) {
	if !slices.Contains(c.SharesWith, other) && len(c.SharesWith) < mostShared {
		c.SharesWith = append(c.SharesWith, other)
		s.warnings.Add(c.ShownAddr(), fmt.Sprintf(warning, kind, other))
	}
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
		imported := textsOf(c.Before)
		for _, old := range doomed[imported["id"]] {
			if old.Type == c.Type && here.same(placeOf(old)) && sameScope(imported, recordedTexts(old)) {
				return eval.Mistake(s.run.Node(c.Addr), fmt.Sprintf(
					"$import names the object of %s, which would be deleted; to keep it under the new address, "+
						"write $from: %q in place of $import", old.Addr, string(old.Addr)))
			}
			if old.Type == c.Type || addr.SameProvider(old.Provider, c.Provider) {
				s.share(c, old.Addr, "it imports the same %s as %s has, which is to be deleted; "+
					"if they are one object, forget that record or use $from", idName)
			}
		}
	}
	return nil
}

// doomedByID maps ids to the records whose objects the plan destroys, or that are no longer declared.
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
		record := s.managed(a)
		if id := recordedTexts(record)["id"]; !slices.Contains(placeholderIDs, id) && record.Mark != state.MarkGone {
			doomed[id] = append(doomed[id], record)
		}
	}
	return doomed
}
