package engine_test

import (
	"os"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestDoctorFindsEachFaultAndSaysHowToMendIt(t *testing.T) {
	c := newCheckout(t, petRoot).withRealProviders()
	wantFailures := func(want string) {
		t.Helper()
		findings, err := c.open().Doctor(t.Context(), operator)
		c.must(err)
		var failed []string
		for _, finding := range findings {
			if finding.Health == engine.HealthFailed {
				failed = append(failed, finding.Subject)
			}
			if (finding.Health == engine.HealthOK) != (finding.Next == "") {
				t.Errorf("%+v", finding)
			}
		}
		if strings.Join(failed, " ") != want {
			t.Errorf("want failures of %q, got %+v", want, findings)
		}
	}
	wantFailures("root providers state")
	if c.has(".plangate") {
		t.Error("doctor started a state")
	}

	c.init(engine.InitRequest{})
	wantFailures("")

	c.must(os.Remove(c.storedProgram()))
	wantFailures("providers")
	c.init(engine.InitRequest{})

	c.write("rules/policy.cue", "auto_approve: ][")
	c.options.Policies = []string{"rules/policy.cue"}
	wantFailures("policy")

	c.write("rules/policy.cue", "auto_approve: true")
	c.write("main.cue", strings.Replace(petRoot, "length", "lenght", 1))
	wantFailures("root")
}

func TestDoctorSaysNothingOfThePolicyOfAStateThatItCannotRead(t *testing.T) {
	c := newCheckout(t, petRoot)
	c.write(".plangate/state.db", strings.Repeat("damaged", 4096))
	findings, err := c.open().Doctor(t.Context(), operator)
	c.must(err)
	if last := findings[len(findings)-1]; last.Subject != "state" || last.Health != engine.HealthFailed {
		t.Errorf("the findings are %+v", findings)
	}
}
