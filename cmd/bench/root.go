package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// root is a directory that one tool works in.
type root struct {
	tool tool
	dir  string
	env  []string
	// emulator holds the objects of an estate on AWS, and is nil for any other.
	emulator *emulator
}

// prepare writes and initialises a root for each tool that has work.
func (t *trial) prepare(ctx context.Context) error {
	t.dir = filepath.Join(t.work, fmt.Sprint(t.subject.shape, t.subject.resources))
	err := errors.Join(
		os.Mkdir(t.dir, 0o700),
		os.WriteFile(filepath.Join(t.dir, "policy.cue"), []byte(policy), 0o600),
		os.WriteFile(filepath.Join(t.dir, "tofurc"), nil, 0o600),
	)
	if err != nil {
		return err
	}
	for _, by := range []tool{inCUE, inHCL, openTofu} {
		if !t.agenda.needs(t.subject, by) {
			continue
		}
		if err := t.addRoot(ctx, by); err != nil {
			return err
		}
	}
	for i := 0; i < len(t.estate) && (i == 0 || !t.shape.whole); i += pairsPerFile {
		if err := t.write(i); err != nil {
			return err
		}
	}
	for _, r := range t.roots {
		if _, err := timed(t.plangate(ctx, r, "init")); err != nil {
			return err
		}
	}
	if t.peer != nil {
		_, err = t.tofu(ctx, "init", "-plugin-dir="+t.plugins())
	}
	return err
}

func (t *trial) plugins() string { return filepath.Join(t.tools, "plugins") }

func (t *trial) addRoot(ctx context.Context, by tool) error {
	name := strings.ToLower(string(by))
	r := &root{tool: by, dir: filepath.Join(t.dir, name)}
	r.env = append(os.Environ(), "TF_LOG_SDK=off", "CHECKPOINT_DISABLE=1",
		"TF_CLI_CONFIG_FILE="+filepath.Join(t.dir, "tofurc"),
		"PLANGATE_PLUGIN_DIR="+t.plugins(),
		"PLANGATE_HOME="+filepath.Join(t.work, "home"),
		"PLANGATE_STATE="+t.stateURL(name))
	if by == openTofu {
		t.peer = r
		t.seeded = t.canSeed()
	} else {
		t.roots = append(t.roots, r)
	}
	if t.shape.onAWS {
		if err := t.giveEmulator(ctx, r); err != nil {
			return err
		}
	}
	if err := os.Mkdir(r.dir, 0o700); err != nil {
		return err
	}
	cue, hcl := t.shape.providers()
	return r.write("main", cue, hcl)
}

// write saves a file in the root's language.
func (r *root) write(name, cue, hcl string) error {
	if r.tool == inCUE {
		return os.WriteFile(filepath.Join(r.dir, name+".cue"), []byte(cue), 0o600)
	}
	return os.WriteFile(filepath.Join(r.dir, name+".tf"), []byte(hcl), 0o600)
}

// write saves the file that holds pair i, in every root.
func (t *trial) write(i int) error {
	name, cue, hcl := t.shape.file(t.estate, i)
	var err error
	for _, r := range t.allRoots() {
		err = errors.Join(err, r.write(name, cue, hcl))
	}
	return err
}

// allRoots lists OpenTofu's root, if there is one, and then plangate's.
func (t *trial) allRoots() []*root {
	if t.peer == nil {
		return t.roots
	}
	return append([]*root{t.peer}, t.roots...)
}

// cueRootFor returns the root in CUE if it has that work to do, and nil otherwise.
func (t *trial) cueRootFor(w work) *root {
	if !t.wants(w, inCUE) || len(t.roots) == 0 || t.roots[0].tool != inCUE {
		return nil
	}
	return t.roots[0]
}

// with returns the root with more variables.
func (r *root) with(variables ...string) *root {
	changed := *r
	changed.env = slices.Concat(r.env, variables)
	return &changed
}

// stateURL names an estate in the database that no other run or trial uses. It is empty without a database.
func (t *trial) stateURL(name string) string {
	if t.postgres == "" {
		return ""
	}
	separator := "?"
	if strings.Contains(t.postgres, "?") {
		separator = "&"
	}
	return t.postgres + separator + "estate=" + filepath.Base(t.work) + filepath.Base(t.dir) + name
}

func (t *trial) plangate(ctx context.Context, r *root, args ...string) *exec.Cmd {
	limits := []string{"--eval-memory=8GiB", "--eval-timeout=10m"}
	return r.command(ctx, t.binary, slices.Concat(args, limits))
}

func (t *trial) tofu(ctx context.Context, args ...string) (sample, error) {
	return timed(t.tofuCommand(ctx, slices.Insert(args, 1, "-no-color", "-input=false")...))
}

func (t *trial) tofuCommand(ctx context.Context, args ...string) *exec.Cmd {
	return t.peer.command(ctx, filepath.Join(t.tools, "bin", "tofu"), args)
}

func (r *root) command(ctx context.Context, program string, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = r.dir
	cmd.Env = r.env
	return cmd
}
