package main

import (
	"context"
	"errors"
	"os/exec"
	"strings"
)

// commands holds the work that is one command for each tool. With -detailed-exitcode, and in drift,
// both tools exit with 2 where they find changes, which fails the measurement.
var commands = map[work]struct {
	ours, theirs string
	// runs is how often plangate's command is run, for a median. OpenTofu's is run once.
	runs int
}{
	firstPlan:  {"plan", "plan", shortRuns},
	firstApply: {"apply -auto-approve", "apply -auto-approve", 1},
	coldPlan:   {"plan -detailed-exitcode", "plan -refresh=false -detailed-exitcode", shortRuns},
	drift:      {"drift", "plan -refresh-only -detailed-exitcode", 1},
}

// shortRuns is for a command of a few seconds, in which one hiccup of the machine would show.
const shortRuns = 3

// measureCommand runs one of the commands in each root that wants it.
func (t *trial) measureCommand(ctx context.Context, w work) error {
	var err error
	for _, r := range t.allRoots() {
		if t.wants(w, r.tool) {
			err = errors.Join(err, t.runCommand(ctx, w, r))
		}
	}
	return err
}

func (t *trial) runCommand(ctx context.Context, w work, r *root) (err error) {
	command := commands[w]
	var found sample
	if r == t.peer {
		found, err = t.tofu(ctx, strings.Fields(command.theirs)...)
	} else {
		found, err = timedRuns(command.runs, func() *exec.Cmd {
			return t.plangate(ctx, r, strings.Fields(command.ours)...)
		})
	}
	if err == nil {
		t.record(w, r.tool, found, w)
	}
	return err
}
