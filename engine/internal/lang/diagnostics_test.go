package lang

import (
	"fmt"
	"testing"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

func TestLocatedNamesPlacesFromTheTypedRoot(t *testing.T) {
	invalid := Invalid([]fault.Diagnostic{
		{Message: "second", File: "b.tf", Line: 2, Column: 1, Related: []fault.Position{{File: "../c.tf", Line: 3, Column: 4}}},
		{Message: "first\n    quoted.cue:1:1", File: "a.cue", Line: 1, Column: 5},
		{Message: "outside", File: "/vars/prod.tfvars", Line: 1, Column: 1},
	})
	got := fault.From(Located(fmt.Errorf("loading: %w", invalid), "shop/"), fault.Internal)
	want := `evaluating ./shop:
loading: outside:
    /vars/prod.tfvars:1:1
first
    quoted.cue:1:1:
    ./shop/a.cue:1:5
second:
    ./shop/b.tf:2:1
    ./c.tf:3:4`
	if got.Message != want || !got.Verbatim || got.Details.Diagnostics[1].File != "a.cue" {
		t.Errorf("got %+v", *got)
	}
}
