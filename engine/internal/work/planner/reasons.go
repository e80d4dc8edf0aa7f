package planner

import (
	"fmt"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// classify finds the reasons why a resource is reached. One that has none, and no drift mark, is skipped.
func (w *pass) classify(s *subject) {
	record := w.managed(s.at)
	switch {
	case record == nil || (record.Object == nil && record.Uncertain == nil):
		s.reasons = []string{"not in the state: a new resource"}
	case record.Object == nil:
		s.reasons = []string{uncertainReason(record)}
	case !eval.Holds(record, s.node):
		s.reasons = []string{fmt.Sprintf("the type changed (%s %s -> %s %s); replacement required", record.Provider, record.Type, s.node.Source, s.node.Type)}
	default:
		s.reasons = slices.Concat(w.configReasons(s, record), w.providerReasons(s, record), recordReasons(record))
	}
	s.outdated = len(s.reasons) > 0 || record.Mark != ""
	if w.Full {
		s.reasons = append(s.reasons, "-full: every resource is planned")
	}
	if slices.Contains(w.Replace, s.node.Addr) && record != nil {
		s.reasons = append(s.reasons, "replacement requested with -replace")
	}
}

func (w *pass) configReasons(s *subject, record *state.Record) []string {
	const shown = 8
	switch {
	case s.hash.Whole == "":
		var inputs []addr.Addr
		for _, attribute := range s.node.Attributes {
			if hash, set := s.hash.Attributes[attribute.Name]; set && hash == "" {
				inputs = append(inputs, w.differingReads(slices.DeleteFunc(slices.Clone(attribute.Reads), w.isKnown))...)
			}
		}
		if len(inputs) == 0 {
			inputs = w.pendingUpstream(s.node.Addr)
		}
		return []string{"inputs depend on values known only after apply: " + addr.Join(addr.Sorted(inputs))}
	case record.ConfigHash == "":
		return []string{"the last apply of it did not finish"}
	case record.ConfigHash != s.hash.Whole:
		return []string{fmt.Sprintf("the specification changed since the last apply (hash %.*s -> %.*s)", shown, record.ConfigHash, shown, s.hash.Whole)}
	default:
		return nil
	}
}

func (w *pass) providerReasons(s *subject, record *state.Record) []string {
	var reasons []string
	if version := w.World.Version(s.node.Source); record.ProviderVersion != version {
		reasons = append(reasons, fmt.Sprintf("provider version changed (%s -> %s)", record.ProviderVersion, version))
	}
	if record.Object.SchemaVersion != s.schema.Version {
		reasons = append(reasons, fmt.Sprintf("schema version changed (%d -> %d)", record.Object.SchemaVersion, s.schema.Version))
	}
	if record.Instance != s.node.Instance {
		reasons = append(reasons, fmt.Sprintf("provider instance changed (%s -> %s)", record.Instance, s.node.Instance))
	} else if record.ProviderHash != s.setup.Hash {
		reasons = append(reasons, "the non-sensitive configuration of its provider changed")
	}
	return reasons
}

func recordReasons(record *state.Record) []string {
	var reasons []string
	if record.ReadAt.IsZero() {
		reasons = append(reasons, "the record has no time of a read: an apply could not tell what it did to the node; "+readAgain)
	} else if record.Uncertain != nil {
		reasons = append(reasons, uncertainReason(record))
	}
	if record.Object.Tainted {
		reasons = append(reasons, "its creation failed part of the way, so the object is tainted; replacement required")
	}
	if len(record.Deposed) > 0 {
		reasons = append(reasons, "an earlier replacement left an old object to delete")
	}
	return reasons
}

const readAgain = "its real state is read again whatever the refresh age"

func uncertainReason(record *state.Record) string {
	stopped := fmt.Sprintf("an apply (%s) stopped while this node was locked; ", record.Uncertain.Txn)
	if record.Object == nil {
		return stopped + "it may have created an object that the state does not hold"
	}
	return stopped + readAgain
}

// bookkeeping lists what the record must learn of the source, apart from the configuration.
func (w *pass) bookkeeping(s *subject, record *state.Record) []string {
	var reasons []string
	if s.at != s.node.Addr {
		reasons = append(reasons, "moved from "+string(s.at))
	}
	if !slices.Equal(record.Deps, w.run.Upstream(s.node.Addr)) {
		reasons = append(reasons, "its dependencies changed")
	}
	lifecycle := s.node.Lifecycle
	if record.CreateBeforeDestroy != lifecycle.CreateBeforeDestroy || record.Refresh != lifecycle.Refresh || record.PreventDestroy != eval.Protected(s.node, record) {
		reasons = append(reasons, "its lifecycle changed")
	}
	return reasons
}

// isKnown reports whether the plan already knows what is read from a pending change.
func (w *pass) isKnown(read lang.Reference) bool {
	c := w.changes[read.Addr]
	return c != nil && c.After.Type().HasAttribute(read.Attribute) && c.After.GetAttr(read.Attribute).IsWhollyKnown()
}

func (w *pass) differingReads(reads []lang.Reference) []addr.Addr {
	var out []addr.Addr
	for _, read := range reads {
		if w.differs[read.Addr] {
			out = append(out, read.Addr)
		}
	}
	return out
}
