package engine_test

import (
	"os/exec"
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestAShellReadsASuggestedApplyAsWritten(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"plain.plan", "", "two words", "it's", `back\slash`, "~", "$HOME", "a;b", "*", "new\nline", "café"} {
		command := engine.ApplyCommand("printf '<%s>'", name, []string{name})
		out, err := exec.CommandContext(t.Context(), "sh", "-c", command).Output()
		if want := "<apply><" + name + "><--policy><" + name + ">"; err != nil || string(out) != want {
			t.Errorf("%s gives %q, %v; want %q", command, out, err, want)
		}
	}
}
