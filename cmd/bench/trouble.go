package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const runaways = 3

// runawayFile takes hours to evaluate.
const runawayFile = `package estate

import "list"

let r = list.Range(0, 3000, 1)
runaway: $random.#Resource.random_integer & {
	min: 0
	max: len([for a in r for b in r for c in r if a+b+c < 0 {a}])
}
`

// bystanderFile declares a resource of a provider that the edits do not need.
const bystanderFile = `package estate

import "pravo.dev/providers/hashicorp/tls"

$tls: tls.#Provider
bystander: $tls.#Resource.tls_private_key & {algorithm: "ED25519"}
`

// warmTimes are the medians for one edit, planned as a proposal and then from the disk.
type warmTimes struct{ proposal, plan time.Duration }

// measureTrouble times one actor's warm plans on a daemon: alone, and then beside other actors' trouble.
func (t *trial) measureTrouble(ctx context.Context) error {
	r := t.cueRootFor(trouble)
	if r == nil {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := t.addBystander(ctx, r); err != nil {
		return err
	}
	d, err := t.startDaemon(ctx, r)
	if err != nil {
		return err
	}
	defer d.stop()
	client, err := t.connect(ctx, d, "careful")
	if err != nil {
		return err
	}
	alone, err := t.timeWarmPlans(ctx, client)
	if err != nil {
		return err
	}
	stuck, err := t.causeTrouble(ctx, d)
	if err != nil {
		return err
	}
	beside, err := t.timeWarmPlans(ctx, client)
	if err != nil {
		return err
	}
	if stuck.Load() != runaways+1 {
		return errors.New("the trouble ended before the plans did")
	}

	troubled := fmt.Sprintf("Beside %d runaway proposals and a frozen provider", runaways)
	printHead("On a daemon", "Alone", troubled, "Ratio")
	compare := func(title string, alone, beside time.Duration) {
		printLine(title, duration(alone), duration(beside), times(quotient(beside, alone)))
	}
	compare("Warm plan after one edit", alone.plan, beside.plan)
	compare("The same edit as a proposal", alone.proposal, beside.proposal)
	return nil
}

func (t *trial) addBystander(ctx context.Context, r *root) error {
	if err := os.WriteFile(filepath.Join(r.dir, "bystander.cue"), []byte(bystanderFile), 0o600); err != nil {
		return err
	}
	if _, err := timed(t.plangate(ctx, r, "init")); err != nil {
		return err
	}
	_, err := timed(t.plangate(ctx, r, "apply", "-auto-approve"))
	return err
}

// causeTrouble freezes the bystander's provider under a plan, and starts the runaways, each as its own actor.
// It returns the number of those calls that are still unanswered.
func (t *trial) causeTrouble(ctx context.Context, d *daemon) (*atomic.Int64, error) {
	var stuck atomic.Int64
	leaveStuck := func(client *mcp.ClientSession, arguments map[string]any) {
		stuck.Add(1)
		go func() {
			_, _, _ = call(ctx, client, "plan", arguments)
			stuck.Add(-1)
		}()
	}
	unlucky, err := t.connect(ctx, d, "unlucky")
	if err != nil {
		return nil, err
	}
	replace := map[string]any{"only": []string{"bystander"}, "replace": []string{"bystander"}}
	if _, _, err := call(ctx, unlucky, "plan", replace); err != nil {
		return nil, err
	}
	if err := d.freeze("terraform-provider-tls"); err != nil {
		return nil, err
	}
	leaveStuck(unlucky, replace)

	for i := range runaways {
		careless, err := t.connect(ctx, d, fmt.Sprint("careless", i))
		if err != nil {
			return nil, err
		}
		leaveStuck(careless, map[string]any{"files": map[string]string{"runaway.cue": runawayFile}})
	}
	time.Sleep(time.Second) // Each runaway gets its worker meanwhile.
	return &stuck, nil
}

// freeze stops the daemon's processes of one provider, as a debugger or a hung disk would.
func (d *daemon) freeze(provider string) error {
	var found []string
	for _, child := range childrenOf(strconv.Itoa(d.Process.Pid)) {
		line, _ := os.ReadFile("/proc/" + child + "/cmdline") // A process that has gone is not the one.
		if strings.Contains(string(line), provider) {
			found = append(found, child)
		}
	}
	if len(found) == 0 {
		return fmt.Errorf("the daemon is not running %s", provider)
	}
	return exec.Command("sh", "-c", "kill -STOP "+strings.Join(found, " ")).Run()
}

// timeWarmPlans makes one edit to warm the daemon, and times the others.
func (t *trial) timeWarmPlans(ctx context.Context, client *mcp.ClientSession) (warmTimes, error) {
	var proposals, plans []time.Duration
	for k := range t.edits + 1 {
		proposing, err := t.timeProposal(ctx, client, k)
		if err != nil {
			return warmTimes{}, err
		}
		if _, err := t.edit(k); err != nil {
			return warmTimes{}, err
		}
		_, planning, _, err := planAndApply(ctx, client)
		if err != nil {
			return warmTimes{}, err
		}
		proposals = append(proposals, proposing)
		plans = append(plans, planning)
	}
	return warmTimes{proposal: median(proposals[1:]), plan: median(plans[1:])}, nil
}

// timeProposal plans edit k as a proposal, and leaves the root as it is.
func (t *trial) timeProposal(ctx context.Context, client *mcp.ClientSession, k int) (time.Duration, error) {
	i := t.editedPair(k)
	t.estate[i] -= editStep
	name, text, _ := t.shape.file(t.estate, i)
	t.estate[i] += editStep
	proposed, took, err := call(ctx, client, "plan", map[string]any{"files": map[string]string{name + ".cue": text}})
	if err == nil && len(proposed.Changes) == 0 {
		err = errors.New("the proposal changes nothing")
	}
	return took, err
}
