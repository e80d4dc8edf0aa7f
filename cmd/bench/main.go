package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// settings are the command's flags.
type settings struct {
	tools, work, binary, postgres string
	resources, edits              int
	peer, encryption, trouble     bool
	warm, cue, hcl                bool
}

func main() {
	var s settings
	flag.StringVar(&s.tools, "tools", os.Getenv("PLANGATE_TEST_TOOLS"), "the `directory` with bin/tofu and plugins")
	flag.IntVar(&s.resources, "resources", 10_000, "the size of an estate")
	flag.IntVar(&s.edits, "edits", 15, "how many edits to plan and apply on the warm server; the median is shown")
	flag.BoolVar(&s.peer, "peer", true, "also run OpenTofu")
	flag.BoolVar(&s.cue, "cue", true, "run plangate on the estate in CUE")
	flag.BoolVar(&s.hcl, "hcl", true, "run plangate on OpenTofu's very files, and import its state")
	flag.BoolVar(&s.warm, "warm", false, "leave out the cold plan and drift")
	flag.BoolVar(&s.encryption, "encryption", false, "also compare the warm plan on an encrypted state")
	flag.BoolVar(&s.trouble, "trouble", runtime.GOOS == "linux",
		"also time a daemon's warm plans beside runaway proposals and a frozen provider")
	flag.StringVar(&s.postgres, "postgres", "", "keep plangate's state in the database at this `URL`")
	names := flag.String("shapes", "pairs", "comma-separated shapes, or all: "+strings.Join(shapeNames(), ", "))
	flag.Parse()
	if err := benchmark(s, *names); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func benchmark(s settings, names string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	chosen := strings.Split(names, ",")
	if names == "all" {
		chosen = shapeNames()
	}
	fewest := 2 * pairsPerFile
	if slices.Contains(chosen, "chain") {
		fewest = 2 * chainDepth
	}
	if s.resources < fewest || s.edits < 1 || s.edits >= chainDepth {
		return fmt.Errorf("give at least %d resources, and between 1 and %d edits", fewest, chainDepth-1)
	}
	s.work, err = os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(s.work)
	s.binary = filepath.Join(s.work, "plangate")
	build := exec.CommandContext(ctx, "go", "build", "-o", s.binary, "github.com/plangate/plangate/cmd/plangate")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building plangate: %w\n%s", err, out)
	}
	for _, name := range chosen {
		at := slices.Index(shapeNames(), name)
		if at < 0 {
			return fmt.Errorf("there is no shape %q", name)
		}
		fmt.Printf("\n%s: %s. %d resources, %d cores, %s/%s\n\n",
			name, shapes[at].about, s.resources, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
		if err := measure(ctx, s, shapes[at]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
