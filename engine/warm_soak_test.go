//go:build soak

package engine_test

import "testing"

func TestSoakAWarmPlanEqualsAColdOneAfterAnyEdits(t *testing.T) {
	checkWarmPlans(t, scale{estates: 10, nodes: 14, steps: 3 * len(editKinds)})
}
