package planner

import (
	"fmt"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// reasons is a list of grounds for a change.
type reasons []report.Reason

// because returns the list of one reason that has no facts.
func because(kind report.ReasonKind) reasons { return reasons{{Kind: kind}} }

// and returns the list with one more reason that has no facts.
func (r reasons) and(kind report.ReasonKind) reasons { return append(r, report.Reason{Kind: kind}) }

func (r reasons) sentences() []string { return report.Sentences(r) }

func fromTo(kind report.ReasonKind, from, to string) report.Reason {
	return report.Reason{Kind: kind, From: from, To: to}
}

// classify finds the reasons why a resource is reached. One that has none, and no drift mark, is skipped.
func (w *pass) classify(s *subject) {
	record := w.managed(s.at)
	imported := w.isImported(s)
	switch {
	case imported:
		w.classifyImported(s)
	case record == nil || (record.Object == nil && record.Uncertain == nil):
		s.reasons = because(report.NewResource)
		if to := w.moves.to[s.node.Addr]; to != "" && s.at == "" {
			s.reasons = append(s.reasons, report.Reason{Kind: report.MovedAway, To: string(to)})
		}
	case record.Object == nil:
		s.reasons = reasons{uncertainReason(record)}
	case w.conversion(s.at) != nil:
		s.reasons = append(recordReasons(record), fromTo(report.Converted, w.stored(s.at).Type, s.node.Type))
	case !eval.Holds(record, s.node):
		s.reasons = reasons{fromTo(report.TypeChanged, record.Provider+" "+record.Type, s.node.Source+" "+s.node.Type)}
	default:
		s.reasons = slices.Concat(w.configReasons(s, record), w.providerReasons(s, record), recordReasons(record))
	}
	if !imported {
		s.outdated = len(s.reasons) > 0 || record.Mark.Lasts()
	}
	if w.Full {
		s.reasons = s.reasons.and(report.FullRequested)
	}
	if slices.Contains(w.Replace, s.node.Addr) && record != nil {
		s.reasons = s.reasons.and(report.ReplaceRequested)
	}
	s.trigger = w.triggeredBy(s.node)
	if s.trigger != "" && record != nil {
		s.reasons = append(s.reasons, triggerReason(s.trigger))
	}
	if !s.outdated && len(s.reasons) == 0 {
		read := w.reading(s.at)
		s.doubtful = record.Mark != "" || (read != nil && (read.differs || w.Survey))
	}
}

func (w *pass) configReasons(s *subject, record *state.Record) reasons {
	switch {
	case s.hash.Whole == "":
		inputs := w.unknownInputs(s)
		if len(inputs) == 0 && w.graph.Dialect == lang.OpenTofu {
			return because(report.Unrepeatable)
		}
		return reasons{report.Naming(report.InputsUnknown, inputs)}
	case record.ConfigHash == "":
		return because(report.ApplyUnfinished)
	case record.ConfigHash != s.hash.Whole:
		return reasons{fromTo(report.SpecificationChanged, shortHash(record.ConfigHash), shortHash(s.hash.Whole))}
	default:
		return nil
	}
}

func shortHash(hash string) string { return fmt.Sprintf("%.8s", hash) }

// unknownInputs lists the nodes that leave a part of the resource's configuration unknown.
func (w *pass) unknownInputs(s *subject) []addr.Addr {
	var lists [][]addr.Addr
	for _, attribute := range s.node.Attributes {
		if hash, set := s.hash.Attributes[attribute.Name]; set && hash == "" {
			lists = append(lists, w.inputsOf(attribute.Reads).unknown)
		}
	}
	unknown := addr.Union(lists...)
	if len(unknown) == 0 && !s.node.Impure {
		return w.pendingUpstream(s.node.Addr)
	}
	return unknown
}

func (w *pass) providerReasons(s *subject, record *state.Record) reasons {
	var found reasons
	if version := w.World.Version(s.node.Source); record.ProviderVersion != version {
		found = append(found, fromTo(report.ProviderVersionChanged, record.ProviderVersion, version))
	}
	if version := record.Object.SchemaVersion; version != s.schema.Version {
		found = append(found, fromTo(report.SchemaVersionChanged, fmt.Sprint(version), fmt.Sprint(s.schema.Version)))
	}
	if record.Instance != s.node.Instance {
		found = append(found, fromTo(report.ProviderInstanceChanged, string(record.Instance), string(s.node.Instance)))
	} else if record.ProviderHash != s.setup.Hash {
		found = found.and(report.ProviderConfigChanged)
	}
	return found
}

func recordReasons(record *state.Record) reasons {
	var found reasons
	if record.ReadAt.IsZero() {
		found = found.and(report.NeverRead)
	} else if record.Uncertain != nil {
		found = append(found, uncertainReason(record))
	}
	if record.Object.Tainted {
		found = found.and(report.Tainted)
	}
	if len(record.Deposed) > 0 {
		found = found.and(report.HasOldObject)
	}
	return found
}

func uncertainReason(record *state.Record) report.Reason {
	if record.Object == nil {
		return report.Reason{Kind: report.CreateInterrupted, Txn: record.Uncertain.Txn}
	}
	return report.Reason{Kind: report.ApplyInterrupted, Txn: record.Uncertain.Txn}
}

// bookkeeping lists what the record must learn of the source, apart from the configuration.
func (w *pass) bookkeeping(s *subject, record *state.Record) reasons {
	var found reasons
	if s.at != s.node.Addr {
		found = append(found, report.Reason{Kind: report.Moved, From: string(s.at)})
	}
	if w.moves.displaced(s.node.Addr) && w.managed(s.node.Addr) != nil {
		found = found.and(report.Displaces)
	}
	if record.Imported {
		return found // It learns the rest when it is adopted.
	}
	if !slices.Equal(record.Deps, w.run.Dependencies(s.node.Addr)) {
		found = found.and(report.DependenciesChanged)
	}
	if record.CreateBeforeDestroy != s.node.Lifecycle.CreateBeforeDestroy ||
		record.Refresh != s.node.Lifecycle.Refresh || record.Keep != s.node.Lifecycle.Keep ||
		record.PreventDestroy != eval.Protected(s.node, record) {
		found = found.and(report.LifecycleChanged)
	}
	return found
}
