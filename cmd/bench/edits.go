package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// editedPair returns the pair that edit k changes.
func (t *trial) editedPair(k int) int {
	if t.shape.edited != nil {
		return t.shape.edited(t.estate, k)
	}
	// Steps of a large prime scatter the edits. Pair 0 is left out, because some shapes read it everywhere.
	return 1 + (k*7919+len(t.estate)/2)%(len(t.estate)-1)
}

// edit changes one max, in every root, and returns the pair.
func (t *trial) edit(k int) (int, error) {
	i := t.editedPair(k)
	t.estate[i] -= editStep
	return i, t.write(i)
}

// measureEdits has every tool plan one edit, which also warms a server in each root. Then it times more edits
// on those servers. OpenTofu keeps nothing between runs, so it plans only the first.
func (t *trial) measureEdits(ctx context.Context) error {
	i, err := t.edit(0)
	if err != nil {
		return err
	}
	theirs, failures := t.peerEdit(ctx, i)
	var servers []*warmServer
	for _, r := range t.roots {
		failures = errors.Join(failures, t.measureCommandPlan(ctx, r, theirs))
		if !t.wants(warmPlan, r.tool) {
			continue
		}
		client, pid, err := t.startServer(ctx, r, "--policy", "../policy.cue")
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		defer client.Close()
		s := &warmServer{root: r, client: client, peak: watchMemory(pid)}
		s.failure = t.planEdit(ctx, s, theirs)
		servers = append(servers, s)
	}
	for k := 1; k <= t.edits; k++ {
		if _, err := t.edit(k); err != nil {
			return errors.Join(failures, err)
		}
		for _, s := range servers {
			if s.failure == nil {
				s.failure = t.planEdit(ctx, s, nil)
			}
		}
	}
	for _, s := range servers {
		failures = errors.Join(failures, t.recordEdits(s))
	}
	return failures
}

// warmServer is plangate mcp in one root, and the times that its edits took.
type warmServer struct {
	*root
	client         *mcp.ClientSession
	peak           func() int64
	plans, applies []time.Duration
	// failure ends its part in the trial.
	failure error
}

func (t *trial) planEdit(ctx context.Context, s *warmServer, theirs []string) error {
	changes, planning, applying, err := planAndApply(ctx, s.client)
	if err != nil {
		return err
	}
	s.plans = append(s.plans, planning)
	s.applies = append(s.applies, applying)
	return t.checkChanges(s.root, changes, theirs)
}

// recordEdits leaves out the first edit, for which the server was cold.
func (t *trial) recordEdits(s *warmServer) error {
	most := s.peak()
	if s.failure != nil {
		return s.failure
	}
	warm := sample{time: median(s.plans[1:]), memory: most}
	t.record(warmPlan, s.tool, warm, warmPlan)
	if t.wants(targetedPlan, openTofu) {
		t.record(targetedPlan, s.tool, warm, targetedPlan)
	}
	t.record(applyEdit, s.tool, sample{time: median(s.applies[1:]), memory: most}, applyEdit)
	return nil
}

// measureCommandPlan plans the pending edit with no server.
func (t *trial) measureCommandPlan(ctx context.Context, r *root, theirs []string) error {
	if !t.wants(commandPlan, r.tool) {
		return nil
	}
	found, err := timedRuns(shortRuns, func() *exec.Cmd { return t.plangate(ctx, r, "plan", "--json") })
	if err != nil {
		return err
	}
	var plan page
	if err := json.Unmarshal([]byte(found.output), &plan); err != nil {
		return err
	}
	if err := t.checkChanges(r, slices.Sorted(slices.Values(plan.changes())), theirs); err != nil {
		return err
	}
	t.record(commandPlan, r.tool, found, warmPlan)
	return nil
}

// checkChanges holds the sorted changes of an edit to OpenTofu's, which are nil if it did not plan that edit.
func (t *trial) checkChanges(r *root, ours, theirs []string) error {
	if theirs != nil && !slices.Equal(ours, theirs) {
		return fmt.Errorf("the plans differ:\nplangate, %s: %v\nOpenTofu: %v", r.tool, ours, theirs)
	}
	if len(ours) < t.shape.fewestChanges() {
		return fmt.Errorf("the plan of an edit in %s has only the changes %v", r.tool, ours)
	}
	return nil
}
