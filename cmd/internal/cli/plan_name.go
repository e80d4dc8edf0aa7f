package cli

import (
	"os"
	"regexp"

	"github.com/plangate/plangate/engine"
)

var planID = regexp.MustCompile(`^plan-\w+$`)

// isPlanFile tells a plan file from a stored plan's id. A file never hides a stored plan of the same name.
func (s *session) isPlanFile(name string) (bool, error) {
	switch {
	case name == "":
		return false, usageError(s.cmd, "the name of the plan is empty")
	case s.engine == nil:
		return false, nil
	case !planID.MatchString(name):
		return true, nil
	}
	if _, err := os.Stat(s.path(name)); err != nil {
		return false, nil
	}
	_, err := s.engine.ShowPlan(s.ctx, s.caller, engine.ShowPlanRequest{PlanID: name})
	return err != nil, nil
}
