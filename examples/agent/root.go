package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// root is an initialised scratch copy of examples/quickstart.
type root struct{ dir, home, binary string }

func newRoot(ctx context.Context, scratch, binary string) (*root, error) {
	list := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/plangate/plangate")
	module, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("run this inside a clone of plangate: %w", err)
	}
	clone := strings.TrimSpace(string(module))
	r := &root{dir: filepath.Join(scratch, "quickstart"), home: filepath.Join(scratch, "home"), binary: binary}
	if binary == "" {
		r.binary, err = build(ctx, clone, scratch)
		if err != nil {
			return nil, err
		}
	}
	// Only the specification is copied, in case somebody has applied the example in place.
	specification, err := os.ReadFile(filepath.Join(clone, "examples", "quickstart", "main.cue"))
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(r.dir, 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(r.dir, "main.cue"), specification, 0o600); err != nil {
		return nil, err
	}
	if output, err := r.command(ctx, "init").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("plangate init: %w\n%s", err, output)
	}
	fmt.Println("Starting plangate mcp on a scratch copy of examples/quickstart.")
	return r, nil
}

func build(ctx context.Context, clone, into string) (string, error) {
	fmt.Println("Building plangate. The first time takes a minute or two.")
	binary := filepath.Join(into, "plangate")
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", binary, "./cmd/plangate")
	cmd.Dir = clone
	cmd.Stderr = os.Stderr
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	return binary, cmd.Run()
}

// command runs plangate in the root, without the variables that could point it at a real state.
func (r *root) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, r.binary, append([]string{"-C", r.dir}, args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "PLANGATE_") || strings.HasPrefix(variable, "PRAVO_")
	})
	cmd.Env = append(cmd.Env, "PLANGATE_HOME="+r.home)
	return cmd
}
