package systemtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/anishathalye/porcupine"
)

// holders is the model of one node.
type holders struct{ reserved, locked string }

// after returns the model after a step, and whether the step's outcome is the right one.
func (h holders) after(s step) (holders, bool) {
	blocked := h.reserved != "" && h.reserved != s.Actor
	outcome := "ok"
	switch {
	case s.Act == "release" && h.reserved != s.Actor:
		outcome = "nothing"
	case s.Act == "release":
		h.reserved = ""
	case s.Act == "unlock":
		if h.reserved == s.Actor {
			h.reserved = ""
		}
		return holders{reserved: h.reserved}, h.locked == s.Actor
	case s.Act == "lock" && h.locked != "":
		outcome = "locked"
	case blocked:
		outcome = "reserved"
	case s.Act == "reserve":
		h.reserved = s.Actor
	case s.Act == "lock" && s.Outcome == "stale_plan":
		return h, true // Whether it was stale is for wantStalenessExact.
	case s.Act == "lock":
		h.locked = s.Actor
	}
	return h, outcome == s.Outcome
}

var nodeModel = porcupine.Model{
	Init: func() any { return holders{} },
	Step: func(state, input, _ any) (bool, any) {
		next, ok := state.(holders).after(input.(step))
		return ok, next
	},
}

func linearizable(steps []step) bool {
	operations := make([]porcupine.Operation, len(steps))
	for i, s := range steps {
		operations[i] = porcupine.Operation{Input: s, Call: s.Call, Return: s.Return}
	}
	return porcupine.CheckOperations(nodeModel, operations)
}

func TestTheModelRefusesTwoHoldersAtOnce(t *testing.T) {
	for _, acts := range [][2]string{{"lock", "lock"}, {"reserve", "reserve"}, {"reserve", "plan"}, {"reserve", "lock"}} {
		if linearizable([]step{
			{Actor: "ana", Act: acts[0], Outcome: "ok", Call: 1, Return: 2},
			{Actor: "bob", Act: acts[1], Outcome: "ok", Call: 3, Return: 4},
		}) {
			t.Errorf("the model lets bob %s after ana's %s", acts[1], acts[0])
		}
	}
}

func TestThirtyTwoActorsInEightProcesses(t *testing.T) {
	onEachBackend(t, func(t *testing.T, state string) {
		s := newSite(t, state)
		things := func(group string, count int) (list string) {
			for i := range count {
				list += fmt.Sprintf(`#Thing & {name: "%s%d", delay_ms: 5},`, group, i)
			}
			return group + ": [" + list + "]\n"
		}
		s.write(things("shared", sharedNodes) + things("own", crowdProcesses*actorsPerProcess))
		s.converge(operator)

		byNode, outcomes := map[string][]step{}, map[string]int{}
		for _, step := range gatherCrowd(s) {
			byNode[step.Node] = append(byNode[step.Node], step)
			outcomes[step.Act+" "+step.Outcome]++
			if strings.HasPrefix(step.Node, "own") && step.Message != "" {
				t.Errorf("an actor was refused on a node of its own: %+v", step)
			}
		}
		if t.Log(outcomes); outcomes["lock ok"] == 0 || outcomes["reserve ok"] == 0 || outcomes["lock locked"]+outcomes["lock stale_plan"] == 0 {
			t.Error("the actors never met, so the history proves nothing")
		}
		for _, node := range slices.Sorted(maps.Keys(byNode)) {
			if !linearizable(byNode[node]) {
				t.Errorf("no order of the steps on %s obeys the rules: %+v", node, byNode[node])
			}
			wantStalenessExact(t, byNode[node])
		}
		s.wantNoLocks()
		objects, err := s.world.Objects()
		check(t, err)
		want(t, "objects", len(objects), fmt.Sprint(len(s.records())))
		want(t, "operations", len(s.operations()), fmt.Sprint(len(objects)+2*outcomes["lock ok"]))
		s.run("drift").succeeds()
	})
}

func gatherCrowd(s *site) (history []step) {
	self, err := os.Executable()
	check(s.t, err)
	var members []*exec.Cmd
	var signals []io.Closer
	outputs := make([]bytes.Buffer, crowdProcesses)
	for i := range outputs {
		job, err := json.Marshal(crowdJob{s.options, i})
		check(s.t, err)
		member := exec.CommandContext(s.t.Context(), self)
		member.Env, member.Stdout, member.Stderr = append(os.Environ(), crowdVariable+"="+string(job)), &outputs[i], os.Stderr
		signal, err := member.StdinPipe()
		check(s.t, err)
		check(s.t, member.Start())
		members, signals = append(members, member), append(signals, signal)
	}
	for _, signal := range signals {
		check(s.t, signal.Close())
	}
	for i, member := range members {
		var steps []step
		check(s.t, member.Wait())
		check(s.t, json.Unmarshal(outputs[i].Bytes(), &steps))
		history = append(history, steps...)
	}
	return history
}

// wantStalenessExact checks that a plan was stale only if another apply on its node can have
// come between the plan and its admission, and was admitted only if none certainly did.
func wantStalenessExact(t *testing.T, steps []step) {
	t.Helper()
	for _, s := range steps {
		var possibly, certainly bool
		for i, other := range steps {
			if other.Act == "unlock" && other.Actor != s.Actor {
				lock := steps[i-1]
				possibly = possibly || lock.Call < s.Return && other.Return > s.PlanCall
				certainly = certainly || lock.Call > s.PlanReturn && lock.Return < s.Call
			}
		}
		if s.Act == "lock" && (s.Outcome == "stale_plan" && !possibly || s.Outcome == "ok" && certainly) {
			t.Errorf("this apply was judged wrongly: %+v", s)
		}
	}
}
