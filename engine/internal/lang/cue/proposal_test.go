package cue

import (
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

func TestOnlyImportsThatInitCannotSeeAreExplained(t *testing.T) {
	root := func(text string) *snapshot.Snapshot {
		return snapshot.New("prod", []snapshot.File{{Path: "prod/main.cue", Data: []byte(text)}})
	}
	current := root(`import "pravo.dev/providers/acme/old"`)
	proposed := lang.Input{Source: root(`import (
	"pravo.dev/providers/acme/old"
	n "pravo.dev/providers/acme/new"
)
$old: old.#Provider
$new: n.#Provider
`)}
	e := NewEvaluator(lang.Limits{})
	defer e.Close()
	_, err := e.Load(t.Context(), proposed)
	if !fault.Is(err, fault.InvalidSpec) {
		t.Fatalf("loading gives %v", err)
	}
	got := fault.From(Language{}.ExplainProposal(err, proposed, current), fault.Internal).Details.Diagnostics
	const advice = "plangate init --provider acme/new"
	if len(got) != 2 || strings.Contains(got[0].Message, advice) || !strings.Contains(got[1].Message, advice) {
		t.Errorf("got %+v", got)
	}
}
