package engine_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
)

// account is an estate on an emulator of AWS. The provider is slow to start, so all the cases share one.
type account struct {
	*estate
	moto *enginetest.MotoServer
}

const roleAndPolicies = `
$aws: default_tags: [{tags: Stage: %q}]
_statement: #"{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"}}"#
role: $aws.#Resource.aws_iam_role & {
	name:               "app"
	assume_role_policy: #"{"Statement":[\#(_statement)],"Version":"2012-10-17"}"#
	tags: {Owner: "platform", Tier: %q}
	$lifecycle: ignore_changes: ["tags.Owner"]
}
for p in [%s] {
	attached: (p): $aws.#Resource.aws_iam_role_policy_attachment & {"role": role.name, policy_arn: "%s\(p)"}
}`

const policyPrefix = "arn:aws:iam::123456789012:policy/"

func (a *account) declare(stage, tier string, policies ...string) {
	a.source(fmt.Sprintf(roleAndPolicies, stage, tier, `"`+strings.Join(policies, `", "`)+`"`, policyPrefix))
}

func (a *account) iam(action string, pairs ...string) string {
	parameters := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		parameters.Set(pairs[i], pairs[i+1])
	}
	return a.moto.Query(a.t, "iam", action, parameters)
}

func TestDriftOnAWS(t *testing.T) {
	moto := enginetest.Moto(t)
	moto.Setenv(t)
	a := &account{estate: newEstate(t, []string{"aws", "archive"}, ""), moto: moto}
	for _, name := range []string{"read", "write", "list", "AdministratorAccess"} {
		const document = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"*","Resource":"*"}]}`
		a.iam("CreatePolicy", "PolicyName", name, "PolicyDocument", document)
	}
	for _, step := range []struct {
		name string
		run  func(*account)
	}{
		{"an attachment by an apply is no drift, and one by hand is", (*account).attachByHand},
		{"an ignored tag is only noted", (*account).changeIgnoredTag},
		{"a plan under other default tags leaves no trace", (*account).abandonDefaultTags},
		{"only a plan finds default tags from the environment", (*account).tagThroughEnvironment},
		{"a function's plan is stale once another has rewritten its archive", (*account).rewriteArchive},
		{"objects with one id under different parents are not taken for one", (*account).shareIDs},
		{"a review shows a grant, also in a document that is read late", (*account).reviewWiderPolicy},
	} {
		t.Log(step.name)
		step.run(a)
	}
}

func (a *account) attachByHand() {
	a.declare("prod", "web", "read")
	a.apply(a.expect("create role", "create attached.read"))
	a.survey()

	// Two plans that each attach a policy change the role, and do not stale each other for that.
	a.declare("prod", "web", "read", "write", "list")
	write := a.plan(engine.PlanRequest{Only: []string{"attached.write"}})
	list := a.plan(engine.PlanRequest{Only: []string{"attached.list"}})
	a.apply(write)
	const admin = policyPrefix + "AdministratorAccess"
	a.iam("AttachRolePolicy", "RoleName", "app", "PolicyArn", admin)
	// This apply must not pass the attachment by hand off as its own.
	a.apply(list)

	for range 2 {
		report := a.survey("drifted role: managed_policy_arns")
		a.expectValues(report.Drifted[0].Difference, "managed_policy_arns", "policy/write", admin)
	}
	answers, err := a.Why(a.t.Context(), agent, engine.WhyRequest{Addrs: []string{"role"}})
	a.must(err)
	a.expectValues(answers[0].Difference, "managed_policy_arns", "policy/write", admin)

	a.iam("DetachRolePolicy", "RoleName", "app", "PolicyArn", admin)
	a.declare("prod", "web", "read")
	a.apply(a.plan(engine.PlanRequest{Refresh: "all"}))
	a.survey()
}

func (a *account) changeIgnoredTag() {
	a.declare("prod", "api", "read")
	saved := a.expect("update role")
	a.declare("prod", "web", "read")
	a.iam("TagRole", "RoleName", "app", "Tags.member.1.Key", "Owner", "Tags.member.1.Value", "finance")

	report := a.survey("noted role: tags tags_all")
	a.expectValues(report.Noted[0].Difference, "tags", "platform", "finance")
	a.survey()
	a.expect()

	a.declare("prod", "api", "read")
	a.apply(saved)
	tags := a.iam("ListRoleTags", "RoleName", "app")
	if !strings.Contains(tags, "finance") || !strings.Contains(tags, "api") {
		a.t.Errorf("the role's tags are %s", tags)
	}
	a.survey()
}

func (a *account) abandonDefaultTags() {
	a.declare("prod", "api", "read", "write")
	colleagues := a.expect("create attached.write")
	a.expectNoTrace(func() {
		a.declare("test", "api", "read")
		a.expect("update role", "record attached.read")
	})
	a.declare("prod", "api", "read")
	a.expect()
	a.survey()
	a.declare("prod", "api", "read", "write")
	a.apply(colleagues)
}

func (a *account) tagThroughEnvironment() {
	a.t.Setenv("TF_AWS_DEFAULT_TAGS_Team", "payments")
	a.Engine = a.open() // A provider's process keeps the environment that it started with.
	a.expectFindings(a.drift(engine.DriftRequest{Due: true}))
	a.expect()

	report := a.survey("drifted role: tags_all")
	a.expectValues(report.Drifted[0].Difference, "tags_all", "prod", "payments")
	a.converge("update role")
	a.survey()
}
