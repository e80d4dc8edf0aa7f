//go:build soak

package engine_test

import "testing"

func TestSoakGeneratedPlansKeepTheirPromises(t *testing.T) {
	eachHistory(t, scale{estates: 60, nodes: 16, steps: 20}, checkPromises)
}

func TestSoakGeneratedPlansMatchOpenTofu(t *testing.T) {
	eachHistory(t, scale{estates: 20, nodes: 16, steps: 15}, checkAgainstTofu)
}

func TestSoakGeneratedRootsPlanAsInOpenTofu(t *testing.T) {
	compareGeneratedRoots(t, scale{estates: 40, nodes: 16, steps: 20})
}
