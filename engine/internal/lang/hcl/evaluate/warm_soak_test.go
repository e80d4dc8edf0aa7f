//go:build soak

package evaluate

import "testing"

func TestSoakAWarmLoadEqualsAColdOne(t *testing.T) { compareWarmLoads(t, 100, 60) }
