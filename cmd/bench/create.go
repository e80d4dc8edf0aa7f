package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// create gives each tool the whole estate. A tool that fails at that leaves the trial, and the others go on.
func (t *trial) create(ctx context.Context) (failures error) {
	if t.peer != nil && !t.seeded {
		if err := t.applyAll(ctx, t.peer); err != nil {
			failures = err
			t.peer = nil
		}
	}
	t.roots = slices.DeleteFunc(t.roots, func(r *root) bool {
		err := t.applyAll(ctx, r)
		failures = errors.Join(failures, err)
		return err != nil
	})
	if !t.seeded {
		return failures
	}
	if failures == nil {
		failures = t.seed(ctx)
	}
	if failures != nil {
		t.peer = nil
	}
	return failures
}

func (t *trial) applyAll(ctx context.Context, r *root) error {
	if err := t.runCommand(ctx, firstApply, r); err != nil {
		return err
	}
	if r == t.peer {
		return t.checkPeer(ctx)
	}
	return t.checkRecords(ctx, r)
}

// canSeed reports whether OpenTofu can be spared its first apply: it has nothing to apply that is measured,
// and plangate's last root has the addresses that OpenTofu's files have.
func (t *trial) canSeed() bool {
	if t.wants(firstApply, openTofu) || t.wants(applyEdit, openTofu) || len(t.roots) == 0 {
		return false
	}
	return t.seedRoot().tool == inHCL || t.shape.sameNames
}

func (t *trial) seedRoot() *root { return t.roots[len(t.roots)-1] }

// seed gives OpenTofu the state of one of plangate's roots, and a copy of its files.
func (t *trial) seed(ctx context.Context) error {
	from := t.seedRoot()
	state := filepath.Join(t.peer.dir, "terraform.tfstate")
	if _, err := timed(t.plangate(ctx, from, "state", "export", state)); err != nil {
		return err
	}
	if t.shape.onAWS {
		return nil // The two share an emulator.
	}
	return os.CopyFS(filepath.Join(t.peer.dir, "out"), os.DirFS(filepath.Join(from.dir, "out")))
}

func (t *trial) checkRecords(ctx context.Context, r *root) error {
	output, err := t.plangate(ctx, r, "state", "list", "--json").Output()
	if err != nil {
		return fmt.Errorf("listing plangate's records: %w", err)
	}
	var state struct {
		Records []struct{} `json:"records"`
	}
	if err := json.Unmarshal(output, &state); err != nil {
		return err
	}
	return t.checkCount("plangate", len(state.Records))
}

func (t *trial) checkPeer(ctx context.Context) error {
	output, err := t.tofuCommand(ctx, "state", "list").Output()
	if err != nil {
		return fmt.Errorf("listing OpenTofu's resources: %w", err)
	}
	return t.checkCount("OpenTofu", len(strings.Fields(string(output))))
}

func (t *trial) checkCount(who string, got int) error {
	if want := len(t.estate) * t.shape.entrySize(); got != want {
		return fmt.Errorf("%s has %d resources, not %d", who, got, want)
	}
	return nil
}
