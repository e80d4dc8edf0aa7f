//go:build linux || darwin

package process

import (
	"os/exec"
	"testing"
)

func TestFateOf(t *testing.T) {
	child := exec.Command("true")
	if err := child.Run(); err != nil {
		t.Fatal(err)
	}
	gone := child.Process.Pid
	for name, test := range map[string]struct {
		edit func(*ID)
		want Fate
	}{
		"this process":                  {func(*ID) {}, Alive},
		"a process that has ended":      {func(id *ID) { id.PID = gone }, Dead},
		"a pid that another has reused": {func(id *ID) { id.Started += "0" }, Dead},
		"another host":                  {func(id *ID) { id.PID, id.Host = gone, "elsewhere" }, Unknown},
		"a namesake of this host":       {func(id *ID) { id.PID, id.Machine = gone, "other" }, Unknown},
		"another container":             {func(id *ID) { id.PID, id.Namespace = gone, "other" }, Unknown},
	} {
		id := Self()
		test.edit(&id)
		if got := FateOf(id); got != test.want {
			t.Errorf("the fate of %s is %d, want %d", name, got, test.want)
		}
	}
	earlier := Self()
	earlier.Boot = "earlier"
	if got := FateOf(earlier); got == Alive || got == Dead {
		t.Errorf("a process of another boot was taken for one of this boot: %d", got)
	}
}
