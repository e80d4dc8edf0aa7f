package apply

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

func TestEveryRecoveryFileIsNamedHoweverManyThingsFailed(t *testing.T) {
	var failures []*fault.Error
	for i := range 15 {
		file := fmt.Sprintf("recovery-%d.json", i)
		failures = append(failures,
			fault.New(fault.StateError, "Free some space.", "full disk %d", i),
			fault.New(fault.StateError, "Restore it.", "saved to %s", file).With(fault.Details{RecoveryFile: file}))
	}
	combined := combine(failures)
	if strings.Count(combined.Message, "saved to") != 15 ||
		!strings.HasSuffix(combined.Message, "and 15 more errors") || combined.Next != "Restore it." {
		t.Errorf("got %s\n%s", combined.Message, combined.Next)
	}
}
