//go:build linux

package main_test

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

// awsExample is a copy of examples/aws whose provider reaches only an emulator.
type awsExample struct {
	t      *testing.T
	moto   *enginetest.MotoServer
	module string
	env    []string
}

func newAWSExample(t *testing.T) *awsExample {
	x := &awsExample{t: t, moto: enginetest.Moto(t), module: t.TempDir()}
	check(t, os.CopyFS(x.module, os.DirFS(filepath.Join(repository, "examples", "aws"))))
	x.env = append(x.moto.Env(),
		"HOME="+t.TempDir(),
		"PLANGATE_HOME="+enginetest.InstallAWS(t, x.module),
		"PLANGATE_PLUGIN_DIR="+enginetest.PluginDir(t))
	return x
}

// open prepares one environment as the README says, and connects an agent to it.
func (x *awsExample) open(environment string) (*estate, toolClient) {
	e := &estate{t: x.t, binary: enginetest.Binary(x.t), dir: filepath.Join(x.module, environment), env: x.env}
	e.run("init")
	e.run("policy", "set", "../policy/aws.cue")
	return e, e.startMCP().toolClient
}

// proposeMain is planExactly with a new text of main.cue.
func proposeMain(agent toolClient, text, status string, want ...string) object {
	agent.t.Helper()
	return planExactly(agent, object{"files": object{"main.cue": text}}, status, want...)
}

