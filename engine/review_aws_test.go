package engine_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/review"
)

const reviewedPolicy = `package estate

stage: $aws.#Resource.aws_ssm_parameter & {name: "/production/stage", type: "String", value: "production"}
topic: $aws.#Resource.aws_sns_topic & {name: "jobs", tags: Team: %q}
access: $aws.#Data.aws_iam_policy_document & {
	statement: [
		{sid: "Stage", actions: ["ssm:GetParameter"], resources: [stage.arn]},
		{sid: "Jobs", actions: ["sns:Publish", "sns:Subscribe"%s], resources: [topic.arn]},
		for n in [1, 2, 3, 4, 5, 6] {
			sid: "Logs\(n)", actions: ["logs:PutLogEvents"], resources: ["arn:aws:logs:*:*:\(n)"]
		},
	]
}
policy: $aws.#Resource.aws_iam_policy & {name: "reviewed", "policy": access.json}`

// editsOf returns the rows of one change that the default review marks as edits, and the change.
func (a *account) editsOf(doc *engine.Document, addr string) (string, engine.Change) {
	a.t.Helper()
	for _, group := range review.Of(doc, false).Groups {
		if c := group.Example; c.Addr == addr {
			var edits strings.Builder
			for _, row := range slices.DeleteFunc(c.Rows, func(row review.Row) bool { return !row.IsEdit() }) {
				fmt.Fprintln(&edits, row.Glyph, row)
			}
			return edits.String(), c.Change
		}
	}
	a.t.Fatalf("the plan does not change %s", addr)
	return "", engine.Change{}
}

func (a *account) reviewWiderPolicy() {
	plan := func(team, grant string) *engine.Document {
		a.write("reviewed.cue", fmt.Sprintf(reviewedPolicy, team, grant))
		return a.plan(engine.PlanRequest{Only: []string{"stage", "topic", "access", "policy"}})
	}
	a.apply(plan("shop", ""))
	// The parameter's value is secret, and its name gives the same word in the clear.
	records, err := a.Records(a.t.Context(), operator, engine.RecordsRequest{Addr: "stage"})
	a.must(err)
	shown := records[0].Attributes
	if !strings.Contains(string(shown["arn"]), "/production/stage") || string(shown["value"]) != `{"$sensitive":true}` {
		a.t.Errorf("the parameter's ARN is %s, and its value %s", shown["arn"], shown["value"])
	}

	edits, _ := a.editsOf(plan("shop", `, "iam:*"`), "policy")
	if !strings.Contains(edits, `+ "iam:*" # policy.Statement[1].Action[`) || strings.Contains(edits, "logs:") {
		a.t.Errorf("the edits to the policy are:\n%s", edits)
	}

	// With a change upstream, the document is read only during the apply.
	doc := plan("billing", `, "iam:*"`)
	edits, read := a.editsOf(doc, "access")
	if read.Action != engine.ActionRead || !strings.Contains(edits, `"iam:*"`) {
		a.t.Errorf("the document's action is %s, and its edits are:\n%s", read.Action, edits)
	}
	_, policy := a.editsOf(doc, "policy")
	if origin := policy.Cause[len(policy.Cause)-1]; origin.Addr != "access" || origin.Attribute != "statement" {
		a.t.Errorf("the policy's change is blamed on %+v", policy.Cause)
	}
	isGrant := func(source engine.SourceChange) bool { return strings.Contains(source.Diff, `"iam:*"`) }
	if !slices.ContainsFunc(doc.Sources, isGrant) {
		a.t.Errorf("the source differs in %+v", doc.Sources)
	}
}
