//go:build linux && soak

package main_test

import (
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

func TestSoakTheAWSExampleDeletesItsOwnQueue(t *testing.T) {
	t.Parallel()
	liveAWSExample(t, func(*enginetest.MotoServer, string) {})
}
