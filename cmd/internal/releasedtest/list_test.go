package releasedtest

import (
	"slices"
	"testing"
)

func TestRemovalsAndChangesFailAndAdditionsPass(t *testing.T) {
	promised := Facts{"kept": {"int"}, "changed": {"int"}, "removed": {"int"}}
	current := Facts{"kept": {"int", "comparable"}, "changed": {"string"}, "added": {"int"}}
	want := []string{"changed was released as: int\n\tand is now: string", "removed was released, and is gone"}
	if got := missing(promised, current); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
