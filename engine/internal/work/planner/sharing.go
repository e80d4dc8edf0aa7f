package planner

import (
	"context"
	"fmt"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval/naming"
)

// mostShared bounds the list of resources that one change shares an object with.
const mostShared = 5

// sharing finds the changes that would act on the object of another resource.
type sharing struct {
	*linker
	namer naming.Namer
	// given maps each name that a change of this plan gives to the first such change.
	given map[naming.Name]*plan.Change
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
	s := &sharing{linker: l, namer: naming.New(l.Root), given: map[naming.Name]*plan.Change{}}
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

// index brings the baseline's index up to date. Only a plan that gives or takes a name pays for that.
func (s *sharing) index() naming.Index {
	if s.names.Empty() {
		s.names = s.Baseline.names.Advance(s.State, s.namer)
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
func (s *sharing) namesOf(c *plan.Change) (before, after []naming.Name) {
	record := s.managed(c.RecordAddr())
	before, own := s.namer.OfRecord(record)
	if c.Action == report.Delete || !naming.HasNames(c.Provider, c.Type) {
		return before, nil
	}
	patterns := []naming.Pattern{own}
	if (record == nil || record.Type != c.Type) && naming.FileAttribute(c.Type) == "" {
		patterns = s.index().Patterns(c.Type)
	}
	return before, s.namer.Of(c.Provider, c.Type, naming.TextsOf(c.After), patterns)
}

func (s *sharing) check(ctx context.Context, c *plan.Change) error {
	before, after := s.namesOf(c)
	record := s.managed(c.RecordAddr())
	keepsAName := slices.ContainsFunc(before, func(n naming.Name) bool { return slices.Contains(after, n) })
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
func (s *sharing) others(c *plan.Change, here place, object naming.Texts, n naming.Name) []*state.Record {
	var found []*state.Record
	for holder := range s.index().Holders(n) {
		other := s.managed(holder.Addr)
		if holder.Addr == c.RecordAddr() {
			continue
		}
		if n.Kind == naming.File || (here.same(placeOf(other)) && naming.SameObject(other, object)) {
			found = append(found, other)
		}
		if len(found) == mostShared {
			break
		}
	}
	return found
}

// checkDeleted marks a deletion whose object another resource goes on using.
func (s *sharing) checkDeleted(c *plan.Change, record *state.Record, n naming.Name) {
	for _, other := range s.others(c, placeOf(record), naming.Recorded(record), n) {
		theirs := s.byRecord[other.Addr]
		if other.Mark != state.MarkGone && (theirs == nil || !theirs.Destroys()) {
			s.share(c, other.Addr, "its old object has the same %s as %s, which deleting it would destroy", n.Kind)
		}
	}
}

// checkGiven marks a change that gives its object the name of another record's,
// unless the plan frees that name in time. The change then waits for that.
func (s *sharing) checkGiven(c *plan.Change, here place, n naming.Name) {
	for _, other := range s.others(c, here, naming.TextsOf(c.After), n) {
		theirs := s.byRecord[other.Addr]
		switch {
		case theirs != nil && theirs.Action == report.Forget && c.ImportID != "":
			c.Awaits = append(c.Awaits, theirs.Addr) // The object only changes hands.
		case theirs != nil && theirs.Destroys() && c.ImportID != "":
			s.share(c, other.Addr, s.importsDoomed(), n.Kind)
		case theirs != nil && s.frees(theirs, n):
			c.Awaits = append(c.Awaits, theirs.Addr)
		case c.ImportID != "":
			s.share(c, other.Addr, "it imports the same %s as %s has, so two resources would manage one object", n.Kind)
		default:
			s.share(c, other.Addr, "it names the same %s as %s, whose object it would overwrite or take over", n.Kind)
		}
	}
}

// frees reports whether a change takes a name off its object before any new object could be lost with it.
func (s *sharing) frees(c *plan.Change, n naming.Name) bool {
	if c.Late || (!c.Destroys() && c.Action != report.Update) {
		return false
	}
	_, after := s.namesOf(c)
	return !slices.Contains(after, n)
}

func (s *sharing) checkGivenTwice(ctx context.Context, c *plan.Change, here place, n naming.Name) error {
	first := s.given[n]
	if first == nil {
		s.given[n] = c
		return nil
	}
	there, err := s.placeAfter(ctx, first)
	samePlace := here.same(there) && naming.SameScope(naming.TextsOf(c.After), naming.TextsOf(first.After))
	if n.Kind == naming.File || samePlace {
		s.share(c, first.Addr, "it names the same %s as %s, so one would overwrite or take over the other", n.Kind)
	}
	return err
}

// share marks a change as acting on another's object. The warning takes the kind of name and the other's address.
func (s *sharing) share(c *plan.Change, other addr.Addr, warning string, kind naming.Kind) {
	if !slices.Contains(c.SharesWith, other) && len(c.SharesWith) < mostShared {
		c.SharesWith = append(c.SharesWith, other)
		s.warnings.Add(c.ShownAddr(), fmt.Sprintf(warning, kind, other))
	}
}
