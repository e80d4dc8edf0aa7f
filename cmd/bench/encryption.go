package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"filippo.io/age"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// stateCopy is a copy of the trial's state, with a server of its own.
type stateCopy struct {
	env    []string
	client *mcp.ClientSession
	plans  []time.Duration
}

// measureEncryption has two servers plan the same edits, one on a state in the clear and one on an encrypted one.
// They take turns, so that the machine's moods fall on both alike.
func (t *trial) measureEncryption(ctx context.Context) error {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return err
	}
	keyFile := filepath.Join(t.work, "age.key")
	if err := os.WriteFile(keyFile, []byte(identity.String()), 0o600); err != nil {
		return err
	}
	backup := filepath.Join(t.work, "estate.backup")
	if _, err := timed(t.plangate(ctx, "state", "backup", backup, "--force")); err != nil {
		return err
	}

	plain := t.newCopy("plain")
	encrypted := t.newCopy("encrypted", "PLANGATE_IDENTITY="+keyFile)
	copies := []*stateCopy{plain, encrypted}
	for _, c := range copies {
		if _, err := timed(t.onCopy(ctx, c, "state", "restore", backup)); err != nil {
			return err
		}
	}
	encrypting, err := timed(t.onCopy(ctx, encrypted, "state", "encrypt", "--recipient", identity.Recipient().String()))
	if err != nil {
		return err
	}
	for _, c := range copies {
		transport := &mcp.CommandTransport{Command: t.onCopy(ctx, c, "mcp", "--policy", "../policy.cue")}
		c.client, err = mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, transport, nil)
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
	t.print("state encrypt", encrypting, sample{})
	t.print("Warm plan, a copy in the clear", sample{time: without}, sample{})
	cost := 100 * (float64(with)/float64(without) - 1)
	t.print(fmt.Sprintf("Warm plan, an encrypted copy: %+.1f%%", cost), sample{time: with}, sample{})
	return nil
}

func (t *trial) newCopy(name string, env ...string) *stateCopy {
	location := filepath.Join(t.work, t.shape.name, name)
	if t.postgres != "" {
		location = t.estateURL(name)
	}
	return &stateCopy{env: slices.Concat(t.env, env, []string{"PLANGATE_STATE=" + location})}
}

func (t *trial) onCopy(ctx context.Context, c *stateCopy, args ...string) *exec.Cmd {
	cmd := t.plangate(ctx, args...)
	cmd.Env = c.env
	return cmd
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
	return t.shape.write(t.estate, i, t.cueDir, t.hclDir)
}
