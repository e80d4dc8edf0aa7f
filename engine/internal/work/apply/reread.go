package apply

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// rereading is one resource that is read after the last step.
type rereading struct {
	record *state.Record
	// task is nil if the part does not write the record.
	task *task

	// amended is the record to store, if there is anything to store, and raise says whether it holds new drift.
	amended *state.Record
	raise   bool
	// gone and changed say what the read found. Differences that ask for nothing do not count.
	gone, changed bool
}

// readAgain reads what the steps may have affected, so that a later plan may skip all of it.
// What it finds gone or changed leads on to the resources that refer to that.
func (j *job) readAgain(ctx context.Context, tasks []*task) {
	byAddr := map[addr.Addr]*task{}
	relatives := j.newRelatives()
	relatives.afterSteps = true
	for _, t := range tasks {
		byAddr[t.Addr] = t
		relatives.ofChange(t)
		// The legacy SDK is not held to its answer, and a later deletion may have taken an object of the same name.
		if t.written != nil && (t.legacy || j.countDeleted(t.Provider, 0) > t.deletedBefore) {
			relatives.found[t.Addr] = true
		}
	}
	relatives.withNew = true
	defer j.unmarkUntouched(relatives.found)
	seen := map[addr.Addr]bool{}
	for len(seen) < len(relatives.found) && !j.halted.Load() {
		var wave []addr.Addr
		for _, a := range slices.Sorted(maps.Keys(relatives.found)) {
			if !seen[a] {
				seen[a] = true
				wave = append(wave, a)
			}
		}
		results, err := j.readWave(ctx, wave, byAddr)
		if err != nil {
			j.warnings.Add("", "could not record what the apply did to other objects: "+err.Error())
			return
		}
		for _, result := range results {
			if result.gone {
				relatives.addStandingOn(result.record.Addr)
			} else if result.changed {
				relatives.addChildren(result.record.Addr)
			}
		}
	}
}

// unmarkUntouched takes back the marks that were given for steps which never called their provider.
func (j *job) unmarkUntouched(touched map[addr.Addr]bool) {
	var untouched []addr.Addr
	for a, known := range j.affected {
		if !touched[a] && !known.markedBefore {
			untouched = append(untouched, a)
		}
	}
	if len(untouched) == 0 {
		return
	}
	records, err := j.journal.Snapshot()
	if err != nil {
		return // A mark that stays only costs the next plan a read.
	}
	var amendments []state.Amendment
	for _, a := range addr.Sorted(untouched) {
		if record, _ := records.Records.Get(a); exists(record) && record.Mark == state.MarkAffected {
			unmarked := *record
			unmarked.Mark = ""
			amendments = append(amendments, state.Amendment{Read: record, Record: &unmarked})
		}
	}
	_, _ = j.journal.Amend(amendments) // Likewise.
}

// readWave reads some resources and stores what it finds. Where another apply stores its own read first,
// that may be the older one, and lack this apply's side effects. So such a resource is read once more.
func (j *job) readWave(ctx context.Context, wave []addr.Addr, tasks map[addr.Addr]*task) ([]*rereading, error) {
	const mostRounds = 4
	var results []*rereading
	for round := 0; round < mostRounds && len(wave) > 0; round++ {
		records, err := j.journal.Snapshot()
		if err != nil {
			return nil, err
		}
		read := j.readEach(ctx, wave, records, tasks)
		results = append(results, read...)
		var amendments []state.Amendment
		for _, r := range read {
			if r.amended != nil {
				amendments = append(amendments, state.Amendment{Read: r.record, Record: r.amended, Raise: r.raise})
			}
		}
		wave, err = j.journal.Amend(amendments)
		if err != nil {
			return nil, err
		}
		// The record of what this apply wrote is locked, so only the others can have been overtaken.
		wave = slices.DeleteFunc(wave, func(a addr.Addr) bool { return tasks[a] != nil })
	}
	return results, nil
}

