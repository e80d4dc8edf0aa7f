package main

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// root is one of the directories that plangate is measured in.
type root struct {
	// suffix ends the name of its rows.
	suffix string
	dir    string
	// estate tells its state from the others' in a database.
	estate string
}

// roots lists the CUE root, and a copy of OpenTofu's very files. Each has objects of its own.
func (t *trial) roots() []root {
	var roots []root
	if t.cue {
		roots = append(roots, root{dir: t.cueDir})
	}
	if t.hcl {
		roots = append(roots, root{suffix: ", on OpenTofu's files", dir: t.copyDir, estate: "hcl"})
	}
	return roots
}

func (t *trial) plangateIn(ctx context.Context, r root, args ...string) *exec.Cmd {
	cmd := t.plangate(ctx, args...)
	cmd.Dir = r.dir
	if t.postgres != "" {
		cmd.Env = append(slices.Clone(t.env), "PLANGATE_STATE="+t.estateURL(r.estate))
	}
	return cmd
}

// measureImport takes over the estate that OpenTofu has made, in its own directory. Each row is set against
// a plan of OpenTofu's: the import against one that reads nothing, and the first plan against one that reads all.
func (t *trial) measureImport(ctx context.Context, coldPlan, drift sample) error {
	r := root{dir: t.hclDir, estate: "imported"}
	if _, err := timed(t.plangateIn(ctx, r, "init")); err != nil {
		return err
	}
	rows := []struct {
		work, command string
		theirs        sample
	}{
		{"Import of OpenTofu's state, against its cold plan", "state import terraform.tfstate", coldPlan},
		{"First plan after the import, against its drift", "plan -detailed-exitcode", drift},
	}
	for _, row := range rows {
		ours, err := timed(t.plangateIn(ctx, r, strings.Fields(row.command)...))
		if err != nil {
			return fmt.Errorf("importing: %w", err)
		}
		t.print(row.work, ours, row.theirs)
	}
	return t.checkRecords(ctx, r)
}
