package main

import (
	"context"
	"fmt"
)

// measureImport takes over OpenTofu's estate, in its own directory. Each figure is set against a plan
// of OpenTofu's: the import against one that reads nothing, and the first plan against one that reads all.
func (t *trial) measureImport(ctx context.Context) error {
	if !t.wants(stateImport, inHCL) || t.peer == nil {
		return nil
	}
	if _, err := timed(t.plangate(ctx, t.peer, "init")); err != nil {
		return err
	}
	importing, err := timed(t.plangate(ctx, t.peer, "state", "import", "terraform.tfstate"))
	if err == nil {
		err = t.checkRecords(ctx, t.peer)
	}
	if err != nil {
		return fmt.Errorf("importing: %w", err)
	}
	t.record(stateImport, inHCL, importing, coldPlan)

	if !t.wants(planAfterImport, inHCL) {
		return nil
	}
	planning, err := timed(t.plangate(ctx, t.peer, "plan", "-detailed-exitcode"))
	if err == nil {
		t.record(planAfterImport, inHCL, planning, drift)
	}
	return err
}