// planExactly plans, and checks the status and the changes to objects, each written as "action addr".
func planExactly(agent toolClient, arguments object, status string, want ...string) object {
	agent.t.Helper()
	pages := agent.pages("plan", arguments)
	var got []string
	for _, page := range pages {
		for _, change := range page.list("changes") {
			if change["mode"] == "managed" && change["action"] != "record" {
				got = append(got, change.text("action")+" "+change.text("addr"))
			}
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		agent.t.Fatalf("the plan has %q, want %q: %.6000s", got, want, pages[0])
	}
	return pages[0].want(agent.t, "status", status)
}

func applyPlan(agent toolClient, plan object) {
	agent.t.Helper()
	arguments := object{"plan_id": plan["plan_id"], "wait": "1m"}
	result := agent.ok("apply-saved-plan", arguments)
	for result["status"] == "running" {
		result = agent.ok("apply-saved-plan", arguments)
	}
	result.want(agent.t, "status", "applied", "warnings", "<nil>")
}

func approvePlan(e *estate, plan object) object {
	e.t.Helper()
	e.run("approve", plan.text("plan_id"), "--yes")
	return plan
}

func wantSettled(agent toolClient) {
	agent.t.Helper()
	planExactly(agent, object{"full": true, "refresh": "all"}, "empty")
	agent.ok("drift", object{}).want(agent.t, "drifted", "[]")
}

func changesOf(action string, addrs ...string) []string {
	var changes []string
	for _, a := range addrs {
		changes = append(changes, action+" "+a)
	}
	return changes
}

func TestTheAWSExampleLivesItsWholeLifeOverMCP(t *testing.T) {
	t.Parallel()
	liveAWSExample(t, func(moto *enginetest.MotoServer, queueURL string) {
		// The provider watches for two minutes that a queue stays deleted, and no setting shortens that.
		// So here it finds the queue gone. The soak test waits.
		moto.JSON(t, "sqs", "AmazonSQS.DeleteQueue", object{"QueueUrl": queueURL}.String())
	})
}

func liveAWSExample(t *testing.T, beforeDestroy func(moto *enginetest.MotoServer, queueURL string)) {
	const zoneA, zoneB = `network.subnets."eu-west-1a"`, `network.subnets."eu-west-1b"`
	const role = "example-orders-dev-worker"
	common := []string{
		"network.vpc", zoneA, "uploads.store", "uploads.private", "worker.queue", "worker.role", "worker.access",
	}
	x := newAWSExample(t)
	dev, agent := x.open("dev")
	prod, prodAgent := x.open("prod")

	t.Log("create both environments, each with its own state and settings")
	prodPlan := planExactly(prodAgent, object{}, "needs_approval", changesOf("create", append(common, zoneB)...)...)
	plan := planExactly(agent, object{}, "needs_approval", changesOf("create", common...)...)
	plan.want(t, "warnings", "<nil>")
	// The two applies overlap, so that the provider's wait for a new queue is paid once.
	prodAgent.ok("apply-saved-plan", object{"plan_id": approvePlan(prod, prodPlan)["plan_id"], "wait": "1s"})
	applyPlan(agent, approvePlan(dev, plan))
	applyPlan(prodAgent, prodPlan)
	wantContains(t, x.moto.Query(t, "iam", "GetRolePolicy", url.Values{"RoleName": {role}, "PolicyName": {"access"}}),
		"example-orders-dev-uploads/", url.QueryEscape("arn:aws:sqs:eu-west-1:123456789012:"+role))
	wantContains(t, x.moto.Query(t, "ec2", "DescribeSubnets", nil), "10.10.0.0/24", "10.20.0.0/24", "10.20.1.0/24")
	wantSettled(agent)
	wantSettled(prodAgent)
	wantContains(t, prodAgent.fails("forbidden", "plan", object{"destroy": true}).String(), "uploads.store")

	t.Log("the policy")
	source := dev.read("main.cue")
	const lift = `open: $aws.#Resource.aws_s3_bucket_public_access_block & {bucket: uploads.store.id}`
	proposeMain(agent, source+lift, "denied", "create open")
	proposeMain(agent, source+"worker: queue: delay_seconds: 5", "ready", "update worker.queue")
	const grant = `worker: queue: policy: #"{"Statement": [{"Effect": "Allow", "Principal": "*", "Action": "sqs:*"}]}"#`
	proposeMain(agent, source+grant, "needs_approval", "update worker.queue")

	t.Log("import")
	made := x.moto.Query(t, "ec2", "CreateVpc", url.Values{"CidrBlock": {"10.99.0.0/16"}})
	vpc := regexp.MustCompile(`vpc-[0-9a-f]{8,}`).FindString(made)
	adopted := `legacy: $aws.#Resource.aws_vpc & {cidr_block: "10.99.0.0/16", $import: "` + vpc + `"}`
	applyPlan(agent, approvePlan(dev, proposeMain(agent, source+adopted, "needs_approval", "import legacy")))

	t.Log("rename")
	renamed := `archive: $aws.#Resource.aws_vpc & {cidr_block: "10.99.0.0/16", $from: "legacy"}`
	applyPlan(agent, proposeMain(agent, source+renamed, "ready", "move archive"))
	wantContains(t, agent.ok("state", object{"addr": "archive"}).String(), vpc)
	wantSettled(agent)

	t.Log("a hand edit")
	x.moto.Query(t, "iam", "UpdateRole", url.Values{"RoleName": {role}, "MaxSessionDuration": {"43200"}})
	agent.ok("drift", object{}).want(t, "drifted.0.addr", "worker.role", "drifted.1", "<nil>",
		"drifted.0.changed", "[max_session_duration]", "drifted.0.after.max_session_duration", "43200")
	applyPlan(agent, approvePlan(dev, planExactly(agent, object{}, "needs_approval", "update worker.role")))
	wantContains(t, x.moto.Query(t, "iam", "GetRole", url.Values{"RoleName": {role}}), "<MaxSessionDuration>3600<")

	t.Log("destroy")
	beforeDestroy(x.moto, x.moto.URL+"/123456789012/"+role)
	deletions := changesOf("delete", append(common, "archive")...)
	plan = planExactly(agent, object{"destroy": true}, "needs_approval", deletions...)
	applyPlan(agent, approvePlan(dev, plan))
	left := x.moto.Query(t, "iam", "ListRoles", nil) + x.moto.Query(t, "ec2", "DescribeVpcs", nil) +
		x.moto.REST(t, "s3", "GET", "/", "") + x.moto.JSON(t, "sqs", "AmazonSQS.ListQueues", "{}")
	wantContains(t, left, "example-orders-prod-uploads", "example-orders-prod-worker")
	if strings.Contains(left, "example-orders-dev") || strings.Contains(left, vpc) {
		t.Errorf("the emulator still holds %s", left)
	}
}
