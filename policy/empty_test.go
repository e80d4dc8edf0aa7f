package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestAPolicyWithoutARuleIsEmpty(t *testing.T) {
	for text, want := range map[string]bool{
		"":                                true,
		"\ufeff \r\n\t\n":                 true,
		"// auto_approve: true":           true,
		"// Rules.\npackage rules\n// \n": true,
		"auto_approve: false":             false,
		"package: 1":                      false,
		"package rules\nchanges: []":      false,
	} {
		if got := policy.IsEmpty([]byte(text)); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
