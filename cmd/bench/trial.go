package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// trial is one estate being measured.
type trial struct {
	settings
	subject subject
	shape   shape
	estate  estate
	agenda  *agenda
	results results

	dir string
	// roots lists plangate's, in CUE and then on a copy of OpenTofu's files. Each has objects of its own.
	roots []*root
	// peer is OpenTofu's root, or nil.
	peer *root
	// seeded is set if OpenTofu's state was exported by plangate. OpenTofu then applies nothing.
	seeded    bool
	emulators []*emulator
}

// runTrial measures the agenda's figures of one estate. Once its roots are written, a step that fails stops no other.
func runTrial(ctx context.Context, s settings, subject subject, planned *agenda, found results) error {
	t := &trial{settings: s, subject: subject, shape: shapeNamed(subject.shape), agenda: planned, results: found}
	t.estate = slices.Repeat(estate{firstMax}, subject.resources/t.shape.entrySize())
	fmt.Printf("\n%s: %s\n", subject, t.shape.about)
	if err := ctx.Err(); err != nil {
		return err
	}
	printHead("Work", "plangate", "OpenTofu", "Ratio", "Memory, plangate", "Memory, OpenTofu")

	started := time.Now()
	defer func() { fmt.Printf("\nThis trial took %s.\n", time.Since(started).Round(time.Second)) }()
	defer t.stopEmulators()
	if err := t.prepare(ctx); err != nil {
		return err
	}
	err := errors.Join(t.measureCommand(ctx, firstPlan), t.measureListing(ctx))
	if !t.needsObjects() {
		return err
	}
	err = errors.Join(err,
		t.create(ctx),
		t.measureCommand(ctx, coldPlan),
		t.measureCommand(ctx, drift),
		t.measureImport(ctx),
		t.measureEdits(ctx),
	)
	t.recordPeaks()
	return errors.Join(err, t.measureEncryption(ctx), t.measureTrouble(ctx))
}

func (t *trial) wants(w work, by tool) bool { return t.agenda.figures[figure{t.subject, w, by}] }

// needsObjects reports whether any work is on an estate that has been applied.
func (t *trial) needsObjects() bool {
	for f := range t.agenda.figures {
		if f.subject == t.subject && f.work != firstPlan && f.work != listFew && f.work != listMany {
			return true
		}
	}
	return false
}

// theirs returns one of OpenTofu's figures, which is zero if it has not been measured.
func (t *trial) theirs(w work) sample { return t.results[figure{t.subject, w, openTofu}] }

// record keeps a figure. One of plangate's is printed beside OpenTofu's figure for the work against.
func (t *trial) record(w work, by tool, found sample, against work) {
	found.output = ""
	t.results[figure{t.subject, w, by}] = found
	if by != openTofu {
		printSamples(string(w)+", "+string(by), found, t.theirs(against))
	}
}

// recordPeaks gives no peak to a tool whose edits failed, since it would be too low.
func (t *trial) recordPeaks() {
	peaks := map[tool]int64{}
	for f, found := range t.results {
		if f.subject == t.subject {
			peaks[f.tool] = max(peaks[f.tool], found.memory)
		}
	}
	for _, by := range []tool{openTofu, inCUE, inHCL} {
		if _, edited := t.results[figure{t.subject, warmPlan, by}]; edited {
			t.record(peak, by, sample{memory: peaks[by]}, peak)
		}
	}
}
