package constraint

import (
	"testing"

	"github.com/hashicorp/go-version"
)

func TestSet(t *testing.T) {
	tests := []struct {
		text, release string
		chosen, kept  bool
	}{
		{"~> 3", "3.9.0", true, true},
		{"~> 3", "4.0.0", false, false},
		{"~> 3", "4.0.0-beta1", false, false},
		{"!= 3.3.0", "4.1.0-beta1", false, false},
		{"4.1.0-beta1", "4.1.0-beta1", true, true},
		{">= 4.1.0-beta1", "4.1.0-beta2", false, true},
		{">= 4.1.0-beta1", "4.0.0", false, false},
		{"  >=   v3.1 ,<4 ", "3.2.0", true, true},
		{"v3.2.0", "v3.2.0", true, true},
	}
	for _, test := range tests {
		set, err := Set{}.With(test.text)
		if err != nil {
			t.Fatalf("%q: %v", test.text, err)
		}
		release := version.Must(version.NewVersion(test.release))
		if chosen, kept := set.Allows(release), set.AllowsPin(release); chosen != test.chosen || kept != test.kept {
			t.Errorf("under %q, %s is chosen: %t, and kept: %t", test.text, release, chosen, kept)
		}
	}
}

func TestWhatIsNoConstraint(t *testing.T) {
	texts := []string{"", " ", "latest", ">=", "3,", "3.*", "^3", "=> 3", "1 || 2", "99999999999999999999", "-", "é"}
	for _, text := range texts {
		if _, err := (Set{}).With(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
