package tools

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/review/reviewtest"
)

func TestTheFirstPageShowsOneEditAnywhere(t *testing.T) {
	c := call{Toolbox: &Toolbox{limits: DefaultLimits()}}
	for edit := range reviewtest.Cases(132) {
		page := string(mustEncode(c.briefPage(edit.Plan, cursor{})))
		if !strings.Contains(page, edit.Mark) || !strings.Contains(page, `"`+edit.Addr+`"`) {
			t.Fatalf("%s: the page does not show %s in %s:\n%s", edit.Name, edit.Mark, edit.Addr, page)
		}
		if len(page) > c.limits.ResultBytes {
			t.Errorf("%s: the page has %d bytes", edit.Name, len(page))
		}
	}
}

func TestACutValueComesWithItsDifferences(t *testing.T) {
	policy := func(action string) json.RawMessage {
		statement := `{"Effect":"Allow","Action":"s3:GetObject","Resource":"arn:aws:s3:::assets/*"},`
		return mustEncode(`{"Statement":[` + strings.Repeat(statement, 10) + `{"Action":"` + action + `"}]}`)
	}
	view := briefChange(engine.Change{
		Action: engine.ActionUpdate, Changed: []string{"policy"},
		Before: engine.Attributes{"policy": policy("iam:GetRole")}, After: engine.Attributes{"policy": policy("iam:*")},
	})
	want := []difference{{Path: "policy.Statement[10].Action", Before: `"iam:GetRole"`, After: `"iam:*"`}}
	if diff := cmp.Diff(want, view.Differences); diff != "" {
		t.Error(diff)
	}
}
