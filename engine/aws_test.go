//go:build aws && unix

package engine_test

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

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

// Only init starts the AWS provider, and only to ask for its schema. Nothing here may plan: that would configure it.

func TestAWSInitAndValidate(t *testing.T) {
	c := newCheckout(t, awsRoot).withRealProviders()
	c.measure(1, "1659 resource types", "init")
	c.measure(3, "Up to date", "init")
	c.measure(3, "Success! 9 resources, 1 data source", "validate")
	c.measure(3, "instance_type", "schema", "aws_instance")

	c.write("main.cue", strings.Replace(awsRoot, "volume_size", "volume_sise", 1))
	v, err := c.open().Validate(t.Context(), operator, engine.Inputs{})
	if err != nil || v.Valid || !strings.Contains(v.Diagnostics[0].Message, "volume_size") {
		t.Errorf("a misspelt attribute gave %+v, %v", v, err)
	}
}

func TestAWSSkeletonsValidateOnceFilledIn(t *testing.T) {
	c := newCheckout(t, "").withRealProviders()
	c.write("aws.cue", awsRoot)
	c.init(engine.InitRequest{})
	c.wantSkeletonsToValidate(true)
}

// measure runs a command and logs the run with the median CPU time. Its memory is that of the largest process.
func (e *estate) measure(runs int, want string, args ...string) {
	type sample struct {
		wall, cpu time.Duration
		peak      int64
	}
	program, samples := enginetest.Binary(e.t), []sample{}
	for range runs {
		cmd := exec.CommandContext(e.t.Context(), program, args...)
		cmd.Dir, cmd.Env = e.dir, []string{"PLANGATE_HOME=" + e.options.Home, "PLANGATE_PLUGIN_DIR=" + e.options.PluginDir}
		start := time.Now()
		output, err := cmd.CombinedOutput()
		if err != nil || !strings.Contains(string(output), want) {
			e.t.Fatalf("plangate %s: %v\n%s", args[0], err, output)
		}
		state := cmd.ProcessState
		peak := state.SysUsage().(*syscall.Rusage).Maxrss
		if runtime.GOOS != "darwin" {
			peak <<= 10
		}
		samples = append(samples, sample{time.Since(start), state.UserTime() + state.SystemTime(), peak})
	}
	slices.SortFunc(samples, func(a, b sample) int { return int(a.cpu - b.cpu) })
	median := samples[runs/2]
	e.t.Logf("%-22s %5.1f s, %5.1f s of CPU, %4d MiB", strings.Join(args, " "), median.wall.Seconds(), median.cpu.Seconds(), median.peak>>20)
}
