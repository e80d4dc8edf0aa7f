package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var changePattern = regexp.MustCompile(`(?m)^  # (\S+) (?:must|will) be (\w+)`)

// peerEdit has OpenTofu plan the edit of pair i in full and with a target, and apply it, as far as those are wanted.
// It returns the sorted changes, or nil if there was no plan.
func (t *trial) peerEdit(ctx context.Context, i int) (changes []string, err error) {
	if t.peer == nil || !t.wants(warmPlan, openTofu) {
		return nil, nil
	}
	plan, err := t.tofu(ctx, "plan", "-out=edit.plan")
	if err != nil {
		return nil, err
	}
	for _, match := range changePattern.FindAllStringSubmatch(plan.output, -1) {
		changes = append(changes, strings.TrimSuffix(match[2], "d")+" "+pairName(match[1]))
	}
	if len(changes) == 0 {
		return nil, errors.New("OpenTofu's plan of an edit has no changes")
	}
	slices.Sort(changes)
	t.record(warmPlan, openTofu, plan, "")

	target := fmt.Sprintf(cmp.Or(t.shape.target, "local_file.f%d"), i)
	return changes, errors.Join(
		t.measurePeer(ctx, targetedPlan, "plan", "-target="+target),
		t.measurePeer(ctx, applyEdit, "apply", "edit.plan"),
	)
}

func (t *trial) measurePeer(ctx context.Context, w work, args ...string) error {
	if !t.wants(w, openTofu) {
		return nil
	}
	found, err := t.tofu(ctx, args...)
	if err == nil {
		t.record(w, openTofu, found, "")
	}
	return err
}