func (j *job) readEach(
	ctx context.Context, wave []addr.Addr, records *state.Snapshot, tasks map[addr.Addr]*task,
) []*rereading {
	var list []*rereading
	for _, a := range wave {
		record, _ := records.Records.Get(a)
		if exists(record) && record.Uncertain == nil {
			list = append(list, &rereading{record: record, task: tasks[a]})
		}
	}
	_ = j.after.Each(ctx, len(list), func(i int) error { // No work returns an error.
		if j.halted.Load() {
			return nil
		}
		if err := j.reread(ctx, list[i]); err != nil {
			j.warnings.Add(list[i].record.Addr, "the next plan reads it, since this apply could not: "+err.Error())
			list[i].leaveToNextPlan()
		}
		return nil
	})
	return list
}

func (r *rereading) leaveToNextPlan() {
	r.amended = nil
	r.raise = false
	if r.record.Mark == "" {
		marked := *r.record
		marked.Mark = state.MarkAffected
		r.amended = &marked
	}
}

func (r *rereading) wasWritten() bool { return r.task != nil && r.task.written != nil }

func (j *job) reread(ctx context.Context, r *rereading) error {
	resource, err := j.after.Recorded(ctx, r.record)
	if err != nil {
		return err
	}
	if !resource.AsRecorded(ctx, r.record) {
		r.leaveToNextPlan()
		return nil
	}
	var prior eval.Object
	if r.wasWritten() {
		prior = *r.task.written
	} else if prior, err = resource.Upgrade(ctx, r.record.Object); err != nil {
		return err
	}
	read := *r.record
	read.ReadAt = time.Now().UTC()
	if read.Mark == state.MarkAffected {
		read.Mark = ""
	}
	now, err := resource.Read(ctx, prior)
	if err != nil {
		return err
	}
	if now.Value.IsNull() {
		return j.noteGone(r, resource, &read)
	}

	found := j.after.Compare(read.Addr, resource.Schema.Block, prior.Value, now.Value)
	r.changed = len(found.Drift) > 0
	switch {
	case len(found.All()) == 0:
		if r.record.Mark == state.MarkAffected {
			r.amended = &read
		}
	case (r.changed && !j.isOwnDoing(r)) || j.needsRepair(ctx, resource, &read, now):
		names := strings.Join(found.All(), ", ")
		j.warnings.Add(read.Addr, "after this apply it differs from its record in "+names+"; plan again")
		r.amended, err = resource.Drifted(&read, now)
		r.raise = true
	default:
		r.amended, err = resource.Observed(&read, now)
	}
	return err
}

// isOwnDoing reports whether the object is known to have been as recorded when the apply began, or was written by it.
func (j *job) isOwnDoing(r *rereading) bool {
	known := j.affected[r.record.Addr]
	return r.wasWritten() || (known != nil && !known.drifted)
}

// needsRepair reports whether the provider plans a change to an object that no plan would otherwise reach.
func (j *job) needsRepair(ctx context.Context, resource *eval.Resource, record *state.Record, now eval.Object) bool {
	if record.Mark.Lasts() {
		return false
	}
	config, applied := j.after.ConfigAsRecorded(ctx, record.Addr, record)
	return applied && len(resource.Pending(ctx, now, config, j.after.Node(record.Addr).Lifecycle)) > 0
}

func (j *job) noteGone(r *rereading, resource *eval.Resource, read *state.Record) (err error) {
	isNew := r.wasWritten() && r.task.Action != report.Update
	switch {
	case !isNew:
		j.warnings.Add(read.Addr, "its object is gone after this apply, which may have deleted what it stood on; "+
			"the next plan creates it again")
	case j.countDeleted(read.Provider, 0) > r.task.deletedBefore:
		// The two shared a name in the world, as two files of one path do.
		j.warnings.Add(read.Addr,
			"deleting an old object also removed this new one, which has the same name; "+
				"the next plan creates it again. "+
				"Under create_before_destroy, a replacement needs a name of its own")
	default:
		// A service may be slow to show a new object, and to call it gone would have it made twice.
		j.warnings.Add(read.Addr,
			"the provider does not find the object that it has just made; the next plan looks again")
		r.leaveToNextPlan()
		return nil
	}
	r.gone = true
	r.raise = true
	r.amended, err = resource.Drifted(read, resource.Absent())
	return err
}
