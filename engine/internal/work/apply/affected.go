package apply

import (
	"context"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// affected is a resource whose object the apply may change by changing another.
type affected struct {
	// drifted is set if it differed from its record before the first step.
	drifted bool
	// markedBefore is set if its record had a mark that this apply did not give it.
	markedBefore bool
}

// relatives finds the resources that a change may affect. They go by the addresses that they have after the part.
type relatives struct {
	*job
	byRecord map[addr.Addr]*plan.Change
	found    map[addr.Addr]bool
	// swept holds the resources whose dependents have been followed to the end.
	swept map[addr.Addr]bool
	// met holds the groups and lists that each search has been through.
	met map[search]map[addr.Addr]bool
	// afterSteps is set once the steps have run. Only the tasks that called their provider count then.
	afterSteps bool
	// withNew takes in the objects that the part makes, which what came before them cannot have affected.
	withNew bool
}

// search is a kind of relative, among the resources of one provider or of all.
type search struct{ kind, provider string }

func (r *relatives) metBy(kind, provider string) map[addr.Addr]bool {
	key := search{kind, provider}
	if r.met[key] == nil {
		r.met[key] = map[addr.Addr]bool{}
	}
	return r.met[key]
}

func (j *job) newRelatives() *relatives {
	r := &relatives{
		job:      j,
		byRecord: map[addr.Addr]*plan.Change{},
		found:    map[addr.Addr]bool{},
		swept:    map[addr.Addr]bool{},
		met:      map[search]map[addr.Addr]bool{},
	}
	for _, c := range j.Part {
		if c.Mode == report.Managed {
			r.byRecord[c.RecordAddr()] = c
		}
	}
	return r
}

// ofChange adds what one change may affect:
//
//   - Deleting an object may take with it all that stands on it, as a database takes its schemas.
//   - Writing an object may change those that it refers to, as an attachment changes its role's list of policies.
//   - Updating an object may change those that refer to it, as a group's inline rules replace the separate ones.
func (r *relatives) ofChange(t *task) {
	if t.Has(report.UnreadProviderUnknown) && !t.Destroys() {
		r.found[t.Addr] = true // The plan could not read it where its provider now leads.
	}
	if t.Mode != report.Managed || (r.afterSteps && !t.acted) {
		return
	}
	remade := t.Action == report.Create && t.original != nil
	deletes := t.Destroys() || len(t.Deposed) > 0
	if deletes || remade {
		r.addStandingOn(t.Addr)
	}
	if deletes || t.Action == report.Create || t.Action == report.Update {
		r.addParents(t)
	}
	if t.Action == report.Update {
		r.addChildren(t.Addr)
	}
}

// addStandingOn adds all that depends on a, by any number of steps and through any provider.
func (r *relatives) addStandingOn(a addr.Addr) {
	if r.swept[a] {
		return
	}
	r.swept[a] = true
	for _, dependent := range r.dependents(a, r.metBy("standing", "")) {
		r.addSurvivor(dependent)
		r.addStandingOn(dependent)
	}
}

// addChildren adds the resources of the same provider that refer to a.
func (r *relatives) addChildren(a addr.Addr) {
	for _, dependent := range r.dependents(a, r.metBy("children", r.providerOf(a))) {
		if r.providerOf(dependent) == r.providerOf(a) {
			r.addSurvivor(dependent)
		}
	}
}

// addParents adds the resources of the same provider that the task's object refers to, or did.
func (r *relatives) addParents(t *task) {
	met := r.metBy("parents", addr.ProviderKey(t.Provider))
	parents := slices.Clone(r.Plan.Lists.Spread(t.Reads, met))
	if t.original != nil {
		for _, dep := range t.original.Deps {
			if met[dep] {
				continue
			}
			met[dep] = true
			for _, member := range r.State.Members(dep) {
				parents = append(parents, r.addrOf(member))
			}
		}
	}
	for _, parent := range parents {
		c := r.inPart[parent]
		if r.providerOf(parent) == addr.ProviderKey(t.Provider) && (c == nil || c.Action != report.Delete) {
			r.found[parent] = true
		}
	}
}

// addSurvivor adds a resource unless the part deletes its object, or makes a new one.
func (r *relatives) addSurvivor(a addr.Addr) {
	if c := r.inPart[a]; c == nil || r.withNew || (!c.Destroys() && c.Action != report.Create) {
		r.found[a] = true
	}
}

func (r *relatives) dependents(a addr.Addr, met map[addr.Addr]bool) []addr.Addr {
	dependents := r.State.NewDependents(r.recordAddr(a), met)
	for i, dependent := range dependents {
		dependents[i] = r.addrOf(dependent)
	}
	return dependents
}

// addrOf returns the address that a record has after the part.
func (r *relatives) addrOf(record addr.Addr) addr.Addr {
	if c := r.byRecord[record]; c != nil {
		return c.Addr
	}
	return record
}

func (r *relatives) providerOf(a addr.Addr) string {
	if c := r.inPart[a]; c != nil {
		return addr.ProviderKey(c.Provider)
	}
	if record := r.record(a); record != nil {
		return addr.ProviderKey(record.Provider)
	}
	return ""
}

// exists reports whether a record is a resource's, and says that its object exists.
func exists(record *state.Record) bool {
	return record != nil && record.Mode == report.Managed && record.Object != nil && record.Mark != state.MarkGone
}

// markAffected marks the records of all that the tasks may affect, before the first step.
// Should the apply die before it has read them again, no plan skips them.
func (j *job) markAffected(ctx context.Context, tasks []*task) error {
	relatives := j.newRelatives()
	for _, t := range tasks {
		relatives.ofChange(t)
	}
	j.affected = map[addr.Addr]*affected{}
	var existing []addr.Addr
	for _, a := range slices.Sorted(maps.Keys(relatives.found)) {
		j.affected[a] = &affected{}
		if exists(j.recordOf(a)) {
			existing = append(existing, a)
		}
	}
	if len(existing) == 0 {
		return nil
	}

	drifted := make([]*state.Record, len(existing))
	_ = j.after.Each(ctx, len(existing), func(i int) error { // No work returns an error.
		drifted[i] = j.driftBeforeSteps(ctx, existing[i])
		return nil
	})
	records, err := j.journal.Snapshot()
	if err != nil {
		return err
	}
	var amendments []state.Amendment
	for i, a := range existing {
		admitted := j.recordOf(a)
		current, _ := records.Records.Get(admitted.Addr)
		if !exists(current) {
			continue
		}
		// What looks like drift may be the work of another apply that affects the same object.
		byAnother := admitted.Mark == state.MarkAffected || current.Mark == state.MarkAffected ||
			current.ReadAt.After(j.txn.Started)
		j.affected[a].drifted = drifted[i] != nil && !byAnother
		j.affected[a].markedBefore = current.Mark != ""
		switch {
		case j.affected[a].drifted && j.inPart[a] == nil:
			amendments = append(amendments, state.Amendment{Read: admitted, Record: drifted[i], Raise: true})
		case current.Mark == "":
			marked := *current
			marked.Mark = state.MarkAffected
			amendments = append(amendments, state.Amendment{Read: current, Record: &marked})
		}
	}
	_, err = j.journal.Amend(amendments)
	return err
}

// driftBeforeSteps reads an object, and returns its marked record if it has drifted. Without this read, a policy
// that someone attached by hand while the plan waited would pass for a side effect of the plan's own attachment.
func (j *job) driftBeforeSteps(ctx context.Context, a addr.Addr) *state.Record {
	c := j.inPart[a]
	if j.halted.Load() || (c != nil && c.Action != report.Record && c.Action != report.Move) {
		return nil // Admission has just read what the part overwrites.
	}
	record := j.recordOf(a)
	resource, err := j.recorded(ctx, record)
	if err != nil || !resource.AsRecorded(ctx, record) {
		return nil // The read after the steps meets the same, and says so.
	}
	var prior eval.Object
	if c != nil {
		prior = eval.Object{Value: c.Before, Private: c.Private, Identity: c.Identity}
	} else if prior, err = resource.Upgrade(ctx, record.Object); err != nil {
		return nil
	}
	now, err := resource.Read(ctx, prior)
	if err != nil {
		return nil
	}
	if !now.Value.IsNull() && len(j.after.Compare(a, resource.Schema.Block, prior.Value, now.Value).Drift) == 0 {
		return nil
	}
	j.warnings.Add(a, "it was changed outside plangate before this apply began; run drift to see how")
	marked, _ := resource.Drifted(record, now) // An object that cannot be stored fails the later read too.
	return marked
}
