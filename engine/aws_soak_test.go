//go:build soak

package engine_test

import (
	"testing"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
)

func TestSoakAWSSkeletonsValidateOnceFilledIn(t *testing.T) {
	c := newCheckout(t, "").withRealProviders()
	c.options.Home = enginetest.InstallAWS(t, c.dir)
	c.write("aws.cue", awsRoot)
	c.init(engine.InitRequest{})
	c.wantSkeletonsToValidate(true)
}
