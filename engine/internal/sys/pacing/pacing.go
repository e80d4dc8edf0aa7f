// Package pacing decides how much garbage a process lets gather between two collections.
//
// Go's own rule is as much again as is live. A short evaluation then spends a third of its time on collecting
// a heap of a few megabytes, and a server with a large estate holds twice what it needs.
package pacing

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Allowance is the garbage that may gather: Slack bytes, and Percent of what is live on top.
type Allowance struct{ Slack, Percent uint64 }

var (
	// Usual suits work that makes much garbage.
	Usual = Allowance{Slack: 32 << 20, Percent: 50}
	// Lean suits a process that keeps much of what it allocates.
	Lean = Allowance{Slack: 20 << 20, Percent: 25}
)

// smallestHeap is Go's: with a percentage of 100, it does not collect a heap below that.
const smallestHeap = 4 << 20

// Start holds the process to the allowance from now on. It does nothing if GOGC is set.
func (a Allowance) Start() {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(a.percentOf(0))
	a.adjustAfterCollection()
}

// adjustAfterCollection drops an object, whose cleanup runs once the next collection has found it.
func (a Allowance) adjustAfterCollection() {
	runtime.AddCleanup(new(*byte), Allowance.adjust, a)
}

func (a Allowance) adjust() {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	next := a.percentOf(samples[0].Value.Uint64())
	if previous := debug.SetGCPercent(next); previous < 0 {
		debug.SetGCPercent(previous) // Somebody has turned the collector off.
	}
	a.adjustAfterCollection()
}

// percentOf returns the whole allowance as a percentage of what is live: the usual one is 100 at 64 MiB.
func (a Allowance) percentOf(live uint64) int {
	return int(a.Percent + 100*a.Slack/max(live, smallestHeap))
}
