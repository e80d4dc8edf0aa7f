package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// settings are the command's flags.
type settings struct {
	tools, work, binary, postgres string
	rows, shapes                  string
	resources, edits              int
	withPeer, encryption, trouble bool
	warm, cue, hcl                bool
	timeout                       time.Duration
}

func main() {
	var s settings
	flag.StringVar(&s.rows, "rows", "",
		"comma-separated rows of the table of targets, or all: "+strings.Join(rowNames(), ", "))
	flag.StringVar(&s.shapes, "shapes", "",
		"comma-separated shapes to measure in full, or all; pairs if there are no -rows: "+
			strings.Join(shapeNames(), ", "))
	flag.StringVar(&s.tools, "tools", os.Getenv("PLANGATE_TEST_TOOLS"), "the `directory` with bin/tofu and plugins")
	flag.IntVar(&s.resources, "resources", fullSize, "the size of an estate; the other sizes of -rows follow it")
	flag.IntVar(&s.edits, "edits", 15, "how many edits to plan and apply on the warm server; the median is shown")
	flag.BoolVar(&s.withPeer, "peer", true, "also run OpenTofu")
	flag.BoolVar(&s.cue, "cue", true, "run plangate on the estate in CUE")
	flag.BoolVar(&s.hcl, "hcl", true, "run plangate on OpenTofu's very files, and import its state")
	flag.BoolVar(&s.warm, "warm", false, "leave out the cold plan and drift")
	flag.BoolVar(&s.encryption, "encryption", false, "also compare the warm plan on an encrypted state")
	flag.BoolVar(&s.trouble, "trouble", runtime.GOOS == "linux",
		"also time a daemon's warm plans beside runaway proposals and a frozen provider")
	flag.StringVar(&s.postgres, "postgres", "", "keep plangate's state in the database at this `URL`")
	flag.StringVar(&s.binary, "binary", "", "measure this `program`, and not a build of the source")
	flag.StringVar(&s.work, "keep", "", "make the estates in this new `directory`, and leave them there")
	flag.DurationVar(&s.timeout, "timeout", 0, "give up on what is not measured after this `time`, and print the rest")
	flag.Parse()
	if err := benchmark(s); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func benchmark(s settings) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if s.timeout > 0 {
		ctx, stop = context.WithTimeout(ctx, s.timeout)
		defer stop()
	}
	planned, err := newAgenda(s)
	if err != nil {
		return err
	}
	if s.work == "" {
		s.work, err = os.MkdirTemp("", "bench")
		defer os.RemoveAll(s.work)
	} else {
		s.work, err = makeDir(s.work)
	}
	if err != nil {
		return err
	}
	s.binary, err = program(ctx, s)
	if err != nil {
		return err
	}

	started := time.Now()
	fmt.Printf("%d cores, %s/%s\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	found := results{}
	var failures error
	for _, subject := range planned.subjects {
		if err := runTrial(ctx, s, subject, planned, found); err != nil {
			fmt.Println("\nThis trial failed in part or in whole. The cause follows the last table.")
			failures = errors.Join(failures, fmt.Errorf("%s: %w", subject, err))
		}
	}
	printTargets(planned.targets, found)
	fmt.Printf("\nThe run took %s.\n", time.Since(started).Round(time.Second))
	return failures
}

// makeDir makes a new directory, and returns its absolute path.
func makeDir(name string) (string, error) {
	if err := os.Mkdir(name, 0o700); err != nil {
		return "", err
	}
	return filepath.Abs(name)
}

// program returns the absolute path of the plangate to measure, which it builds unless one was given.
func program(ctx context.Context, s settings) (string, error) {
	if s.binary != "" {
		return filepath.Abs(s.binary)
	}
	binary := filepath.Join(s.work, "plangate")
	build := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/plangate/plangate/cmd/plangate")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building plangate: %w\n%s", err, out)
	}
	return binary, nil
}
