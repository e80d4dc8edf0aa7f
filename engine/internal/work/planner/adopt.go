package planner

import (
	"bytes"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// A state file of OpenTofu does not say which configuration its objects were made from. So a plan reaches
// every imported record, and shows a change only where the provider plans one. Where it plans none:
//
//	the whole plan is empty   its source is the applied one, and the record becomes one like any other
//	any other plan            the record notes what it was checked against, so that the same question
//	                          is not asked again; another source is planned as if nobody had asked

// adoption is what becomes of an imported record for which its provider plans no change.
type adoption struct {
	adopted *state.Record
	// checked is nil if a plan that is not empty has nothing to store.
	checked *state.Record
}

// adoptions is what a final pass has found of imported records and outputs.
type adoptions struct {
	records map[addr.Addr]adoption
	outputs map[addr.Addr]state.Output
}

func newAdoptions() adoptions {
	return adoptions{records: map[addr.Addr]adoption{}, outputs: map[addr.Addr]state.Output{}}
}

// isImported reports whether the subject has an object whose record no plan has adopted yet.
func (w *pass) isImported(s *subject) bool {
	record := w.stored(s.at)
	return eval.Holds(record, s.node) && record.Imported
}

// classifyImported is classify for an imported record. Only what was stored makes it outdated:
// an object that differs from the state file, and is as its source asks, needs nothing.
func (w *pass) classifyImported(s *subject) {
	record := w.stored(s.at)
	s.reasons = recordReasons(record)
	s.outdated = len(s.reasons) > 0 || record.Mark.Lasts()
	switch {
	case s.hash.Whole == "":
		s.reasons = append(w.configReasons(s, record), s.reasons...)
	case record.Checked != s.hash.Whole || len(w.providerReasons(s, record)) > 0:
		s.reasons = append(because(report.StateImported), s.reasons...)
	}
}

// noteImported remembers that the provider plans no change for an imported record. c is nil if it was skipped.
func (w *pass) noteImported(s *subject, c *plan.Change) error {
	stored := w.stored(s.at)
	read := w.reading(s.at)
	checked := *stored
	checked.Mark = ""
	checked.Checked = s.hash.Whole
	checked.ProviderVersion = w.World.Version(s.node.Source)
	checked.ProviderHash = s.setup.Hash
	if read != nil {
		checked.ReadAt = w.Now
	}
	if c != nil {
		object, err := eval.Store(s.schema, eval.Object{Value: c.After, Private: c.Private, Identity: c.Identity})
		if err != nil {
			return err
		}
		checked.Object = object
		// Its readers must see what will be stored, with the secrets that its configuration declares.
		if recorded, _ := eval.Decode(stored.Object, s.schema); !recorded.RawEquals(c.After) {
			w.spread(s.node.Addr, c.After)
		}
	}

	found := adoption{adopted: w.adopted(s, checked)}
	foundDrift := read != nil && (read.raise || len(read.found.Ignored) > 0)
	switch {
	case c == nil:
	case !foundDrift && c.After.RawEquals(c.Before) && stored.Instance == s.node.Instance && s.setup.Hash != "":
		found.checked = &checked
	default:
		found.checked = unchecked(stored)
	}
	w.adopting.records[s.at] = found
	return nil
}

// unchecked returns the record as one that the next plan reaches, or nil if it is such a one already.
func unchecked(record *state.Record) *state.Record {
	if record.Checked == "" {
		return nil
	}
	again := *record
	again.Checked = ""
	return &again
}

// adopted returns the record as an apply of the subject would have written it.
func (w *pass) adopted(s *subject, record state.Record) *state.Record {
	record.Imported = s.hash.Whole == ""
	record.Checked = ""
	record.ConfigHash = s.hash.Whole
	record.AttributeHashes = s.hash.Attributes
	record.Provider = s.node.Source
	record.Instance = s.node.Instance
	record.ProviderConfigured = s.setup.Configured
	record.Deps = w.run.Dependencies(s.node.Addr)
	record.CreateBeforeDestroy = s.node.Lifecycle.CreateBeforeDestroy
	record.PreventDestroy = eval.Protected(s.node, &record)
	record.Keep = s.node.Lifecycle.Keep
	record.Refresh = s.node.Lifecycle.Refresh
	return &record
}

// adoptsOutput reports whether an imported output is the one that the source gives. A state file has no
// descriptions, and does not keep secret what only repeats a secret.
func (w *pass) adoptsOutput(a addr.Addr, output state.Output) bool {
	recorded := w.State.Outputs[a]
	reveals := recorded.Sensitive && !recorded.Echoes && !output.Sensitive
	if !recorded.Imported || !bytes.Equal(recorded.Value, output.Value) || reveals {
		return false
	}
	w.adopting.outputs[a] = output
	return true
}

// isUnsetOutput reports whether an output is null where, as in OpenTofu, that is the same as having none.
func (w *pass) isUnsetOutput(config cty.Value) bool {
	return w.graph.Dialect == lang.OpenTofu && values.Plain(config.GetAttr("value")).IsNull()
}

// addAdoptions puts into reads what the plan may store of imported records, in the place of what was read of them.
func (p *planner) addAdoptions(reads *Reads) {
	sourceIsApplied := p.atRest && !p.Hypothetical
	if sourceIsApplied {
		reads.outputs = p.adoptions.outputs
	}
	taken := map[addr.Addr]*state.Record{}
	for a, found := range p.adoptions.records {
		if sourceIsApplied {
			taken[a] = found.adopted
		} else if found.checked != nil {
			taken[a] = found.checked
		}
	}
	for a, read := range p.readings {
		// A difference that cannot be stored must not be skipped by the next plan.
		if again := unchecked(p.stored(a)); again != nil && taken[a] == nil && read.private && read.differs {
			taken[a] = again
		}
	}
	reads.resources = slices.DeleteFunc(reads.resources, func(read state.Amendment) bool {
		if read.Raise && !sourceIsApplied {
			delete(taken, read.Read.Addr)
		}
		return taken[read.Read.Addr] != nil
	})
	for _, a := range slices.Sorted(maps.Keys(taken)) {
		reads.resources = append(reads.resources, state.Amendment{Read: p.stored(a), Record: taken[a]})
	}
}
