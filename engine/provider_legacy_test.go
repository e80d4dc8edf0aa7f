package engine_test

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"testing"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
)

// The legacy SDK rewrites both ignored attributes as it plans: it respells the policy, and hashes the user data.
const rewrittenByThePlan = `
import "encoding/json"

jobs: $aws.#Resource.aws_sqs_queue & {
	name: "jobs"
	redrive_policy: json.Marshal({deadLetterTargetArn: %q, maxReceiveCount: %d})
	$import: %q
	$lifecycle: ignore_changes: ["redrive_policy"]
}
web: $aws.#Resource.aws_launch_configuration & {
	name:          "web"
	image_id:      %[4]q
	instance_type: "t3.micro"
	user_data:     "echo %[2]d"
	$lifecycle: ignore_changes: %[5]s
}
network: $aws.#Resource.aws_vpc & {cidr_block: "10.0.0.0/16"}
`

func TestTheLegacySDKIsTreatedAsOpenTofuTreatsIt(t *testing.T) {
	moto := enginetest.Moto(t)
	moto.Setenv(t)
	// The queues are made by hand, since the provider waits half a minute for each that it makes.
	const dead = "arn:aws:sqs:" + enginetest.AWSRegion + ":123456789012:dead"
	policy := fmt.Sprintf(`{"maxReceiveCount": 3, "deadLetterTargetArn": %q}`, dead)
	moto.JSON(t, "sqs", "AmazonSQS.CreateQueue", `{"QueueName": "dead"}`)
	const jobs = `{"QueueName": "jobs", "Attributes": {"RedrivePolicy": %q, "MaximumMessageSize": "262144"}}`
	moto.JSON(t, "sqs", "AmazonSQS.CreateQueue", fmt.Sprintf(jobs, policy))
	// This is only how the provider wants an id spelt. Its requests go to the emulator.
	const queueID = "https://sqs." + enginetest.AWSRegion + ".amazonaws.com/123456789012/jobs"
	registered := moto.Query(t, "ec2", "RegisterImage", url.Values{"Name": {"web"}})
	image := regexp.MustCompile(`ami-\w+`).FindString(registered)
	source := func(n int, ignored string) string {
		return fmt.Sprintf(rewrittenByThePlan, dead, n, queueID, image, ignored)
	}
	e := newEstate(t, []string{"aws"}, source(3, `["user_data"]`))
	doc := e.plan(engine.PlanRequest{})
	if warnings := slices.Concat(doc.Warnings, e.apply(doc).Warnings); len(warnings) > 0 {
		t.Errorf("the first plan and apply warn %q", warnings)
	}
	for _, text := range []string{source(3, `["user_data"]`), source(4, `["user_data"]`), source(5, `"*"`)} {
		e.source(text)
		if got := e.plan(engine.PlanRequest{Full: true, Refresh: "all"}); got.Summary.Add+got.Summary.Change > 0 {
			t.Errorf("the plan has %+v for\n%s", got.Changes, text)
		}
	}
}
