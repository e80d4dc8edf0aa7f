package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"filippo.io/age"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// stateCopy is a copy of the trial's state, with a server of its own.
type stateCopy struct {
	*root
	client *mcp.ClientSession
	plans  []time.Duration
}

// measureEncryption has two servers plan the same edits, one on a state in the clear and one on an encrypted one.
// They take turns, so that the machine's moods fall on both alike.
func (t *trial) measureEncryption(ctx context.Context) error {
	r := t.cueRootFor(encryption)
	if r == nil {
		return nil
	}
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return err
	}
	keyFile := filepath.Join(t.work, "age.key")
	if err := os.WriteFile(keyFile, []byte(identity.String()), 0o600); err != nil {
		return err
	}
	backup := filepath.Join(t.work, "estate.backup")
	if _, err := timed(t.plangate(ctx, r, "state", "backup", backup, "--force")); err != nil {
		return err
	}

	plain := t.newCopy(r, "plain")
	encrypted := t.newCopy(r.with("PLANGATE_IDENTITY="+keyFile), "encrypted")
	copies := []*stateCopy{plain, encrypted}
	for _, c := range copies {
		if _, err := timed(t.plangate(ctx, c.root, "state", "restore", backup)); err != nil {
			return err
		}
	}
	recipient := identity.Recipient().String()
	encrypting, err := timed(t.plangate(ctx, encrypted.root, "state", "encrypt", "--recipient", recipient))
	if err != nil {
		return err
	}
	for _, c := range copies {
		c.client, _, err = t.startServer(ctx, c.root, "--policy", "../policy.cue")
		if err != nil {
			return err
		}
		defer c.client.Close()
	}

	const roundsPerEdit = 4
	for round := range roundsPerEdit * t.edits {
		if err := t.planOnBoth(ctx, copies, round%t.edits); err != nil {
			return err
		}
		slices.Reverse(copies)
	}
	without := median(plain.plans)
	with := median(encrypted.plans)
	printSamples("state encrypt", encrypting, sample{})
	printSamples("Warm plan, a copy in the clear", sample{time: without}, sample{})
	cost := 100 * (float64(with)/float64(without) - 1)
	printSamples(fmt.Sprintf("Warm plan, an encrypted copy: %+.1f%%", cost), sample{time: with}, sample{})
	return nil
}

func (t *trial) newCopy(r *root, name string) *stateCopy {
	location := cmp.Or(t.stateURL(name), filepath.Join(t.dir, name))
	return &stateCopy{root: r.with("PLANGATE_STATE=" + location)}
}

// planOnBoth brings each server up to date with the source, times its plan of one edit, and takes the edit back.
// Nothing is applied, since the copies record the same objects.
func (t *trial) planOnBoth(ctx context.Context, copies []*stateCopy, k int) error {
	for _, c := range copies {
		if _, _, err := call(ctx, c.client, "plan", map[string]any{}); err != nil {
			return err
		}
	}
	i, err := t.edit(k)
	if err != nil {
		return err
	}
	for _, c := range copies {
		p, took, err := call(ctx, c.client, "plan", map[string]any{})
		if err != nil {
			return err
		}
		if p.PlanID == "" || len(p.Changes) < 2 {
			return fmt.Errorf("the plan of an edit has %d changes, and ended as %s", len(p.Changes), p.Status)
		}
		c.plans = append(c.plans, took)
	}
	t.estate[i] += editStep
	return t.write(i)
}
