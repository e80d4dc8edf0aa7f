package gate

import (
	"maps"
	"os"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/realpath"
)

// Checkout tells this copy of the source from others that share its state, by the machine and the root's path.
// A proposal is written to one checkout only, and its records remember which.
func (g *Gate) Checkout() string {
	host, _ := os.Hostname() // Without it, the path alone tells checkouts apart.
	return snapshot.Hash([]byte(host + "\x00" + realpath.Of(g.Root.Dir())))[:16]
}

// noteProposed keeps the resources that proposals have declared, until they have records. If the apply of a proposal
// fails, a later plan without files creates them, and their records must still say where they came from.
func noteProposed(tx *state.Tx, work Work) (map[addr.Addr]bool, error) {
	creates := func(c *plan.Change) bool { return c.Action == report.Create || c.ImportID != "" }
	proposed := map[addr.Addr]bool{}
	if !slices.ContainsFunc(work.Part, creates) {
		return proposed, nil
	}
	before, err := tx.Proposed()
	if err != nil {
		return nil, err
	}
	for _, a := range before {
		if record, ok := work.State.Records.Get(a); !ok || record.Object == nil {
			proposed[a] = true
		}
	}
	for _, c := range work.Part {
		if _, edited := slices.BinarySearch(work.Plan.Edited, c.Addr); edited && creates(c) {
			proposed[c.Addr] = true
		}
	}
	after := slices.Sorted(maps.Keys(proposed))
	if slices.Equal(before, after) {
		return proposed, nil
	}
	return proposed, tx.PutProposed(after)
}
