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

// Slack is the garbage that a process may have however little is live, unless its memory is tightly bounded.
const Slack = 32 << 20

// smallestHeap is Go's: with a percentage of 100, it does not collect a heap below that.
const smallestHeap = 4 << 20

// largeHeap is the size from which memory is dearer than the time to collect it.
const largeHeap = 256 << 20

// Start allows slack bytes of garbage, and on top half of what is live, or a quarter of what is beyond largeHeap.
// It does nothing if GOGC is set.
func Start(slack uint64) {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(percent(slack, 0))
	adjustAfterCollection(slack)
}

// adjustAfterCollection drops an object, whose cleanup runs once the next collection has found it.
func adjustAfterCollection(slack uint64) {
	runtime.AddCleanup(new(*byte), adjust, slack)
}

func adjust(slack uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	next := percent(slack, samples[0].Value.Uint64())
	if previous := debug.SetGCPercent(next); previous < 0 {
		debug.SetGCPercent(previous) // Somebody has turned the collector off.
	}
	adjustAfterCollection(slack)
}

// percent returns the allowed garbage as a percentage of what is live: 32 MiB of slack and 64 MiB live give 100.
func percent(slack, live uint64) int {
	live = max(live, smallestHeap)
	garbage := slack + live/4 + min(live, largeHeap)/4
	return int(100 * garbage / live)
}
