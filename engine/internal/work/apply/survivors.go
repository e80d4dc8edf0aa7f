package apply

import (
	"context"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/state"
)

// verifySurvivors reads the new objects that an old one of their provider was deleted after. Where the two
// share a name in the world, as two files of one path do, the deletion took the new one.
func (j *job) verifySurvivors(ctx context.Context, tasks []*task) {
	tasks = slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool {
		return t.created == nil || j.tally(j.deleted, addr.ProviderKey(t.Provider), 0) == t.deletedBefore
	})
	_ = j.after.Each(ctx, len(tasks), func(i int) error { // No work returns an error.
		if err := j.verifySurvivor(ctx, tasks[i]); err != nil {
			j.warnings.Add(tasks[i].Addr,
				"could not check that it outlived the deletion of an old object: "+err.Error())
		}
		return nil
	})
}

func (j *job) verifySurvivor(ctx context.Context, t *task) error {
	resource, err := j.after.Resource(ctx, j.after.Node(t.Addr))
	if err != nil {
		return err
	}
	now, err := resource.Read(ctx, *t.created)
	if err != nil || !now.Value.IsNull() {
		return err
	}
	j.warnings.Add(t.Addr,
		"deleting an old object also removed this new one, which has the same name; the next plan creates it again. "+
			"Under create_before_destroy, a replacement needs a name of its own")
	record, err := resource.Drifted(t.current, now)
	if err != nil {
		return err
	}
	return j.commit(t, state.Result{Record: record})
}
