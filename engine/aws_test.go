package engine_test

import (
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
)

const awsRoot = `package estate

import "pravo.dev/providers/hashicorp/aws"

$aws: aws.#Provider & {region: "eu-west-1"}

network: $aws.#Resource.aws_vpc & {cidr_block: "10.0.0.0/16"}
image: $aws.#Data.aws_ami & {owners: ["self"], filter: [{name: "name", values: ["web-*"]}]}

for i, zone in ["a", "b", "c"] {
	subnet: (zone): $aws.#Resource.aws_subnet & {vpc_id: network.id, cidr_block: "10.0.\(i).0/24"}
	web: (zone): $aws.#Resource.aws_instance & {
		ami:           image.id
		instance_type: "t3.micro"
		subnet_id:     subnet[zone].id
		root_block_device: [{volume_size: 20}]
	}
}

logs: $aws.#Resource.aws_s3_bucket & {bucket: "logs"}
firewall: $aws.#Resource.aws_wafv2_web_acl & {
	scope: "REGIONAL"
	default_action: [{allow: [{}]}]
	visibility_config: [{cloudwatch_metrics_enabled: false, metric_name: "web", sampled_requests_enabled: false}]
}
`

// Nothing here may plan: that would configure the provider, and this test has no emulator.
func TestAWSSchemaValidatesARoot(t *testing.T) {
	c := newCheckout(t, awsRoot).withRealProviders()
	c.options.Home = enginetest.InstallAWS(t, c.dir)
	if got := c.init(engine.InitRequest{}).Providers[0]; got.Resources != 1659 {
		t.Errorf("installed %+v", got)
	}
	v, err := c.Validate(t.Context(), operator, engine.Inputs{})
	if err != nil || !v.Valid || v.Resources != 9 || v.DataSources != 1 {
		t.Errorf("the root gave %+v, %v", v, err)
	}

	c.source(strings.Replace(awsRoot, "volume_size", "volume_sise", 1))
	v, err = c.Validate(t.Context(), operator, engine.Inputs{})
	if err != nil || v.Valid || !strings.Contains(v.Diagnostics[0].Message, "volume_size") {
		t.Errorf("a misspelt attribute gave %+v, %v", v, err)
	}
}
