package engine_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/sys/filelock"
)

// approvedProposal has the agent propose something, and a human approve it.
func (e *estate) approvedProposal(inputs engine.Inputs) engine.ApplyRequest {
	e.t.Helper()
	doc, err := e.Plan(e.t.Context(), agent, engine.PlanRequest{Inputs: inputs})
	e.must(err)
	e.approve(doc.PlanID)
	return engine.ApplyRequest{PlanID: doc.PlanID}
}

func TestAnApprovedEditDoesNotReachAFileReaderThatCameSince(t *testing.T) {
	t.Parallel()
	edit := engine.TextEdit{Path: "motd.txt", Old: "hello", New: "jello"}
	lastUse := engine.TextEdit{Path: "main.tf", Old: `file("motd.txt")`, New: `"hi"`}
	for _, edits := range [][]engine.TextEdit{{edit}, {edit, lastUse}} {
		e := newTofuEstate(t, `
			resource "terraform_data" "name" { input = "motd.txt" }
			resource "terraform_data" "motd" { input = file("motd.txt") }`, "motd.txt", "hello")
		e.converge("create terraform_data.motd", "create terraform_data.name")
		request := e.approvedProposal(engine.Inputs{Edits: edits})

		e.write("late.tf", `resource "terraform_data" "late" { input = file(terraform_data.name.output) }`)
		e.converge("create terraform_data.late")
		if len(edits) > 1 { // Then nothing names the file, with the proposal or without.
			e.write("main.tf", strings.Replace(e.read("main.tf"), lastUse.Old, lastUse.New, 1))
		}
		_, err := e.Apply(t.Context(), agent, request)
		expectError(t, err, engine.StalePlan, "would now make another change to terraform_data.late")
	}
}

func TestAnApprovedEditDoesNotReachAProviderThatCameToReadIt(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin", "tls"}, "region: "+aValue+` & {input: "east"}`)
	e.converge("create region")
	request := e.approvedProposal(engine.Inputs{Edits: []engine.TextEdit{{Path: "main.cue", Old: "east", New: "west"}}})

	e.write("late.cue", "package estate\n$tls: proxy: [{username: region.input, url: \"http://127.0.0.1:1\"}]\n")
	_, err := e.Apply(t.Context(), agent, request)
	expectError(t, err, engine.StalePlan, "would now make another change to $tls")
}

func TestOnlyHoldsMovedAndRemovedBlocksToo(t *testing.T) {
	t.Parallel()
	const (
		kept    = `resource "terraform_data" "kept" { input = 1 };`
		renamed = `resource "terraform_data" "new" {};`
		moved   = `moved {; from = terraform_data.old; to = terraform_data.new; };`
		removed = `removed {; from = terraform_data.gone; lifecycle { destroy = false }; };`
	)
	e := newTofuEstate(t, kept+`resource "terraform_data" "old" {}; resource "terraform_data" "gone" {}`)
	e.converge("create terraform_data.gone", "create terraform_data.kept", "create terraform_data.old")
	for _, c := range []struct{ name, root, proposed, refused string }{
		{"a new move", "", moved, "terraform_data.new"},
		{"a move taken away", moved, "", "terraform_data.new"},
		{"a new removal", "", removed, "terraform_data.gone"},
		{"a removal taken away", removed, "", "terraform_data.gone"},
		{"a removal that destroys", removed, strings.Replace(removed, "false", "true", 1), "terraform_data.gone"},
		{"both further down", moved + removed, ";;" + removed + moved, ""},
	} {
		e.write("main.tf", inLines(kept+renamed+c.root))
		text := inLines(strings.Replace(kept, "1", "2", 1) + renamed + c.proposed)
		request := engine.PlanRequest{Only: []string{"terraform_data.kept"}}
		request.Files = map[string]*string{"main.tf": &text}
		_, err := e.Plan(t.Context(), agent, request)
		if c.refused == "" {
			e.must(err)
			continue
		}
		t.Log(c.name)
		expectError(t, err, engine.Forbidden, "change "+c.refused+", which the plan does not cover")
	}
}

// beforeTheWrite applies a proposal to an OpenTofu root, and does something between its admission and its write.
func (e *estate) beforeTheWrite(request engine.ApplyRequest, meanwhile func()) (txn string, err error) {
	e.t.Helper()
	unlock, err := filelock.Lock(e.t.Context(), filepath.Join(e.dir, hclfiles.GeneratedDir, ".source.lock"))
	e.must(err)
	admitted, err := e.Apply(e.t.Context(), agent, engine.ApplyRequest{PlanID: request.PlanID, Wait: new(time.Duration)})
	e.must(err)
	meanwhile()
	unlock()
	_, err = e.Apply(e.t.Context(), agent, request)
	return admitted.Txn, err
}

func TestAProposalThatIsWithdrawnAfterItsAdmissionIsNotWritten(t *testing.T) {
	t.Parallel()
	const root = `resource "terraform_data" "a" { input = 1 }

resource "terraform_data" "b" { input = 1 }
`
	e := newTofuEstate(t, root)
	e.converge("create terraform_data.a", "create terraform_data.b")
	read, err := e.Source(t.Context(), agent, "main.tf")
	e.must(err)
	first := strings.Replace(read[0].Text, "1", "2", 1)
	request := e.approvedProposal(engine.Inputs{Files: map[string]*string{"main.tf": &first}})

	txn, err := e.beforeTheWrite(request, func() {
		_, err := e.Withdraw(t.Context(), agent, request.PlanID)
		e.must(err)
	})
	expectError(t, err, engine.Interrupted, "cancelled by agent before it wrote")
	if e.read("main.tf") != read[0].Text {
		t.Errorf("main.tf holds %q", e.read("main.tf"))
	}
	_, err = e.Plan(t.Context(), agent, engine.PlanRequest{Undo: txn})
	expectError(t, err, engine.InvalidArgument, "wrote no source")

	// The text was never written, so it is no base: one that goes on from it still brings its edit.
	second := strings.Replace(first, "1", "2", 1)
	doc, err := e.Plan(t.Context(), agent, engine.PlanRequest{Inputs: engine.Inputs{
		Files: map[string]*string{"main.tf": &second},
	}})
	e.must(err)
	expectChanges(t, doc, "update terraform_data.a", "update terraform_data.b")
}
