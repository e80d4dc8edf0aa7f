package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

func printHead(columns ...string) {
	fmt.Println()
	printLine(columns...)
	fmt.Println("|" + strings.Repeat("---|", len(columns)))
}

func printLine(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

// printSamples prints one line of a trial's table. Either sample may be zero.
func printSamples(title string, ours, theirs sample) {
	printLine(title, duration(ours.time), duration(theirs.time), times(quotient(theirs.time, ours.time)),
		memory(ours.memory), memory(theirs.memory))
}

func printTargets(targets []target, found results) {
	if len(targets) == 0 {
		return
	}
	printHead("Work", "plangate", "Against", "Ratio", "Target", "Met")
	for _, goal := range targets {
		printLine(goal.cells(found)...)
	}
}

// cells returns a target's line in the table of targets.
func (t target) cells(found results) []string {
	ours := found[t.ours]
	against := found[t.against]
	shown := []string{t.title, duration(ours.time), duration(against.time)}
	if t.rule == timesLessMemory || t.rule == withinMiB {
		shown = []string{t.title, memory(ours.memory), memory(against.memory)}
	}
	switch t.rule {
	case timesTheCost:
		ratio := quotient(ours.time, against.time)
		return append(shown, times(ratio), "at most "+times(t.bound), verdict(ratio, ratio <= t.bound))
	case withinMiB:
		size := float64(ours.memory) / (1 << 20)
		return append(shown, "", "at most "+number(t.bound, " MiB"), verdict(size, size <= t.bound))
	case timesLessMemory:
		return append(shown, t.lead(quotient(against.memory, ours.memory))...)
	default:
		return append(shown, t.lead(quotient(against.time, ours.time))...)
	}
}

// lead returns the last three cells for a ratio that should be high.
func (t target) lead(ratio float64) []string {
	if t.bound == 0 {
		return []string{times(ratio), "", ""}
	}
	return []string{times(ratio), "at least " + times(t.bound), verdict(ratio, ratio >= t.bound)}
}

// verdict takes a value of zero for one that is missing.
func verdict(value float64, met bool) string {
	switch {
	case value == 0:
		return "not measured"
	case met:
		return "yes"
	default:
		return "no"
	}
}

// quotient is zero if either number is.
func quotient[N time.Duration | int64](a, b N) float64 {
	if b == 0 {
		return 0
	}
	return float64(a) / float64(b)
}

// number has three digits or more, and is empty for zero.
func number(value float64, unit string) string {
	switch {
	case value == 0:
		return ""
	case value >= 100:
		return strconv.FormatFloat(value, 'f', 0, 64) + unit
	default:
		return strconv.FormatFloat(value, 'g', 3, 64) + unit
	}
}

func times(ratio float64) string { return number(ratio, "×") }

func memory(bytes int64) string { return number(float64(bytes>>20), " MiB") }

func duration(d time.Duration) string {
	if d < time.Second {
		return number(d.Seconds()*1000, " ms")
	}
	return number(d.Seconds(), " s")
}
